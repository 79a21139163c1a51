"""Which tests start the server as another process, where coverage does not follow unless it is told to."""

import re
from functools import cache

from stocktake.analyzers.graph.calls import CallGraph
from stocktake.analyzers.testing.suite import Suite

_STDIO = re.compile(r"stdio_client|Stdio\w*(Parameters|Transport|Client)|CommandTransport|TokioChildProcess")
_PROCESS = re.compile(r"\b(Popen|create_subprocess_\w+|open_process|spawn|fork|ProcessBuilder)\(")
# It runs a command to its end, so it stands for a server only where the test writes the request itself.
_COMMAND = re.compile(r"\b(subprocess\.\w+|(spawn|exec|execFile)Sync|execa|exec\.Command\w*)\(")
_CLIENT = re.compile(r"\bClient\(")
_SCRIPT = (".py", ".js", ".mjs", "mcpServers")


class Spawning:
    def __init__(self, graph: CallGraph, suite: Suite) -> None:
        self._graph = graph
        self._suite = suite
        self._starts_process = cache(self._own_code_starts_process)

    def spawns(self, test: int) -> bool:
        """Whether a test does, or its helpers, fixtures or hooks."""
        graph, suite = self._graph, self._suite
        around = suite.surroundings(graph.parents[test])
        if any(map(self._starts_process, around)):
            return True
        queue = [test, *(each for each in around if each in suite.cases or graph.definition(each).decorators)]
        seen = set(queue)
        for function in queue:
            if self._starts_process(function):
                return True
            fresh = [each for each in graph.callees(function, True) if each not in seen and suite.holds(each)]
            seen.update(fresh)
            queue += fresh
        return False

    def _own_code_starts_process(self, function: int) -> bool:
        definition = self._graph.definition(function)
        chains = " ".join(definition.chains)
        texts = definition.texts
        return bool(
            _STDIO.search(chains)
            or _PROCESS.search(chains)
            or (_COMMAND.search(chains) and not {"tools/call", "initialize"}.isdisjoint(texts))
            or (_CLIENT.search(chains) and any(text.endswith(_SCRIPT) for text in texts))
        )

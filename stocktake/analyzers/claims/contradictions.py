"""Where a doc says something that the code rules out. In any doubt, there is no contradiction."""

import re
from collections import Counter
from collections.abc import Iterator

from stocktake.analyzers.claims.index import CodeIndex
from stocktake.analyzers.claims.lexicon import OTHER_PREFIXES, OTHER_PROGRAMS
from stocktake.analyzers.claims.names import Names, nearest, squeeze
from stocktake.analyzers.claims.reading.statements import Statement
from stocktake.analyzers.claims.signatures import (
    wrong_count,
    wrong_default_in_prose,
    wrong_parameter,
    wrong_variable_default,
)
from stocktake.analyzers.claims.terms import CODE
from stocktake.analyzers.facts import Kind
from stocktake.analyzers.findings import EntryPoint
from stocktake.analyzers.mcp import Surface
from stocktake.analyzers.project import Project
from stocktake.analyzers.words import vocabulary

_VARIABLE = re.compile(r"(?<![\w$<{/.*-])([A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+)(?![\w*<{/]|\.\w)")
_CLIENT_VARIABLE = re.compile("TIMEOUT|OUTPUT|CLIENT|PROXY|REMOTE|INSPECTOR")
_SETS = re.compile(
    r"\b(set|setting|variables?|env|export)\b|` (controls|sets|overrides|(en|dis)ables)\b", re.I
)
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9]+(?:-[a-z0-9]+)*(?![\w*<-])")
_TOOL = re.compile(
    r"`([A-Za-z][\w.-]+)`(?: MCP)? tool\b(?! (?:group|categor|set|param|arg|annot|pref|name))"
    r"|\btool (?:called |named )?`([a-z]\w*[_-][\w-]+)`"
)
_SYMBOL = re.compile(r"`([A-Za-z_][\w.]*)(?:\([^`]*\)`|` (?:function|method|class|decorator|helper)\b)")
_HYPOTHETICAL = re.compile(
    r"\b(e\.g|for example|for instance|such as|suppose|your own|you (could|might)|would|becomes?|(there is"
    r"|has|have) no|not an?)\b|\bno `",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"(?i)(^|[_.-])(my|your|foo|bar|example|some|xxx|custom)([_.-]|$)|(?-i:^(my|your)[A-Z])"
)


class Contradictions:
    def __init__(
        self, project: Project, index: CodeIndex, surface: Surface, entry_points: list[EntryPoint]
    ) -> None:
        self._index = index
        self._surface = surface
        self._names = Names(project, index)
        self._tools = {tool.name: tool for tool in surface.tools}
        own = [manifest.name for manifest in project.manifests if manifest.name]
        self._own_words = set(vocabulary(" ".join(own).encode()).split())
        self._commands = {*own, *(entry.name for manifest in project.manifests for entry in manifest.entries)}
        self._entered = {word for entry in entry_points for word in entry.name.split()}
        required = " ".join(needed.name for manifest in project.manifests for needed in manifest.dependencies)
        self._dependency_words = set(vocabulary(required.encode()).split()) - self._own_words

    def in_document(self, statements: list[Statement], is_front_page: bool) -> dict[int, str]:
        """The reason against each contradicted statement, by its place in the list.

        Guides teach with made-up names, so only on a front page is a name taken to be the project's own
        without more evidence.
        """
        entries = [statement for statement in statements if statement.form == "entry"]
        real = Counter(_group(entry) for entry in entries if entry.subject in self._tools)
        every = Counter(map(_group, entries))
        tool_lists = {group for group, count in real.items() if count * 2 >= every[group]}
        found = {}
        for place, statement in enumerate(statements):
            if not statement.historic:
                listed = statement.form == "entry" and _group(statement) in tool_lists
                if reason := next(filter(None, self._reasons(statement, listed, is_front_page)), None):
                    found[place] = reason
        return found

    def _reasons(self, statement: Statement, listed: bool, is_front_page: bool) -> Iterator[str | None]:
        if listed:
            yield self._missing_tool(statement.subject)
        yield wrong_count(statement, self._surface)
        if is_front_page and not _HYPOTHETICAL.search(statement.text):
            yield wrong_default_in_prose(statement, self._tools, self._names)
        if statement.form == "parameter" and statement.subject in self._tools:
            yield wrong_parameter(statement, self._tools[statement.subject], self._names)
        elif statement.form == "setting":
            yield from self._against_setting(statement, is_front_page)
        elif (
            is_front_page
            and statement.form in ("feature", "prose")
            and not _HYPOTHETICAL.search(statement.text)
        ):
            yield from self._against_sentence(statement)

    def _against_setting(self, statement: Statement, is_front_page: bool) -> Iterator[str | None]:
        names = re.split(r" [-\u2013\u2014] |: ", statement.text)[0]  # its description may speak of anything
        for variable in _VARIABLE.findall(names):
            if is_front_page or _is_about_variables(statement):
                yield self._missing_variable(variable, statement)
            if statement.default:
                yield wrong_variable_default(statement.default, variable, self._names)
        if is_front_page and not statement.elsewhere:
            yield from map(self._missing_flag, self._own_flags(statement, names))

    def _against_sentence(self, statement: Statement) -> Iterator[str | None]:
        text = statement.text
        if statement.form == "feature" or not statement.elsewhere:
            yield from (self._missing_tool(found[1] or found[2]) for found in _TOOL.finditer(text))
        yield from (self._missing_variable(variable, statement) for variable in _VARIABLE.findall(text))
        if not statement.elsewhere:
            yield from map(self._missing_flag, self._own_flags(statement, text))
            yield from map(self._missing_symbol, _SYMBOL.findall(text))

    def _is_missing(self, name: str, prefix: str = "") -> bool:
        return not (
            _PLACEHOLDER.search(name)
            or name in self._entered
            or self._names.exists(prefix + name)
            or self._names.may_be_composed(name)
        )

    def _missing_tool(self, name: str) -> str | None:
        if not self._tools or self._surface.unresolved or name in self._tools or name.startswith("mcp__"):
            return None
        if any(name == prompt.name for prompt in self._surface.prompts) or not self._is_missing(name):
            return None
        return f"there is no tool `{name}`{nearest(name, list(self._tools))}"

    def _missing_variable(self, name: str, statement: Statement) -> str | None:
        is_variable = (
            statement.form == "setting" or f"{name}=" in statement.text or _SETS.search(statement.text)
        )
        if (
            is_variable
            and not self._names.exists(name)
            and self._is_own_variable(name, statement)
            and self._is_missing(name)
        ):
            return f"no code reads `{name}`{nearest(name, self._names.variables)}"
        return None

    def _is_own_variable(self, name: str, statement: Statement) -> bool:
        first, second, *rest = name.lower().split("_")
        # A program's name is the project's own prefix too, in a server for that program.
        wraps_it = first in OTHER_PROGRAMS and first in self._own_words and statement.form == "feature"
        siblings = [other for other in self._names.variables if other.startswith(f"{first.upper()}_")]
        # No library owns `MCP_`. Clients read a few such variables, and many servers name all theirs so.
        if first == "mcp" and len(siblings) > 2 and not statement.elsewhere:
            return statement.form == "feature" and not _CLIENT_VARIABLE.search(name)
        if (first in OTHER_PREFIXES or first in self._dependency_words) and not wraps_it:
            # AWS_REGION is a library's. AWS_NOTES_REGION, in a project called aws-notes, is not.
            return bool(rest) and second in self._own_words - OTHER_PREFIXES - {"server"}
        return (
            first in self._own_words
            or bool(siblings)
            or (statement.form == "feature" and not statement.elsewhere)
        )

    def _own_flags(self, statement: Statement, text: str) -> list[str]:
        """The flags in a statement, unless it quotes a command that is not the project's."""
        commands = [
            span.split()[0]
            for span in CODE.findall(f"{statement.lead} {statement.text}")
            if re.match(r"\w[\w.-]* +\S", span)
        ]
        return _FLAG.findall(text) if self._commands.issuperset(commands) else []

    def _missing_flag(self, flag: str) -> str | None:
        name = flag.removeprefix("--").removeprefix("no-")
        if name in ("help", "version") or not self._is_missing(name, "--"):
            return None
        return f"there is no flag `{flag}`{nearest(flag, self._names.flags)}"

    def _missing_symbol(self, symbol: str) -> str | None:
        owner, _, name = symbol.rpartition(".")
        if owner:
            classes = [self._index.definition(unit) for unit in self._index.named.get(owner, ())]
            is_own = any(found.kind is Kind.CLASS and not found.bases for found in classes)
            is_own = is_own or squeeze(owner) in map(squeeze, self._commands)
        else:
            # A name of several words, one of them the project's own: not a builtin or a library's function.
            words = vocabulary(name.encode()).split()
            is_own = len(words) > 1 and bool(
                self._own_words.intersection(words) or nearest(name, list(self._index.named))
            )
        if is_own and self._is_missing(name):
            return f"no code defines `{symbol}`{nearest(name, list(self._index.named))}"
        return None


def _is_about_variables(statement: Statement) -> bool:
    """Constants and the values of enumerations are written in capitals too."""
    return bool(
        re.search(r"(?i)variable|\benv|setting|config", " ".join((statement.lead, *statement.headings[-2:])))
    )


def _group(entry: Statement) -> tuple[str, ...]:
    """What the entries of one list, table or run of headings have in common. All "… tools" are one."""
    is_heading = entry.headings and entry.subject in entry.headings[-1]
    headings = entry.headings[:-1] if is_heading else entry.headings
    if headings and headings[-1].lower().endswith("tools") and not entry.lead:
        return ("tools",)
    return *headings, entry.lead

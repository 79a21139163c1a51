"""What the agents inside Python and Node are told to watch, and the environment that starts them."""

import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from tree_sitter import Node

from stocktake.analyzers.languages.grammars import grammar_of, parse
from stocktake.stepback.probe.edits import Edit

# Any Python at all may read this. It steps aside for the user's own `sitecustomize`.
# The agent gets no file name, or coverage tools would report on it after it has gone.
_SITECUSTOMIZE = """\
import os, sys
if sys.version_info >= (3, 8):
    agent = sys.modules["_stocktake_agent"] = type(sys)("_stocktake_agent")
    agent._HERE = os.path.dirname(__file__)
    with open(os.path.join(agent._HERE, "python_agent.py"), "rb") as file:
        exec(compile(file.read(), "<stocktake>", "exec"), vars(agent))
    agent.start()
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError as error:
    if "sitecustomize" not in str(error):
        raise
finally:
    sys.modules.setdefault("sitecustomize", ours)
"""
_FUNCTION = re.compile(r"(arrow_|generator_)?function(_declaration|_expression)?|method_definition").fullmatch


def install_agents(folder: Path, edits: list[Edit]) -> dict[str, str]:
    """Fills `folder`, and gives the check's environment."""
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("python_agent.py"), folder)
    preload = Path(shutil.copy(Path(__file__).with_name("node_agent.cjs"), folder))
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE, encoding="ascii")
    ours = {"PYTHONPATH": str(folder), "NODE_OPTIONS": f'--require "{preload.as_posix()}"'}
    files = defaultdict(list)
    targets, sources = [], {}
    for number, edit in enumerate(edits):
        target = {"id": number, "file": str(edit.file.file), "name": edit.name, "line": edit.definition.line}
        if edit.file.language == "python":
            target["heading"] = f"def {edit.definition.name}(" if edit.index else edit.file.text
            files[edit.file.file.name].append(target | _python_names(edit.file.file))
        elif edit.file.language == "javascript":
            targets.append(target | _javascript_span(edit) | {"installed_as": _installed_as(edit.file.file)})
            sources[str(edit.file.file)] = edit.file.text
    shared = {"environment": ours | {"PYTHONDONTWRITEBYTECODE": "1"}}
    (folder / "plan.txt").write_text(ascii(shared | {"files": dict(files)}), encoding="ascii")
    (folder / "plan.json").write_text(json.dumps(shared | {"targets": targets, "sources": sources}), "ascii")
    environment = os.environ | shared["environment"]
    for name, separator in (("PYTHONPATH", os.pathsep), ("NODE_OPTIONS", " ")):
        environment[name] = separator.join(filter(None, [ours[name], os.environ.get(name)]))
    return environment


def _python_names(file: Path) -> dict[str, Any]:
    top = file.parent
    while (top / "__init__.py").is_file() and top != top.parent:
        top = top.parent
    relative = file.relative_to(top)
    module = ".".join(relative.with_suffix("").parts).removesuffix(".__init__")
    return {"imported_as": str(relative), "module": module}


def _installed_as(file: Path) -> str:
    """What the path of an installed copy of the file's package has in it."""
    for folder in file.parents:
        try:
            name = json.loads((folder / "package.json").read_bytes())["name"]
            return os.sep + os.path.join("node_modules", *name.split("/"), "")
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            continue
    return ""


def _javascript_span(edit: Edit) -> dict[str, Any]:
    """The function's text from the start of its line, and where its body is, in JavaScript's own units."""
    source = edit.file.source
    tree = parse(grammar_of(edit.file.path) or "", source)
    function = _function_node(tree.root_node, edit) if edit.index else None
    body = function and function.child_by_field_name("body")
    if not function or not body:
        return {"text": edit.file.text, "start": 0, "body": [0, 0]}
    start = source.rfind(b"\n", 0, function.start_byte) + 1
    # The closing brace is left out: a source map gives its place to the code generated after it.
    end = body.end_byte - (body.type == "statement_block")
    # To the end of its line, since `a + b` is also the start of an older `a + b + c`.
    rest, newline, _ = source[function.end_byte :].partition(b"\n")
    return {
        "text": (
            source[start : function.end_byte] + (b"" if end < body.end_byte else rest + newline)
        ).decode(),
        "start": _units(source[:start]),
        "body": [_units(source[start : body.start_byte]), _units(source[start:end])],
    }


def _function_node(root: Node, edit: Edit) -> Node | None:
    first, last = edit.definition.start_line - 1, edit.definition.end_line - 1
    level = [root]
    while level:
        for node in level:
            fits = node.start_point.row >= first and node.end_point.row == last
            if fits and node.is_named and _FUNCTION(node.type):
                return node
        inner = (child for node in level for child in node.children)
        level = [node for node in inner if node.start_point.row <= last and node.end_point.row >= first]
    return None


def _units(text: bytes) -> int:
    return len(text.decode().encode("utf-16-le")) // 2

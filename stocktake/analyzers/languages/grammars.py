"""Which tree-sitter grammar reads which file. Each is loaded on first use."""

import importlib
import re
from functools import cache

from tree_sitter import Language, Node, Parser, Tree

# grammar: (language, wheel, the wheel's function)
_GRAMMARS = {
    "python": ("python", "tree_sitter_python", "language"),
    "javascript": ("javascript", "tree_sitter_javascript", "language"),
    "typescript": ("javascript", "tree_sitter_typescript", "language_typescript"),
    "tsx": ("javascript", "tree_sitter_typescript", "language_tsx"),
    "go": ("go", "tree_sitter_go", "language"),
    "rust": ("rust", "tree_sitter_rust", "language"),
    "java": ("java", "tree_sitter_java", "language"),
    "kotlin": ("kotlin", "tree_sitter_kotlin", "language"),
    "csharp": ("csharp", "tree_sitter_c_sharp", "language"),
}
_SUFFIXES = {
    ".py": "python",
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".kt": "kotlin",
    ".cs": "csharp",
}
# Valid keywords that the grammars do not know. What is imported or exported is the same without them.
# language: (a quick test for one, the form and what is kept of it)
_UNKNOWN_KEYWORDS = {
    "python": ((b"lazy import", b"lazy from"), rb"^[ \t]*(?P<form>lazy (?P<kept>import|from))\b"),
    "javascript": (
        (b"import defer", b"export type *"),
        rb"(?P<form>(?P<kept>import(?= defer)|export(?= type)) \w+) ?\*",
    ),
}
_NOT_CODE = re.compile(
    r"(line_|block_)?comment|import(_from)?_statement|(import|use)_declaration|using_directive"
).fullmatch
_STRING = re.compile(r"(template_)?string|\w*string_literal|interpolated_string_expression").fullmatch


def grammar_of(path: str) -> str | None:
    return _SUFFIXES.get(path[path.rfind(".") :].lower())


def language_of(path: str) -> str | None:
    """The folder under `languages/` that handles a file. TypeScript is handled with JavaScript."""
    grammar = grammar_of(path)
    return _GRAMMARS[grammar][0] if grammar else None


@cache
def load(grammar: str) -> Language:
    _, wheel, function = _GRAMMARS[grammar]
    return Language(getattr(importlib.import_module(wheel), function)())


def parse(grammar: str, source: bytes) -> Tree:
    parser = Parser(load(grammar))
    hints, pattern = _UNKNOWN_KEYWORDS.get(_GRAMMARS[grammar][0], ((), b""))
    forms = list(re.finditer(pattern, source, re.MULTILINE)) if any(hint in source for hint in hints) else []
    tree = parser.parse(_without_keywords(source, forms))
    in_code = [form for form in forms if _is_keyword_at(tree, form.start("form"), form["kept"])]
    return tree if in_code == forms else parser.parse(_without_keywords(source, in_code))


def _without_keywords(source: bytes, forms: list[re.Match[bytes]]) -> bytes:
    """Every other byte keeps its place."""
    if not forms:
        return source
    respelled = bytearray(source)
    for form in forms:
        respelled[form.start("form") : form.end("form")] = form["kept"].ljust(len(form["form"]))
    return bytes(respelled)


def _is_keyword_at(tree: Tree, start: int, keyword: bytes) -> bool:
    """It is not, inside a string or a comment."""
    node = tree.root_node.descendant_for_byte_range(start, start + len(keyword))
    return node is not None and node.type == keyword.decode()


def text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def prose_query(grammar: str) -> str:
    """A query that captures comments and imports as `comment`, and string literals as `string`."""
    language = load(grammar)
    kinds = {
        language.node_kind_for_id(kind) or ""
        for kind in range(language.node_kind_count)
        if language.node_kind_is_named(kind) and language.node_kind_is_visible(kind)
    }
    patterns = [f"({kind}) @comment" for kind in sorted(kinds) if _NOT_CODE(kind)]
    patterns += [f"({kind}) @string" for kind in sorted(kinds) if _STRING(kind)]
    return " ".join(patterns) + " (expression_statement (string) @comment)" * ("string" in kinds)

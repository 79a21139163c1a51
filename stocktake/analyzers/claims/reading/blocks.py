"""Markdown and reStructuredText, reduced to the same few blocks of text.

In a block's text, code stands between single backticks, a link is its label, and line ends are kept.
Code blocks, images and comments are left out.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

lazy import tree_sitter_rst
lazy from markdown_it import MarkdownIt
lazy from markdown_it.token import Token
lazy from tree_sitter import Language, Node, Parser

from stocktake.analyzers.languages.grammars import text as node_text


@dataclass
class Block:
    kind: Literal["heading", "paragraph", "item", "row", "code", "unread"]
    text: str
    line: int
    depth: int = 0  # a heading's level, or the number of lists around it
    only_links: bool = False  # for a row, in its first cell
    cells: list[tuple[str, str]] = field(default_factory=list)  # of a row: (column title, text)


def read_blocks(suffix: str, source: bytes) -> list[Block]:
    text = source.decode(errors="replace")
    if suffix.lower() in (".rst", ".txt"):
        readable = _RST_LONG_WORD.sub(r"\1\2", _RST_TOO_DEEP.sub("", text))
        blocks = list(_Restructured().read(readable, 1, 0))
        if deep := _RST_TOO_DEEP.search(text):
            blocks.append(Block("unread", "", text.count("\n", 0, deep.start()) + 1))
        return blocks
    return list(_markdown(text))


_FRONT_MATTER = re.compile(r"\A---\n(?:\w[\w-]*:.*\n)(?:.*\n)*?---\n")
_CONTAINERS = ("list_item_open", "blockquote_open")
_TICK = re.compile(r"^\[[xX]\] +")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_HTML_CODE = re.compile(r"<(pre|script|style)\b", re.I)
_HTML_LINE = re.compile(r"<(li|p|summary|h[1-6])\b[^<>]*>(.*)", re.I)


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _markdown(text: str) -> Iterator[Block]:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(_FRONT_MATTER.sub(_blank, text))
    depth = line = 0
    starts_with_link = False
    titles: list[str] = []
    cells: list[str] = []
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else line
        opener = tokens[index - 1]
        if token.type in _CONTAINERS and token.level + 1 >= parser.options.maxNesting:
            yield Block("unread", "", line)  # the parser drops what it holds
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
        elif token.type in ("fence", "code_block"):
            yield Block("code", "", line, depth)
        elif token.type == "html_block":
            yield from _html(token.content, line)
        elif token.type == "table_open":
            titles = []
        elif token.type == "tr_close" and cells:
            yield Block(
                "row",
                " — ".join(filter(None, cells)),
                line,
                0,
                starts_with_link,
                list(zip(titles, cells, strict=False)),
            )
            cells = []
        elif token.type == "inline":
            words, only_links = _inline(token)
            starts_with_link = starts_with_link if cells else only_links
            if opener.type in ("th_open", "td_open"):
                (titles if opener.type == "th_open" else cells).append(words)
            elif opener.type == "heading_open":
                yield Block("heading", words, line, int(opener.tag[1]))
            else:
                is_item = tokens[index - 2].type == "list_item_open"
                words = _TICK.sub("", words) if is_item else words
                yield Block("item" if is_item else "paragraph", words, line, depth, only_links)


def _inline(token: Token) -> tuple[str, bool]:
    """The text of a run of inline tokens, and whether all its words are in links."""
    parts = []
    linked = struck = 0
    plain = False
    for child in token.children or ():
        if child.type in ("link_open", "link_close"):
            linked += child.nesting
        elif child.type in ("s_open", "s_close"):
            struck += child.nesting
        elif child.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif child.type == "html_inline" and child.content.lower().startswith("<br"):
            parts.append(" ")
        elif child.type in ("text", "code_inline") and not struck:
            parts.append(child.content if child.type == "text" else f"`{child.content.replace('`', '')}`")
            plain = plain or (not linked and any(map(str.isalnum, child.content)))
    return "".join(parts).strip(" "), not plain


def _html(html: str, first_line: int) -> Iterator[Block]:
    """Headings, paragraphs and list items that are written in HTML, one to a line."""
    if _HTML_CODE.search(html):
        return
    for line, markup in enumerate(_HTML_COMMENT.sub(_blank, html).split("\n"), first_line):
        if found := _HTML_LINE.search(markup):
            text = re.sub(r"<[^<>]*>", "", re.sub(r"</?code>", "`", found[2])).strip()
            tag = found[1].lower()
            if tag == "summary":
                yield Block("heading", text, line, 7)
            elif tag[0] == "h":
                yield Block("heading", text, line, int(tag[1]))
            else:
                yield Block(
                    "item" if tag == "li" else "paragraph", text, line, int(tag == "li"), "<a " in markup
                )


_RST_INLINE = re.compile(
    r"``(?P<literal>.+?)``|(?::(?P<role>[\w:-]{1,60}):)?`(?P<label>[^`]+)`(?P<link>_{0,2})|\*+", re.S
)
_RST_PROSE_ROLES = frozenset({"doc", "ref", "term", "rfc", "pep", "guilabel", "abbr"})
_RST_PROSE_DIRECTIVES = frozenset({"note", "warning", "important", "admonition", "caution", "tip"})
# The grammar never returns from blocks that are nested some hundreds deep.
_RST_TOO_DEEP = re.compile(r"^(?:[ \t]|(?:[-*+•‣\u2043]|\(?[\w#]{1,9}[.)]|:[^:\n]+:|\.\.) ){100}.*", re.M)
# Its time grows with the square of the hyphens and colons in a word, so a very long one loses its middle.
_RST_LONG_WORD = re.compile(r"(?<!\S)(?=\S*\w)(\S{150})\S+(\S{20})")
_RST_TABLE = re.compile(r"\+[-=+]+\+|=+( +=+)+")


def _rst_inline(match: re.Match[str]) -> str:
    if match["literal"]:
        return f"`{match['literal'].replace('`', '')}`"
    label = re.sub(r"(?<!\s)\s*<[^<>]*>$", _blank, match["label"] or "").lstrip("~!.")
    return label if not label or match["link"] or match["role"] in _RST_PROSE_ROLES else f"`{label}`"


class _Restructured:
    def __init__(self) -> None:
        self._parser = Parser(Language(tree_sitter_rst.language()))
        self._underlines: list[tuple[str, bool]] = []  # a heading's level is its style's place here

    def read(self, text: str, first_line: int, depth: int) -> Iterator[Block]:
        stack = [(self._parser.parse(text.encode()).root_node, depth)]
        while stack:
            node, depth = stack.pop()
            line = first_line + node.start_point[0]
            if node.type == "section":
                yield self._heading(node, line)
            elif node.type in ("paragraph", "term"):
                yield from self._paragraph(node, line, depth)
            elif node.type == "directive":
                yield from self._directive(node, line, depth)
            else:
                inner = depth + (node.type in ("list_item", "definition"))
                stack.extend((child, inner) for child in reversed(node.named_children))

    def _heading(self, node: Node, line: int) -> Block:
        lines = node_text(node).strip().split("\n")
        style = (lines[-1][:1], len(lines) > 2)
        if style not in self._underlines:
            self._underlines.append(style)
        title = _RST_INLINE.sub(_rst_inline, lines[max(len(lines) - 2, 0)].strip())
        return Block("heading", title, line + style[1], self._underlines.index(style) + 1)

    def _paragraph(self, node: Node, line: int, depth: int) -> Iterator[Block]:
        raw, marker, _ = re.sub(r"::\s*\n", "::\n", node_text(node) + "\n").partition("::\n")
        raw = re.sub(r"\n +", "\n", raw.rstrip()) + marker[:1]
        if _RST_TABLE.match(raw):
            yield from _rst_rows(node_text(node), line)
            return
        is_item = node.type == "term" or (depth > 0 and node.prev_named_sibling is None)
        only_links = bool(re.fullmatch(r"(?::(?:doc|ref):`[^`]+`|`[^`]+`_+|\|[^|]+\||\W)*+", raw))
        yield Block(
            "item" if is_item else "paragraph", _RST_INLINE.sub(_rst_inline, raw), line, depth, only_links
        )
        if marker:
            yield Block("code", "", line, depth)

    def _directive(self, node: Node, line: int, depth: int) -> Iterator[Block]:
        name = node.child_by_field_name("name")
        if name and node_text(name) in _RST_PROSE_DIRECTIVES and depth < 8:
            body = textwrap.dedent(node_text(node).partition("\n")[2])
            yield from self.read(body + "\n", line + 1, depth + 1)
        else:
            yield Block("code", "", line, depth)


def _rst_rows(table: str, first_line: int) -> Iterator[Block]:
    """The grammar takes a table for a paragraph. Each line that starts a row gives one."""
    titles: list[str] = []
    for line, raw in enumerate(table.split("\n"), first_line):
        if not _RST_TABLE.fullmatch(raw.strip()):
            parts = (
                raw.strip().strip("|").split("|") if raw.lstrip().startswith("|") else re.split(r"  +", raw)
            )
            cells = [_RST_INLINE.sub(_rst_inline, part.strip()) for part in parts]
            if not titles:
                titles = cells
            elif cells[0]:
                yield Block("row", " — ".join(cells), line, cells=list(zip(titles, cells, strict=False)))

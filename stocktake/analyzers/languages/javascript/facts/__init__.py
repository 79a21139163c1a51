"""Facts of a JavaScript or TypeScript file, from one walk over its syntax tree.

A tree-sitter query finds the same nodes no faster, and loses which definition each belongs to.
"""

from stocktake.analyzers.facts import FileFacts
from stocktake.analyzers.languages.grammars import parse
from stocktake.analyzers.languages.javascript.facts import (
    calls,
    definitions,
    expressions,
    imports,
    runners,
    statements,
)
from stocktake.analyzers.languages.javascript.facts.walk import Walk

_HANDLERS = (
    calls.HANDLERS | definitions.HANDLERS | expressions.HANDLERS | imports.HANDLERS | statements.HANDLERS
)


def read_facts(grammar: str, source: bytes) -> FileFacts:
    return Walk(source, _HANDLERS).read_file(parse(grammar, source).root_node, runners.checks)

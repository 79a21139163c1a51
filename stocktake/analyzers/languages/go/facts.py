"""Go, as the shared reader needs to know it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from stocktake.analyzers.facts import FileFacts, Import
from stocktake.analyzers.languages.described.expressions import unquoted
from stocktake.analyzers.languages.described.reader import read_described
from stocktake.analyzers.languages.described.syntax import (
    Declared,
    Function,
    Member,
    Syntax,
    Traits,
    Type,
    Variable,
    first,
    select,
    written,
)
from stocktake.analyzers.languages.grammars import text
from stocktake.analyzers.languages.nodes import line_of

_TEST = re.compile(r"(Test|Fuzz|Example)(?![a-z])").match
_HOOK = re.compile(r"TestMain|(Setup|TearDown)(Suite|Test|SubTest)|(Before|After)Test").fullmatch
_SKIP = re.compile(r"\w+(\.T\(\))?\.Skip(f|Now)?\(").match
_PACKAGE_NAME = re.compile(r"(?:go-)?([^/]+?)(?:[-.]go)?(?:[./]v\d+)?$").search
# Methods of the standard library's interfaces, which it calls for whoever hands it a value.
_IMPLICIT = re.compile(
    r"String|GoString|Error|Unwrap|Is|As|Format|(Unm|M)arshal\w+|ServeHTTP|RoundTrip|Read|Write|WriteHeader"
    r"|Header|Flush|Close|Len|Less|Swap|Scan|Value|Set|Type|Enabled|Handle|WithAttrs|WithGroup|LogValue"
).fullmatch


def read_facts(grammar: str, source: bytes) -> FileFacts:
    facts = read_described(_SYNTAX, grammar, source)
    starts = (each.line for each in facts.definitions if each.name == "init" and each.parent == 0)
    module = facts.definitions[0]
    module.references = [*module.references, *(("init()", line) for line in starts)]
    return facts


def default_name(import_path: str) -> str:
    """The name that a package goes by, by convention: `yaml` for gopkg.in/yaml.v3."""
    match = _PACKAGE_NAME(import_path)
    return match[1].replace("-", "") if match else import_path


def _imports(node: Node) -> Iterator[Import]:
    path, alias = unquoted(first(node, "path") or node), written(node, "name")
    if alias in (".", "_"):
        yield Import(path, "*" if alias == "." else "", "", line_of(node))
    else:
        yield Import(path, "", alias or default_name(path), line_of(node))


def _traits(declared: Declared) -> Traits:
    node, name = declared.node, declared.name
    owner = first(node, "receiver/0/type")
    role = "setup" if _HOOK(name) else "test" if _TEST(name) else ""
    if not node.type.endswith("_declaration") or (name.startswith("Example") and "utput:" not in text(node)):
        role = ""  # an example with no output is only compiled
    statements = select(node, "body/@statement_list/@expression_statement") if role else []
    modifiers = ["private"] * name[:1].islower() + ["implicit"] * bool(owner and _IMPLICIT(name))
    skipped = any(_SKIP(text(each)) for each in statements)
    return Traits(modifiers, role, skipped, written(node, "receiver/0/name"), owner)


_RESULT = "result/@parameter_declaration/type result"
_BODY = "body/@statement_list/*"
_SYNTAX = Syntax(
    types={
        "type_spec": Type(
            bases="type/@field_declaration_list/@field_declaration/0 type/@type_elem/0", inside="type/*"
        )
    },
    functions={
        "function_declaration": Function(returns=_RESULT, body=_BODY),
        "method_declaration": Function(returns=_RESULT, body=_BODY),
        "method_elem": Function(returns=_RESULT),
        "func_literal": Function(returns=_RESULT, body=_BODY),
    },
    variables={
        "parameter_declaration": Variable(),
        "variadic_parameter_declaration": Variable(many=True),
        "field_declaration": Variable(),
        "var_spec": Variable(values="value/*", made=True),
        "const_spec": Variable(values="value/*"),
        "short_var_declaration": Variable("left/*", "", "right/*"),
        "type_switch_statement": Variable("alias/*"),
        "range_clause": Variable("left/*", "", "right", each=True),
    },
    traits=_traits,
    imports={"import_spec": _imports},
    names={"identifier", "type_identifier", "package_identifier"},
    members={"selector_expression": Member("operand", "field"), "qualified_type": Member("package", "name")},
    calls={"call_expression": "function", "composite_literal": "type", "type_conversion_expression": "type"},
    elements={"index_expression": "operand"},
    casts={"type_assertion_expression": "type"},
    wrappers={
        **dict.fromkeys(("parenthesized_expression", "pointer_type", "parenthesized_type"), "0"),
        **dict.fromkeys(("unary_expression", "slice_expression"), "operand"),
        **dict.fromkeys(("generic_type", "type_instantiation_expression"), "type"),
    },
    arrays={"slice_type": "element", "array_type": "element", "map_type": "value", "channel_type": "value"},
    only={
        "keyed_element": "key/@interpreted_string_literal key/@selector_expression value",
        "package_clause": "",
        "type_switch_statement": "initializer @type_case @default_case",
    },
    strings={"interpreted_string_literal", "raw_string_literal"},
    branches={"if_statement", "for_statement", "expression_case", "type_case", "communication_case"},
)

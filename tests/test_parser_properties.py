"""The parsers that we wrote, given text made of the pieces that they look for."""

import json
import re

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stocktake.analyzers.claims.quantities import missing_number
from stocktake.analyzers.claims.reading import sentences
from stocktake.analyzers.claims.reading.statements import read_statements
from stocktake.analyzers.claims.signatures import stated_count
from stocktake.analyzers.claims.terms import terms_of
from stocktake.analyzers.manifests import configured_servers, find_dependencies
from stocktake.analyzers.project import Project
from stocktake.workspace.diagnostics import BadInput
from stocktake.workspace.redaction import redact
from stocktake.workspace.settings import Settings, load_settings, matcher
from stocktake.workspace.tree import Tree

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def text_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(codec="utf-8"), max_size=40).map("".join)


PROSE = (
    " ", " ", "\n", "`", "``", ". ", ": ", " - ", "(", ")", "*", "_", "--", "e.g.", "\u017f", "İ", "\u00a0",
    "²", "Paths are refused", "The server provides ", "two tools", "12,", "100 rows", "Default: 5",
    "`list_notes`", "`--flag`", "APP_KEY", "Features", "Tools", "Parameters:", "Security", "time zone",
    "\u017fix files", "can't",
)  # fmt: skip
MARKUP = (
    "\n\n", "\n# ", "\n## ", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n```\n", "\n---\n", "\n====\n", "    ",
    "\t", "|", "\n| a | b |\n|---|---|\n", "<li>", "<h2>", "<summary>", "<!--", "[a](b)", "~~", "&#10;",
    "&nbsp;", "\n.. note::\n\n   ", "::\n", ":ref:`a <b>`", "\n+---+\n", "\n==  ==\n",
)  # fmt: skip


@pytest.mark.parametrize("suffix", [".md", ".rst"])
@seeded
@given(text=text_of(*PROSE, *MARKUP).filter(lambda text: "\r" not in text))
@example(text=":ref:`a <b>`::\n")
def test_each_statement_starts_on_a_line_of_its_doc(suffix, text):
    for statement in read_statements(suffix, text.encode()):
        assert 1 <= statement.line <= text.count("\n") + 1
        assert statement.line <= statement.end_line
        assert statement.text or statement.form == "unread"
        assert (stated_count(statement) or (0,))[0] >= 0


@seeded
@given(text_of(*PROSE))
def test_splitting_into_sentences_loses_nothing(text):
    pieces = [piece for piece, _ in sentences.split(text)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    for piece in pieces:
        assert sentences.is_claim(piece) or not sentences.is_about_the_product(piece)


@seeded
@given(text_of(*PROSE))
@example("\u017fix files")
def test_each_term_can_be_looked_for(text):
    assert all(all(term.spellings) for term in terms_of(text))
    assert (missing_number(text, b"") or "") in text


@seeded
@given(text_of(*PROSE, "token=", "://", "@", '"'), st.sampled_from(["password=", "Bearer ", "--api-key "]))
def test_a_secret_is_redacted_whatever_comes_before_it(before, hint):
    secret = "q7Zx41LmPw09RtYv"
    assert secret not in redact(f"{before}\n{hint}{secret} ")


KEYS = (
    "project", "tool", "poetry", "dependencies", "optional-dependencies", "group", "scripts", "name",
    "version", "package", "target", "workspace", "bin", "exports", "main", "mcpServers", "command", "args",
    "url", "type", "env", "exclude", "roles", "check", "waivers", "fail-on", "max-file-size", ".", "",
)  # fmt: skip
WORDS = ("a", ">=1", "[", "]", ";", " @ ", "https://", ":", "/", "..", "*", "!", "\\", " ", "catalog:", "npx")
VALUES = st.recursive(
    st.booleans() | st.integers(-9, 9) | text_of(*WORDS).map(lambda text: text[:12]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)
TABLES = st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=5)
LINES = text_of(
    *WORDS, "\n", "\n ", "#", "#egg=b", "-e ", "=", "(", ")", "//", "module ", "require ", "[options]\n",
    "install_requires =", "[options.extras_require]\n", "[options.entry_points]\nconsole_scripts =",
)  # fmt: skip


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {as_toml(inner)}' for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def toml_file(table):
    return "".join(f'"{key}" = {as_toml(value)}\n' for key, value in table.items())


@seeded
@given(TABLES, LINES)
def test_what_any_manifest_declares_is_on_one_of_its_lines(tmp_path_factory, table, lines):
    root = tmp_path_factory.mktemp("manifests")
    files = {
        "pyproject.toml": toml_file({"project": table, "tool": {"poetry": table}}),
        "Cargo.toml": toml_file(table),
        "package.json": json.dumps(table, indent=1),
        ".mcp.json": json.dumps({"mcpServers": {"one": table}}, indent=1),
        **dict.fromkeys(("setup.cfg", "requirements.txt", "go.mod"), lines),
    }
    for name, text in files.items():
        (root / name).write_bytes(text.encode())
    project = Project(Tree(root))
    for found in (*find_dependencies(project), *configured_servers(project)):
        assert 1 <= found.line <= len(re.split("\r\n|\r|\n", files[found.path]))
        assert msgspec.json.decode(msgspec.json.encode(found), type=type(found)) == found


@seeded
@given(
    TABLES.map(toml_file)
    | LINES
    | st.lists(text_of(*WORDS), max_size=2).map(lambda p: f"exclude = {as_toml(p)}")
)
def test_settings_are_read_or_refused_by_name(text):
    try:
        loaded = load_settings({"stocktake.toml": text}.get)
        assert isinstance(loaded, Settings)
        assert matcher(loaded.exclude)("a/b") in (True, False)
    except BadInput as refusal:
        assert re.search("stocktake.toml|in the settings", str(refusal))

import pytest

from stocktake.analyzers.claims.reading import documents

CODE = """
    def export_report(rows):
        return compress(to_csv(rows))
"""


def claims(project):
    project.write("app.py", CODE)
    return project.inventory()["claims"]


def texts(project):
    return [claim["text"] for claim in claims(project)]


def test_bullets_rows_and_prose_are_claims(project):
    project.write(
        "README.md",
        """
        # Reports

        The server exports reports as CSV. Large reports
        are compressed on the way.

        ## Features

        - **Scheduled** exports

        | Feature | Notes |
        |---|---|
        | Charts | Drawn for each [column](docs/x.md) |
        """,
    )
    assert [(claim["text"], claim["line"], claim["end_line"]) for claim in claims(project)] == [
        ("The server exports reports as CSV.", 3, 3),
        ("Large reports are compressed on the way.", 3, 4),
        ("Scheduled exports", 8, 8),
        ("Charts — Drawn for each column", 12, 12),
    ]


@pytest.mark.parametrize(
    "markdown",
    [
        "## Installation\n\nThe wheel is downloaded from the index.",
        "[![Reports are exported](badge.svg)](https://example.com)",
        "## Security\n\n- Always encrypt the connection.\n- You should rotate keys often.",
        "## Roadmap\n\n- Reports are encrypted at rest.",
        "## Features\n\n- [ ] Reports are encrypted at rest\n- PDF export (coming soon)",
        "## Features\n\n- ~~Reports are encrypted at rest~~",
        "~~~\nReports are encrypted at rest.\n~~~",
        "````\n```\n## Features\n- Reports are encrypted at rest.",
        "<!--\nReports are encrypted at rest.\n-->",
        "---\ntitle: Reports are encrypted at rest\n---",
        "Docker stores the image in its cache.",
    ],
)
def test_what_is_not_a_claim(project, markdown):
    project.write("README.md", markdown + "\n")
    assert texts(project) == []


def test_restructured_text(project):
    project.write(
        "README.rst",
        """
        Reports
        =======

        Features
        --------

        * Exports with :func:`export_report` and ``gzip``,
          see `the guide <https://example.com>`_

        Use
        ---

        Like so::

            Reports are encrypted at rest.

        .. note::

           Passwords are redacted from logs.

        .. include:: secret.rst
        """,
    )
    assert [(claim["text"], claim["line"], claim["kind"]) for claim in claims(project)] == [
        ("Exports with `export_report` and `gzip`, see the guide", 7, "feature"),
        ("Passwords are redacted from logs.", 19, "security"),
    ]


def test_security_claims_have_a_category_and_a_risk(project):
    project.write(
        "SECURITY.md",
        """
        Paths outside the root are refused.

        The server has no built-in authentication.
        """,
    )
    assert [(claim["category"], claim["risk"]) for claim in claims(project)] == [
        ("filesystem", "high"),
        ("limitation", "low"),
    ]


def test_an_id_survives_moving_and_wrapping(project):
    project.write("README.md", "Reports are exported as CSV files.\n")
    [before] = claims(project)
    project.write("README.md", "# Reports\n\n## Use\n\nReports are exported\nas  CSV files.\n")
    [after] = claims(project)
    assert (after["id"], after["line"]) == (before["id"], 5)


def test_a_repeated_claim_has_its_own_id(project):
    project.write("README.md", "Reports are exported as CSV.\n\nReports are exported as CSV.\n")
    assert len({claim["id"] for claim in claims(project)}) == 2


@pytest.mark.parametrize("name", ["README.md", "Readme.rst"])
def test_crlf_and_a_byte_order_mark_change_nothing(project, name):
    text = "Features\n========\n\n- Exports reports\n  as CSV\n"
    project.write(name, text)
    clean = claims(project)
    project.write(name, ("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert claims(project) == clean != []


def test_a_changelog_gives_only_added_features_and_is_never_contradicted(project):
    project.write(
        "CHANGELOG.md",
        """
        # Changelog
        ## 1.1.0
        ### Added
        - The `--old-flag` flag
        ### Fixed
        - Reports are sorted again
        """,
    )
    assert [(claim["text"], claim["status"]) for claim in claims(project)] == [
        ("The `--old-flag` flag", "unsupported")
    ]


def test_decisions_are_read_unless_superseded_and_our_inventory_never(project):
    project.write(
        "session-context/CLAUDE-decisions.md",
        """
        # Decisions
        ## Storage
        Reports are stored in SQLite.

        **Status**: superseded
        ## Format
        Reports are exported as CSV.
        """,
    )
    project.write("session-context/CLAUDE-capability-inventory.md", "## Features\n- Reports are signed\n")
    assert texts(project) == ["Reports are exported as CSV."]


def test_guides_past_the_budget_are_named(project, monkeypatch):
    monkeypatch.setattr(documents, "BUDGET", 10)
    for path in ("README.md", "docs/a.md", "docs/security.txt"):
        project.write(path, "Passwords are redacted from logs.\n")
    found = project.inventory()
    assert [claim["path"] for claim in found["claims"]] == ["README.md", "docs/security.txt"]
    assert [d["path"] for d in found["diagnostics"] if d["code"] == "docs-over-budget"] == ["docs/a.md"]


def test_a_secret_in_a_claim_is_not_repeated(project):
    token = "ghp_" + "a1B2" * 9
    project.write("README.md", f"Reports are uploaded with the token {token} by default.\n")
    [claim] = claims(project)
    assert token not in str(claim)


def test_endless_nesting_does_not_stop_the_run(project):
    nested = "".join(f"{'  ' * depth}- x\n\n" for depth in range(300))
    project.write("README.rst", f"Reports are exported as CSV.\n\n{nested}")
    assert texts(project) == ["Reports are exported as CSV."]


@pytest.mark.parametrize("apostrophe", ["'", "\u2019"])
def test_a_contraction_is_read_with_either_apostrophe(project, apostrophe):
    project.write("vault.py", "def save(note):\n    return Fernet(KEY).encrypt(note)\nsave(1)\n")
    text = "## Security\n\nThe server doesn't encrypt notes. Don't share a token that is stored on disk.\n"
    project.write("README.md", text.replace("'", apostrophe))
    assert [(claim["status"], claim["category"]) for claim in claims(project)] == [
        ("unsupported", "limitation")
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [("README.md", "> - " * 30 + "deep"), ("README.md", "word " * 3000), ("README.rst", "- " * 200 + "deep")],
)
def test_text_that_is_left_out_is_named(project, name, text):
    project.write(name, f"Reports are exported as CSV.\n\n{text}\n")
    [diagnostic] = project.inventory()["diagnostics"]
    assert (diagnostic["code"], "line 3" in diagnostic["message"]) == ("doc-partly-read", True)
    assert texts(project) == ["Reports are exported as CSV."]


def test_a_very_long_word_in_restructured_text_is_cut(project):
    project.write("README.rst", f"Reports are exported as `CSV <https://example.invalid/{'a-' * 6000}>`_.\n")
    assert texts(project) == ["Reports are exported as CSV."]

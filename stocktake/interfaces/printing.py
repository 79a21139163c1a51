"""What the commands share when they print."""

from pathlib import Path

import click

lazy from stocktake.workspace.json_text import as_json


def shown_path(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def emit(content: bytes) -> None:
    click.echo(content, nl=False)


def emit_line(line: str) -> None:
    """As UTF-8, like all output: the locale's encoding may lack a character of the project's."""
    emit(f"{line}\n".encode(errors="replace"))


def emit_json(value: object) -> None:
    emit(as_json(value))

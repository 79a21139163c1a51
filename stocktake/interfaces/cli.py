"""The command line. Each command imports what it needs, so that none pays for the others."""

import importlib.util
import os
import sys
from collections.abc import Sequence
lazy import pkgutil

import click

from stocktake.interfaces import commands
from stocktake.workspace.diagnostics import BadInput
lazy from stocktake.workspace.redaction import redact

_BAD_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{commands.__name__}.{cmd_name}"
        if not cmd_name.isalpha() or importlib.util.find_spec(module) is None:
            return None
        command: click.Command = getattr(importlib.import_module(module), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stocktake", message="%(prog)s %(version)s")
def cli() -> None:
    """List the MCP tools a codebase exposes, the claims its docs make and its test gaps.

    Stocktake never uses the network. Only `prove`, `stepback --probe` and `tasks verify` run code.
    Start with `stocktake inventory`.

    \b
    Exit status:
      0  done
      1  a gate failed
      2  bad input; one line on stderr says what to change
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        with cli.make_context("stocktake", list(arguments) or ["--help"]) as context:
            cli.invoke(context)
    except click.exceptions.Exit as finish:
        return finish.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "stocktake"
        return _refuse(f"{error.format_message()} See `{command} --help`.")
    except BadInput as error:
        return _refuse(str(error))
    except BrokenPipeError:
        _drop_unwritten_output()
        return _BROKEN_PIPE
    except OSError as error:
        _drop_unwritten_output()
        return _refuse(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _drop_unwritten_output() -> None:
    """Python flushes stdout once more as it exits, and would report the same fault again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse(message: str) -> int:
    line = "".join(character if character.isprintable() else " " for character in redact(message))
    click.echo(f"stocktake: {line}", err=True)
    return _BAD_INPUT

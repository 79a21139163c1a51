"""Free text on the command line."""

import re
import sys
from collections.abc import Sequence
from itertools import pairwise

import click

from stocktake.workspace.diagnostics import BadInput

_OPTION = re.compile(r"--?[A-Za-z][\w-]*(?:=\S*)?")


class Words(click.Command):
    """Its last argument is words, which may well include --force or -h. Alone, -h asks for help."""

    ignore_unknown_options = True

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = _places_of_words(ctx, args)
        text = [args[at] for at in self._text_places(ctx, args) or words]
        return super().parse_args(ctx, ["--help"] if text == ["-h"] and "--" not in args else args)

    def _text_places(self, ctx: click.Context, args: list[str]) -> list[int]:
        arguments = sum(isinstance(param, click.Argument) for param in self.params)
        return _places_of_words(ctx, args)[arguments - 1 :]


class Sentence(Words):
    """Its last argument is text. From that text's first word to its last, nothing is an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        places = self._text_places(ctx, args)
        if places and "--" not in args[: places[0]]:
            first, end = places[0], places[-1] + 1
            if not all(map(_OPTION.fullmatch, args[first:end])):
                args = [*args[:first], *args[end:], "--", *args[first:end]]
            elif args[first:end] != ["-h"]:
                problem = f"{args[first]} is no option of this command. If it is the text, put -- before it."
                raise click.UsageError(problem, ctx)
        return super().parse_args(ctx, args)


class Name(click.Command):
    """Its argument's words stand together. One apart from them belongs to an option's unquoted value."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for before, at in pairwise(_places_of_words(ctx, args)):
            if at > before + 1 and not args[at].startswith("--"):
                problem = f"{args[at]!r} is part of neither the name nor an option."
                raise click.UsageError(f"{problem} Quote each value, and repeat its option for each.", ctx)
        return super().parse_args(ctx, args)


def _places_of_words(ctx: click.Context, args: list[str]) -> list[int]:
    options = [param for param in ctx.command.get_params(ctx) if isinstance(param, click.Option)]
    takes_value = {name: not option.is_flag for option in options for name in option.opts}
    places, remaining = [], enumerate(args)
    for at, word in remaining:
        if takes_value.get(word):
            if next(remaining, None) is None:
                places.append(at)
        elif word.partition("=")[0] not in takes_value and (word != "--" or at == len(args) - 1):
            places.append(at)
    return places


def typed(*words: str) -> str:
    """The words as one text. A lone `-` stands for standard input."""
    if words != ("-",):
        return " ".join(words)
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput("Standard input is not UTF-8 text. Send it as UTF-8.") from error


def each_typed(texts: Sequence[str]) -> list[str]:
    return [typed(text) for text in texts]

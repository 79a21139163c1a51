"""Regular expressions from the analysed code, run with a time limit since they may never end."""

from collections.abc import Callable
from typing import Any

lazy import regex

from stocktake.analyzers.evaluation.machine import Machine
from stocktake.analyzers.evaluation.operators import bounded, over_options, without_none
from stocktake.analyzers.evaluation.values import EXHAUSTED, UNKNOWN, Value, doubt_in

_SECONDS = 0.25
_COST_OF_TIMEOUT = 500_000


def with_pattern(
    machine: Machine, pattern: Value, flags: str, text: Value, action: Callable[..., Value]
) -> Value:
    """`action(compiled, text, timeout=…)`, for each option of the text."""
    # A counted repeat is written out in full when it is compiled.
    if (
        not isinstance(pattern, str)
        or doubt_in(pattern)
        or regex.search(r"\{\d*,?\d{4,}|\}\)+\{\d\d", pattern)
    ):
        return doubt_in(pattern) or UNKNOWN

    def apply(option: Value) -> Value:
        if not isinstance(option, str):
            return doubt_in(option) or UNKNOWN
        try:
            compiled = regex.compile(f"(?{flags}){pattern}" if flags else pattern)
            result = action(compiled, option, timeout=_SECONDS)
        except regex.error:
            return UNKNOWN
        except TimeoutError:
            machine.spend(_COST_OF_TIMEOUT)
            return EXHAUSTED
        if (doubt := doubt_in(option)) and not (isinstance(result, str) and doubt_in(result)):
            return doubt
        return bounded(machine, result) if isinstance(result, str) else result

    return over_options(apply, without_none(text))


def replace(
    machine: Machine, pattern: Value, flags: str, text: Value, by: Callable[[Any], str], count: int
) -> Value:
    def substitute(compiled: Any, string: str, timeout: float) -> Value:
        return compiled.sub(lambda found: machine.weighed(by(found)), string, count, timeout=timeout)

    return with_pattern(machine, pattern, flags, text, substitute)

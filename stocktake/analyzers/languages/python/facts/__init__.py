"""The facts of a Python file."""

from stocktake.analyzers.languages.python.facts.statements import read_facts

__all__ = ["read_facts"]

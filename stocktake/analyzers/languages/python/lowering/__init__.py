"""Python, lowered to the intermediate form."""

from stocktake.analyzers.languages.python.lowering.statements import lower_module

__all__ = ["lower_module"]

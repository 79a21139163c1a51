"""Go, lowered to the intermediate form."""

from stocktake.analyzers.languages.go.lowering.statements import lower_module

__all__ = ["lower_module"]

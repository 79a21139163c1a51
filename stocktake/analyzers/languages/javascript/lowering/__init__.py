"""JavaScript and TypeScript, lowered to the intermediate form."""

from stocktake.analyzers.languages.javascript.lowering.statements import lower_module

__all__ = ["lower_module"]

"""`stocktake research`: what to know before changing some code."""

from stocktake.inventory.research.brief import Brief, research

__all__ = ["Brief", "research"]

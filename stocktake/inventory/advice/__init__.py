"""What to do about the findings: their order, a checklist, and topics to look up."""

from stocktake.inventory.advice.order import by_call, by_risk, by_urgency, folded, in_turn
from stocktake.inventory.advice.steps import Step, checklist
from stocktake.inventory.advice.topics import SDKS, ResearchTopic, research_topics

__all__ = [
    "SDKS",
    "ResearchTopic",
    "Step",
    "by_call",
    "by_risk",
    "by_urgency",
    "checklist",
    "folded",
    "in_turn",
    "research_topics",
]

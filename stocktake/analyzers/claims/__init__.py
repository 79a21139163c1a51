"""The claims that a project's docs make, each traced to code and tests, or contradicted."""

from stocktake.analyzers.claims.verdicts import tracing_claims, undocumented_tools

__all__ = ["tracing_claims", "undocumented_tools"]

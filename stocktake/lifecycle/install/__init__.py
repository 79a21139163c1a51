"""Setting Stocktake up in Claude Code, checking that, and undoing it."""

"""What the agent is told: our section of CLAUDE.md and AGENTS.md, and the user's custom.md."""

"""A model of each MCP SDK: which of its calls put something on a server's lists."""

"""The stored side of a task plan: its Markdown file, and each worktree's position in it."""

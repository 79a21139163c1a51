"""From a project's docs to their statements."""

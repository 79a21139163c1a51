"""Tidying the project's root."""

"""Pins and proofs: making them, and applying them to the claims."""

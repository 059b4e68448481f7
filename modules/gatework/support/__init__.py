"""Plumbing that knows nothing of cycles or gates."""

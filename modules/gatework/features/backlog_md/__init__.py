"""Backlog.md: reading its tasks, importing them, and writing drafts for it."""

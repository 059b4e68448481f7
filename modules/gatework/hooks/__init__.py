"""Hooks for Claude Code, and the single writer that every door calls."""

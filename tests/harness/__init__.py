"""Scratch projects, and the real programs that the tests drive in them."""

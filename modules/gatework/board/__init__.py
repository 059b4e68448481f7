"""Showing the work: the web board, the terminal board and the diagrams."""

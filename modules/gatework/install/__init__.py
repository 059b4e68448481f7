"""Putting gatework into a project, keeping it current, and taking it out."""

"""Features: parts that the core works without, and never imports.

Each is a folder with its code, config, commands and board pages. Its `plugin.py` registers them.
"""

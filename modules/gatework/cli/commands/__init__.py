"""The commands, in groups. `cli/root.py` says which module has which."""

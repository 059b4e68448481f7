"""Importing work from Spec Kit, OpenSpec, beads, Task Master and GitHub. See `importer.run`."""

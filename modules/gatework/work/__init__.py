"""The work store: WORK.md files, their evidence, and the sessions that hold them."""

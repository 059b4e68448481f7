"""Checkpoints: saving where the work stands, for a later session."""

"""Proof: running old and new tests on old and new code, to show what a green run is worth."""

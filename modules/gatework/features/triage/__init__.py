"""Triage: turning observations into items and memories."""

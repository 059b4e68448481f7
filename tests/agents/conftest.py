import pytest


@pytest.fixture
def team(checked):
    """A project that is set up for all four, and has one item."""
    checked.ok("init", *(f"--agent={name}" for name in ("claude", "codex", "copilot", "gemini")))
    checked.new(boxes=["It greets"])
    checked.commit("Add the item")
    return checked

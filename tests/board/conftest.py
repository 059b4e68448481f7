import pytest

from harness.board import Watch


@pytest.fixture
def watch(project, running):
    """Call it to start watching."""
    return lambda: running(Watch(project))

import pytest

from harness.installing import repository


@pytest.fixture
def empty(tmp_path):
    """An empty git repository, with a space in its path."""
    made = repository(tmp_path / "my project")
    yield made
    made.close()


@pytest.fixture
def installed(empty):
    empty.ok("init", "--test-command", "true")
    return empty

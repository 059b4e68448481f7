import pytest

from harness.team import Forked


@pytest.fixture
def project(tmp_path):
    made = Forked.create(tmp_path / "project")
    yield made
    made.close()

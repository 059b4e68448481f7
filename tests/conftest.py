import pytest
from hypothesis import HealthCheck, settings

from harness.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    """A git project with the shipped config and one commit."""
    made = Project.create(tmp_path / "project")
    yield made
    made.close()


@pytest.fixture
def governed(project):
    """The same with gatework's hooks installed, for the real client."""
    project.ok("init")
    project.commit("Add gatework")
    return project

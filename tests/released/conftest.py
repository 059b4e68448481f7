import shutil

import pytest

from harness.project import Project
from released import second, stored


@pytest.fixture(scope="session")
def restored(tmp_path_factory):
    return stored.restore(tmp_path_factory.mktemp("released") / "project").root


@pytest.fixture
def old_project(restored, tmp_path):
    """A fresh clone of the project that the release wrote."""
    project = Project(shutil.copytree(restored, tmp_path / "project"))
    yield project
    project.close()


@pytest.fixture
def second_project(tmp_path):
    """The clone that 2d78354 worked in, with the parked item's worktree where that put it."""
    project = second.restore(tmp_path / "project")
    yield project
    project.close()


@pytest.fixture
def empty_repository(tmp_path):
    return stored.empty_repository(tmp_path / "project")

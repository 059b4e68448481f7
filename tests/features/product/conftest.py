"""One project is taken through the cycles once; each test gets a copy from along the way."""

import shutil

import pytest

from harness import documents, product
from harness.project import Project


@pytest.fixture(scope="session")
def journey(tmp_path_factory):
    """By name, a folder with the project as it was at that point, and the step that led there."""
    base = tmp_path_factory.mktemp("journey")
    project, points = Project.create(base / "project"), {}

    def keep(name, step):
        points[name] = (shutil.copytree(project.root, base / name), step)
        return step

    step = keep("risks", product.discover(project, until="risk_assessment"))
    step = keep("verdict", product.answer_all(project, step, until="validation_summary"))
    step = keep("report", product.answer_all(project, step))
    keep("discovered", product.approve(project, step))
    step = keep("stories", product.architect(project, until="story_generation"))
    step = keep("published", product.answer_all(project, step))
    keep("approved", product.approve(project, step))
    return points


@pytest.fixture
def at(journey, tmp_path):
    made = []

    def copy(name, workflows="shipped"):
        folder, step = journey[name]
        made.append(Project(shutil.copytree(folder, tmp_path / f"project-{len(made)}")))
        if workflows == "released":
            documents.use_released_workflows(made[-1])
        return made[-1], step

    yield copy
    for project in made:
        project.close()

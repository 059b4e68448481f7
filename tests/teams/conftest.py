import pytest

from harness.team import Forked, clone


@pytest.fixture
def project(tmp_path):
    """A project with the merge driver."""
    made = Forked.create(tmp_path / "project", commit=False)
    files = ("WORK.md", "evidence/work.json")
    made.write(".gitattributes", "".join(f"docs/work/**/{f} merge=gatework\n" for f in files))
    made.use_merge_driver()
    made.commit("Start")
    yield made
    made.close()


@pytest.fixture
def clones(project, tmp_path):
    """Call it for two clones of the project as it is then, through a bare remote."""
    made = []

    def make(*, reserve):
        project.configure(team={"reserve": reserve})
        project.commit()
        project.git("clone", "--quiet", "--bare", ".", tmp_path / "remote.git")
        for name in ("one", "two"):
            made.append(clone(tmp_path / "remote.git", tmp_path / name))
            made[-1].env["GIT_AUTHOR_NAME"] = f"Clone {name}"
        return made

    yield make
    for one in made:
        one.close()

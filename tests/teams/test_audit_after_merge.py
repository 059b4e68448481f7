"""What main did to a file of a closed item is no change after the close."""

import random

import pytest

from harness.team import clone

pytestmark = pytest.mark.long

ITEM, APP = "WORK-001", "src/app.py"
LINES = "".join(f"line {n}\r\n" for n in range(40))
CHANGED = [("changed-after-close", ITEM)]
JOININGS = {
    "pull request": "git switch -q --detach main; git merge -q --no-ff --no-edit feature",
    "rebase": "git switch -q feature; git rebase -q main",
    "squash": "git switch -qc squashed main; git merge -q --squash feature; git commit -qm All",
    "merge of main": "git switch -q feature; git merge -q --no-edit main",
}


def edit(project, n, text="edited", path=APP):
    project.replace(path, f"line {n}\r\n", f"{text} {n}\r\n")
    project.commit(f"Edit line {n}")


def close(project, name, lines):
    project.ok("start", name, "--cycle", "quick")
    for n in lines:
        edit(project, n)
    project.ok("close-work", name, "--tick", 1)
    project.commit("Close")


def begin(project):
    project.write(APP, LINES)
    project.commit()
    project.git("switch", "-qc", "feature")
    project.new()
    project.commit("Plan")  # The work begins on a commit that a rebase or a squash replaces.


def as_in_ci(project, how, folder):
    """A fresh clone of the joined branches, which has no commit or file that was replaced."""
    assert project.execute("bash", "-ec", JOININGS[how]).exit_code == 0
    project.git("switch", "-qC", "feature")
    return clone(project.root.as_uri(), folder)


def findings(project):
    return project.findings("--since", "origin/main")


@pytest.mark.parametrize("how", JOININGS)
@pytest.mark.parametrize("seed", range(2))
def test_only_a_real_change_is_found(project, tmp_path, how, seed):
    lines = random.Random(f"{how}{seed}").sample(range(0, 40, 3), 8)
    begin(project)
    close(project, ITEM, lines[:2])
    if seed:
        close(project, project.new(), lines[2:3])
    project.git("switch", "-q", "main")
    for n in lines[3:7]:
        edit(project, n)
    ci = as_in_ci(project, how, tmp_path / "ci")
    assert findings(ci) == []
    assert ci.json("report", "--since", "origin/main")["uncovered"] == []
    joined = ci.git("rev-parse", "HEAD")
    undone = (f"edited {lines[0]}\r", f"line {lines[0]}\r")
    for old, new in (undone, (f"line {lines[7]}\r", "late\r"), (f"edited {lines[3]}\r", "late\r")):
        ci.replace(APP, old, new)
        assert CHANGED[0] in findings(ci)
        ci.commit()
        assert CHANGED[0] in findings(ci)
        assert ci.json("report", "--since", "origin/main")["uncovered"] == [APP]
        ci.git("reset", "-q", "--hard", joined)


@pytest.mark.parametrize("how", JOININGS)
def test_a_change_between_the_close_and_the_merge_is_found(project, tmp_path, how):
    begin(project)
    close(project, ITEM, [3])
    edit(project, 20, "late")
    project.git("switch", "-q", "main")
    edit(project, 30)
    assert findings(as_in_ci(project, how, tmp_path / "ci")) == CHANGED


@pytest.mark.parametrize("how", ["pull request", "rebase"])
def test_main_may_rename_the_file_and_change_its_mode(project, tmp_path, how):
    begin(project)
    close(project, ITEM, [3])
    project.git("switch", "-q", "main")
    project.git("mv", APP, "src/main.py")
    (project.root / "src/main.py").chmod(0o755)
    edit(project, 30, path="src/main.py")
    ci = as_in_ci(project, how, tmp_path / "ci")
    assert findings(ci) == []
    edit(ci, 20, path="src/main.py")
    assert findings(ci) == CHANGED


@pytest.mark.parametrize("how", ["pull request", "rebase"])
def test_to_undo_work_that_restored_an_old_version_is_found(project, tmp_path, how):
    project.write(APP, LINES.replace("line 3\r", "edited 3\r"))
    project.commit()
    begin(project)
    close(project, ITEM, [3])
    project.write(APP, LINES)
    project.commit("Undo")
    project.git("switch", "-q", "main")
    project.commit("Move on")
    assert findings(as_in_ci(project, how, tmp_path / "ci")) == CHANGED

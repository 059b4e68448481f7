"""An item, `prove`, `report` and the audit take the same change, wherever the branch began."""

import pytest

from harness.project import verdict
from harness.team import clone

pytestmark = pytest.mark.long

ITEM = "WORK-001"


def commit(project, path, text="new\n"):
    project.write(path, text)
    project.commit(f"Change {path}")


def the_change(project, *options):
    """The files that `report` takes for the change, while no item covers any."""
    return project.ok("report", *options, "--json").json["uncovered"]


@pytest.mark.parametrize("remote", [False, True], ids=["alone", "cloned"])
@pytest.mark.parametrize("parent", ["main", "develop", "release/1.2", "v2.x", "staging"])
def test_a_branch_is_measured_from_the_one_that_it_grew_from(project, tmp_path, parent, remote):
    commit(project, "check.sh", '[ "$(cat price)" = 10 ]\n')
    commit(project, "price", "10\n")
    project.finished()
    project.commit()
    project.git("switch", "-qC", parent)
    project.write("check.sh", '[ "$(cat price)" = 20 ]\n')
    commit(project, "price", "20\n")
    project.git("switch", "-q", "main")
    if remote:
        project = clone(project.root, tmp_path / "clone")
        parent = f"origin/{parent}"
    project.git("switch", "-qc", "feature", parent)
    commit(project, "src/app.py")
    project.write("src/more.py", "new\n")
    work = ["src/app.py", "src/more.py"]
    assert the_change(project) == the_change(project, "--since", parent) == work
    alone, of_item = (
        project.json("prove", *name, "--test-command", "sh check.sh") for name in ([], [ITEM])
    )
    assert alone["findings"] == of_item["findings"]
    assert "behaviour-changed" not in [found["code"] for found in alone["findings"]]
    assert "no code" not in str(alone)
    project.ok("close-work", ITEM)
    assert project.record(ITEM)["base"] == project.git("rev-parse", parent)
    assert project.findings("--since", parent) == []
    assert set(work) <= set(project.record(ITEM)["files"])


def test_a_project_whose_only_trunk_is_develop(project):
    project.git("branch", "-m", "develop")
    project.git("switch", "-qc", "feature")
    commit(project, "src/app.py")
    assert the_change(project) == ["src/app.py"]


def test_a_backup_or_a_trial_merge_does_not_shorten_the_change(project):
    project.git("branch", "staging")
    project.git("switch", "-qc", "release-notes")
    commit(project, "first")
    project.git("branch", "backup")
    project.git("switch", "-q", "staging")
    project.git("merge", "-q", "--no-ff", "--no-edit", "release-notes")
    project.git("switch", "-q", "release-notes")
    commit(project, "second")
    assert the_change(project) == ["first", "second"]


@pytest.mark.parametrize("name", ["main", "develop", "release/2", "live"])
def test_on_a_long_lived_branch_it_is_what_was_not_pushed(project, tmp_path, name):
    project.git("switch", "-qC", name)
    commit(project, "pushed")
    ours = clone(project.root, tmp_path / "clone")
    commit(ours, "committed")
    ours.write("saved", "new\n")
    assert the_change(ours) == ["committed", "saved"]


def test_what_a_merge_of_main_brought_to_the_same_file_is_not_the_items(project):
    lines = "".join(f"line {n}\n" for n in range(20))
    project.new()
    commit(project, "src/app.py", lines)
    project.git("switch", "-qc", "feature")
    project.ok("start", ITEM, "--cycle", "quick")
    commit(project, "src/app.py", lines.replace("line 2\n", "ours\n"))
    project.git("switch", "-q", "main")
    commit(project, "src/app.py", lines.replace("line 17\n", "theirs\n"))
    project.git("switch", "-q", "feature")
    project.git("merge", "-q", "--no-edit", "main")
    project.ok("close-work", ITEM, "--tick", 1)
    main = project.git("rev-parse", "main")
    assert project.record(ITEM)["base"] == main and main[:10] in project.ok("report").out


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
@pytest.mark.parametrize("started", [True, False], ids=["started", "never started"])
def test_a_shallow_clone_is_an_error_whose_fix_works(project, tmp_path, branches, started):
    project.new()
    project.commit()
    project.git("switch", "-qc", "feature")
    if started:
        project.ok("start", ITEM, "--cycle", "quick")
    commit(project, "first")
    project.replace(project.path(ITEM), "- [ ]", "- [x]")
    commit(project, "second")
    project.git("switch", "-q", "main")
    ours = clone(project.root.as_uri(), tmp_path / "ci", "--depth=1", "-bfeature", branches)
    since = ("--since", "origin/main")
    for command in (["prove"], ["prove", ITEM], ["report"], ["prove", *since], ["audit", *since]):
        error = ours.json(*command)["error"]
        assert error["code"] == "shallow-clone", command
    refused = ours.run("close-work", ITEM)
    assert refused.exit_code != 0 and "--unshallow" in refused.text
    assert ours.execute("bash", "-c", error["fix"].split("`")[1]).exit_code == 0
    ours.ok("close-work", ITEM)
    assert list(ours.record(ITEM)["files"]) == ["first", "second"]


def test_a_shallow_clone_that_has_the_base_needs_nothing_more(project, tmp_path):
    project.new()
    project.commit()
    ours = clone(project.root.as_uri(), tmp_path / "cloud", "--depth=1")
    ours.git("switch", "-qc", "feature")
    session = ours.session()
    session.bash("echo new > first; git add first; git commit -qm First")
    assert the_change(ours) == ["first"]
    close = ("close-work", ITEM, "--tick", 1, "--observe", "none")
    session.run(*close)
    session.review(verdict())
    session.ok(*close)
    ours.close()
    assert list(ours.record(ITEM)["files"]) == ["first"]


def test_a_branch_with_a_history_of_its_own_needs_since(project):
    project.git("checkout", "-q", "--orphan", "pages")
    project.commit()
    project.write("index.html", "new\n")
    assert "--since" in project.json("report")["error"]["fix"]
    assert the_change(project, "--since", "HEAD") == ["index.html"]

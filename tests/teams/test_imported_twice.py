"""Two clones import one source, and merge."""

import json
import re

import pytest

from harness.backlog import write_task
from harness.imports import link, write_beads


@pytest.mark.parametrize("tool", ["beads", "speckit"])
def test_the_audit_names_each_copy_and_its_advice_settles_them(project, clones, tool):
    done = {"id": "b-1", "status": "closed"}
    write_beads(project, done, {"id": "b-2", "dependencies": [link("b-1")]}, {"id": "b-3"})
    project.write("specs/pay/tasks.md", "## Setup\n- [x] T1 Begin\n## Polish\n- [ ] T2 End\n")
    one, two = clones(reserve=True)
    for clone in (one, two):
        clone.ok("import", tool)
        clone.commit("Import")
        assert clone.findings() == []
    one.git("pull", "--quiet", "--no-rebase", "--no-edit", two.root, "HEAD")
    copies = [("imported-twice", f"WORK-00{n}") for n in (4, 5, 6)]
    assert sorted(one.findings()) == sorted(one.findings("--since", "HEAD^")) == copies
    for finding in one.json("audit")["findings"]:
        one.execute("bash", "-c", re.search("`(.*)`", finding["message"])[1])
    assert one.run("audit").exit_code == 0 and one.json("import", tool)["imported"] == []


def copy(project, name, new_name, *edits):
    text = project.read(project.path(name)).replace(f"id: {name}", f"id: {new_name}")
    for old, new in edits:
        text = text.replace(old, new)
    project.write(f"docs/work/active/{new_name}/WORK.md", text)


def test_the_item_that_was_worked_on_is_kept_and_abandoning_the_copy_settles_it(project):
    write_beads(project, {"id": "b-1"})
    project.ok("import", "beads")
    copy(project, "WORK-001", "WORK-002", ("title: Do", "title: Redo"))
    project.ok("start", "WORK-002")
    assert project.findings() == [("imported-twice", "WORK-001")]
    project.ok("abandon", "WORK-001", "--reason", "A copy")
    assert project.findings() == []
    assert project.json("import", "beads")["skipped"] == ["WORK-002"]


def test_an_issue_is_one_with_and_without_its_repository(project):
    issue = {"number": 1, "title": "A", "url": "https://github.com/o/r/issues/1"}
    project.write("issues.json", json.dumps([issue]))
    project.ok("import", "github", "issues.json")
    copy(project, "WORK-001", "WORK-002", ("github:o/r#", "github:#"))
    assert project.findings() == [("imported-twice", "WORK-002")]


def test_an_id_that_backlog_md_gave_out_again_is_no_copy(project):
    for title, day in (("First", 1), ("Second", 2)):
        write_task(project, "task-1", title=title, more=f"created_date: 2026-01-0{day}\n")
        assert len(project.json("import", "backlog")["imported"]) == 1
    assert project.findings() == []
    copy(project, "WORK-001", "WORK-002", ("Second", "Reworded"))
    assert project.findings() == [("imported-twice", "WORK-002")]

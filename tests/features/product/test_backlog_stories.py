"""With `stories: backlog-md`, the architect's stories live in the real Backlog.md."""

import pytest

from harness import product
from harness.backlog import backlog, write_task


@pytest.mark.needs("backlog")
def test_backlog_lists_shows_and_promotes_the_drafts_and_done_there_changes_coverage(project):
    def coverage():
        found = project.json("coverage")["capabilities"]
        return {one["id"]: (one["status"], one["stories"]) for one in found}

    backlog(project, "init", "shop", "--defaults", "--integration-mode", "none")
    project.configure(stories="backlog-md")
    assert product.to_approved_stories(project)["state"] == "finished"
    assert project.json("list", "--all")["items"] == []

    listed = backlog(project, "draft", "list", "--plain")
    for number, title in enumerate(["Sign in", "Edit the list", "See changes live"], 1):
        assert f"DRAFT-{number} - {title}" in listed
    shown = backlog(project, "draft", "view", "1", "--plain")
    assert "implements:CAP-F-001" in shown
    assert "- [ ] #1 A member can sign in" in shown
    assert coverage()["CAP-F-001"] == ("pending", ["DRAFT-1"])

    backlog(project, "draft", "promote", "2")
    backlog(project, "draft", "promote", "1")
    backlog(project, "task", "edit", "1", "--status", "In Progress")
    backlog(project, "task", "edit", "2", "--status", "Done")
    assert coverage() == {
        "CAP-F-001": ("implemented", ["TASK-2"]),
        "CAP-F-002": ("in_progress", ["TASK-1"]),
        "CAP-NF-001": ("pending", ["DRAFT-3"]),
    }

    project.ok("record", "supersede", "CAP-F-002", "--name", "Several lists")
    assert project.json("diff")["affected_stories"] == ["TASK-1"]
    assert "needs-review:superseded" in backlog(project, "task", "1", "--plain")


def test_an_imported_item_counts_in_place_of_its_task(project):
    project.configure(stories="backlog-md")
    project.ok("record", "add", "capability", "--name", "Pay")
    body = "## Acceptance Criteria\n- [x] #1 It is paid\n"
    write_task(project, "TASK-1", more="labels: ['implements:CAP-F-001']\n", body=body)
    assert "remove `stories: backlog-md`" in project.ok("import", "backlog").out
    write_task(project, "TASK-2", more="dependencies: [task-1]\n")
    project.ok("close-work", "TASK-1")
    assert project.json("coverage")["counts"]["implemented"] == 1
    assert project.json("handoff", "TASK-1")["cautions"] == ["This story is done."]
    assert project.json("handoff", "TASK-2")["blockers"][0]["state"] == "done"

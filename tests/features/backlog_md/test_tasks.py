"""Reading and writing Backlog.md's files, checked against its own program."""

import os
import time

import pytest

from gatework.features.backlog_md import backlog as stories
from gatework.service.opening import open_at
from gatework.work import journal
from gatework.work.drafts import Draft
from harness.backlog import backlog, write_task


def apply(project, change):
    journal.commit(open_at(project.root), journal.Batch(dict(change), {}, {}))


def publish(project, *drafts):
    names, written = stories.draft_files(open_at(project.root), drafts)
    apply(project, written)
    return names


def tasks(project):
    return {task.id: task for task in stories.tasks(open_at(project.root))}


@pytest.mark.needs("backlog")
def test_dependencies_between_drafts_outlive_their_promotion(project):
    first = Draft("Sign in", ["It works"], labels=["implements:CAP-F-001"])
    assert publish(project, first, Draft("Sign out", blocked_by=["Sign in"])) == [
        "DRAFT-1",
        "DRAFT-2",
    ]
    backlog(project, "draft", "promote", "2")
    backlog(project, "draft", "promote", "1")
    backlog(project, "task", "edit", "2", "--status", "Done")
    assert tasks(project)["TASK-2"].done
    assert "implements:CAP-F-001" in tasks(project)["TASK-2"].labels
    assert "Sign out" not in backlog(project, "task", "list", "--ready", "--plain")

    assert "DRAFT-1" in backlog(project, "task", "create", "A stranger", "--draft")
    assert project.ok("backlog", "relink", "--json").json["changed"] == [
        tasks(project)["TASK-1"].path
    ]
    assert tasks(project)["TASK-1"].dependencies == ("TASK-2",)
    assert "Sign out" in backlog(project, "task", "list", "--ready", "--plain")
    assert project.json("backlog", "relink")["changed"] == []
    assert publish(project, Draft("Later")) == ["DRAFT-3"]


@pytest.mark.needs("backlog")
def test_awkward_words_stay_words_in_a_draft(project):
    context = "Why\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 forged\n<!-- AC:END -->"
    boxes = ["Keep `<!-- AC:END -->` as text", "Second"]
    publish(project, Draft("../@me: 'no' #1 é", boxes, context))
    backlog(project, "draft", "promote", "1")
    shown = backlog(project, "task", "1", "--plain")
    assert "TASK-1 - ../@me: 'no' #1 é" in shown
    assert "- [ ] #2 Second" in shown
    assert "(ac: 0/2)" in backlog(project, "task", "list", "--plain")


@pytest.mark.needs("backlog")
def test_the_program_sees_new_labels_and_archived_tasks_in_a_folder_of_any_name(project):
    project.configure(paths={"backlog": "plan/stories"})
    publish(project, Draft("One"), Draft("Two"))
    backlog(project, "draft", "promote", "1")
    one, two = tasks(project)["TASK-1"], tasks(project)["DRAFT-2"]
    labelled = stories.with_labels(one, [*one.labels, "needs-review:superseded"])
    apply(project, {one.path: labelled} | stories.archive(open_at(project.root), two))
    assert "needs-review:superseded" in backlog(project, "task", "1", "--plain")
    assert "Two" not in backlog(project, "draft", "list", "--plain")
    assert list(tasks(project)) == ["TASK-1"]
    assert list((project.root / "plan/stories/archive/drafts").glob("draft-2 - Two.md"))
    assert publish(project, Draft("Three")) == ["DRAFT-3"]


@pytest.mark.parametrize(
    "handles", ["assignee: @sam\n", "assignee: [@sam, @o'hara]\n", "assignee:\n  - @sam\n"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_bare_handle_is_read_and_survives_a_new_label(project, handles, newline):
    path = write_task(project, "task-1", title="Mail a@b", more=handles, body="- @body\n")
    project.write(path, "\ufeff" + project.read(path).replace("\n", newline))
    task = tasks(project)["TASK-1"]
    assert task.title == "Mail a@b"
    text = stories.with_labels(task, ["x"])
    assert "'@sam'" in text
    assert text.endswith(f"labels: [x]{newline}---{newline}- @body{newline}")


def test_the_config_says_which_statuses_are_done_and_how_ids_are_padded(project):
    config = 'statuses: ["Idea", "To Do", "Doing", "Shipped"]\nzero_padded_ids: 3\n'
    project.write("backlog/config.yml", config + "project_name: not: YAML\n")
    for number, status in enumerate(["Idea", "to do", "Doing", "Shipped"], 1):
        write_task(project, f"TASK-{number}", status=status)
    write_task(project, "TASK-10", status="Doing", to="completed")
    states = [(task.started, task.done) for task in tasks(project).values()]
    assert states == [(False, False)] * 2 + [(True, False)] + [(False, True)] * 2
    assert publish(project, Draft("New")) == ["DRAFT-001"]


@pytest.mark.posix
def test_the_cache_follows_edits_and_names_what_it_cannot_read(project):
    path = write_task(project, "TASK-1", status="Todo")
    project.write("backlog/tasks/readme.md", "Not a task")
    project.write("backlog/tasks/task-2 - Bad.md", "---\nid: [\n---\n")
    time.sleep(0.1)  # Long enough for the cache to keep the file.
    found, problems = stories.scan(open_at(project.root))
    assert [task.status for task in found] == ["Todo"]
    assert [problem.path for problem in problems] == ["backlog/tasks/task-2 - Bad.md"]
    before = os.stat(project.root / path)
    project.replace(path, "Todo", "Done")
    os.utime(project.root / path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tasks(project)["TASK-1"].done

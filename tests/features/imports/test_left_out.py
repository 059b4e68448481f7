"""Whatever an import does not bring in, it names."""

import json

import pytest

from harness.backlog import write_task
from harness.imports import imported, link, write_beads

TASKS = "## Build\n- [ ] T001 Take cards\n"


def left_out(project, *args):
    return "\n".join(project.json("import", *args)["left_out"])


def test_a_backlog_task_comes_in_whatever_its_name_and_other_files_are_named(project):
    write_task(project, "task-epic-2")
    write_task(project, "task-epic-2.1", more="parent_task_id: task-epic-2\n")
    write_task(project, "task-login", more="dependencies: [task-epic-2.1]\nparent_task_id: gone\n")
    project.write("backlog/tasks/Notes.MD", "\ufeff---\r\nID: task-9\r\ntitle: Renamed\r\n---\r\n")
    others = [write_task(project, "task-3", to=to) for to in ("tasks/later", "archive/tasks")]
    for name in ("tasks/readme.md", "tasks/task-4.txt", "docs/doc-1.md"):
        project.write(f"backlog/{name}", "Text")
    report = project.json("import", "backlog")
    assert report["imported"] == ["TASK-9", "TASK-EPIC-2", "TASK-EPIC-2.1", "TASK-LOGIN"]
    assert set(report["left_out"]) == {
        *("in " + "/: ".join(path.rsplit("/", 1)) for path in others),
        "in backlog/tasks/: readme.md, task-4.txt",
        "in backlog/: docs/",
    }
    assert report["warnings"] == ["TASK-LOGIN is a child of gone, which is not in the backlog."]
    items = imported(project)
    assert items["TASK-EPIC-2.1"]["parent"] == "TASK-EPIC-2"
    assert items["TASK-LOGIN"]["blocked_by"] == ["TASK-EPIC-2.1"]
    assert project.json("audit")["findings"] == []
    assert "Left out: in backlog/: docs/." in project.ok("import", "backlog").out


def test_a_last_status_that_says_wont_do_is_not_complete(project):
    project.write("backlog/config.yml", 'statuses: [To Do, Done, "Won\'t Do"]\n')
    write_task(project, "task-1", status="Won't Do")
    project.ok("import", "backlog")
    assert imported(project)["TASK-1"]["status"] == "abandoned"


@pytest.mark.parametrize(
    ("tool", "place"), [("speckit", "specs"), ("openspec", "openspec/changes")]
)
def test_the_files_around_a_task_list_are_named_and_so_is_a_reworded_task(project, tool, place):
    for name in ("pay/tasks.md", "pay/design.md", "pay/contracts/api.md", "idea/spec.md", "a.md"):
        project.write(f"{place}/{name}", TASKS)
    said = left_out(project, tool)
    assert all(name in said for name in ("contracts/, design.md", "idea, which", "a.md, which"))
    assert left_out(project, tool) == said
    project.write(f"{place}/pay/tasks.md", TASKS.replace("Take cards", "Send mail"))
    assert "the new wording of T001" in left_out(project, tool)


def test_both_of_spec_kits_folders_are_read(project):
    project.write("specs/pay/tasks.md", TASKS)
    project.write(".specify/specs/mail/tasks.md", TASKS)
    assert len(project.json("import", "speckit")["imported"]) == 4


def test_every_unused_field_is_named_at_any_depth_and_so_is_a_second_export(project):
    more = {f"field{n}": 1 for n in range(30)}
    write_beads(project, {"id": "b-1", "comments": [{"text": "Hm", "mood": "calm"}]} | more)
    project.write(".beads/beads.jsonl", "")
    said = left_out(project, "beads")
    assert all(name in said for name in (*more, "comments.mood", ".beads/beads.jsonl"))


def test_what_the_source_has_changed_about_an_imported_item_is_named(project):
    write_beads(project, {"id": "b-1"}, {"id": "b-2", "title": " It's  `odd`: #1 " + "x" * 300})
    project.ok("import", "beads")
    assert left_out(project, "beads") == ""
    waiting = {"id": "b-1", "dependencies": [link("b-3")]}
    write_beads(project, waiting, {"id": "b-2", "title": "Other work"}, {"id": "b-3"})
    said = left_out(project, "beads")
    assert "the link from b-1 to b-3" in said and "b-2, 'Other work': WORK-002" in said


def test_task_masters_tags_are_read_beside_an_untagged_list(project):
    deep = {"id": 1, "title": "A", "subtasks": [{"id": 1, "title": "B", "subtasks": [{"id": 1}]}]}
    tag = {"tasks": [{"id": 1, "title": "C"}], "metadata": {"description": "Soon"}}
    project.write(".taskmaster/tasks/tasks.json", json.dumps({"tasks": [deep], "next": tag}))
    said = left_out(project, "taskmaster")
    assert list(imported(project)) == ["master/1", "master/1.1", "next/1"]
    assert "the metadata of the tag next" in said and "subtasks.subtasks" in said


def test_a_link_from_an_issue_that_github_did_not_export_is_named(project):
    issue = {"number": 1, "title": "A", "subIssues": [{"number": 2}], "blocking": [{"number": 3}]}
    project.write("issues.json", json.dumps([issue]))
    said = left_out(project, "github", "issues.json")
    assert "from #2 to #1" in said and "from #3 to #1" in said

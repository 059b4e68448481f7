"""`gatework import` from beads, Task Master and GitHub."""

import json

from harness.imports import imported, link, write_beads

TASKS = ".taskmaster/tasks/tasks.json"


def test_beads_issues_keep_their_state_links_and_words(project):
    bug = {
        "id": "b-2",
        "issue_type": "bug",
        "priority": 0,
        "assignee": "test",
        "status": "in_progress",
        "acceptance_criteria": "- It pays\n- It mails",
        "comments": [{"author": "test", "text": "- [x] Seen twice", "created_at": "2026-01-02"}],
        "dependencies": [
            link("b-1", "parent-child"),
            link("b-3"),
            link("b-4", "discovered-from"),
            link("b-5", "related"),
        ],
    }
    write_beads(
        project,
        {"id": "b-1", "_type": "issue"},
        bug,
        {"id": "b-3", "status": "deferred", "priority": 4},
        {"id": "b-4", "status": "closed", "closed_at": "2026-01-03T23:30:00-02:00"},
        {"id": "b-5", "status": "closed", "close_reason": "Won't fix"},
        {"id": "b-6", "status": "tombstone"},
        {"_type": "memory", "value": "Tests are slow"},
    )
    said = project.ok("import", "beads").out
    assert "Left out: b-6, which was deleted." in said
    assert "Left out: line 7, which is no issue but 'memory'." in said
    items = imported(project)
    assert [(item["status"], item["boxes"]) for item in items.values()] == [
        ("active", (0, 0)),
        ("active", (0, 2)),
        ("deferred", (0, 1)),
        ("complete", (0, 0)),
        ("abandoned", (0, 0)),
    ]
    wanted = {"type": "bug", "priority": "critical", "assignees": ["test"], "parent": "WORK-001"}
    wanted |= {"blocked_by": ["WORK-003"], "spawned_by": "WORK-004"}
    assert wanted.items() <= items["b-2"].items()
    assert "Link (related): b-5" in items["b-2"]["body"]
    assert "Seen twice" in items["b-2"]["body"].partition("## Comments")[2]
    assert str(items["b-4"]["closed"]) == "2026-01-04"
    assert project.folder("WORK-005") == "docs/work/archive/WORK-005"


def test_untidy_links_and_values_warn_and_the_work_arrives(project):
    write_beads(
        project,
        {"id": "a", "dependencies": [link("gone"), link("a"), link("b", "parent-child")]},
        {"id": "b", "dependencies": [link("a", "parent-child")], "priority": "soon"},
        {"id": "c", "status": "open"},
        {"id": "c", "status": "closed", "closed_at": "last week"},
        {"id": "c", "title": "Something else", "status": "limbo"},
    )
    said = project.ok("import", "beads").out
    for words in ("on gone", "itself", "ring", "'soon'", "twice", "'last week'", "c~2", "'limbo'"):
        assert words in said
    items = imported(project)
    assert list(items) == ["a", "b", "c", "c~2"]
    assert (items["a"]["blocked_by"], items["c"]["status"]) == ([], "complete")
    assert "depends on gone" in items["a"]["body"]
    assert sum("parent" in item for item in items.values()) == 1
    assert project.json("import", "beads")["imported"] == []


def test_task_master_numbers_count_within_their_tag_and_their_task(project):
    subtasks = [
        {"id": 1, "title": "Form", "status": "review"},
        {"id": 10, "title": "Check", "dependencies": [1, "3"]},
    ]
    main = [
        {"id": 1, "title": "Old", "status": "cancelled"},
        {"id": 2, "title": "Sign in", "subtasks": subtasks},
        {"id": 3, "title": "Hosting", "status": "blocked"},
    ]
    other = [{"id": "1", "title": "A"}, {"id": "2", "title": "B", "dependencies": ["1"]}]
    project.write(TASKS, json.dumps({"tasks": main}))
    project.ok("import", "taskmaster")
    project.write(TASKS, json.dumps({"master": {"tasks": main}, "next": {"tasks": other}}))
    assert len(project.json("import", "taskmaster")["imported"]) == 2
    items = imported(project)
    assert items["master/2.10"]["blocked_by"] == [items[f"master/{n}"]["id"] for n in ("2.1", 3)]
    assert items["next/2"]["blocked_by"] == [items["next/1"]["id"]]
    statuses = [items[f"master/{n}"]["status"] for n in (1, "2.1", 3)]
    assert statuses == ["abandoned", "active", "blocked"]


def test_github_issues_arrive_once_with_or_without_their_urls(project):
    issues = [
        {
            "number": 10,
            "title": "Pay",
            "state": "OPEN",
            "body": "Blocked by #9, not `depends on #1`.\r\n\r\n- [x] Cards\r\n  - [ ] Debit",
            "labels": [{"name": "Priority: High"}, {"name": "bug"}],
            "assignees": [{"login": "test"}],
            "milestone": {"title": "1.0"},
            "blockedBy": {"nodes": [{"number": 2}]},
            "comments": [{"author": None, "body": "Me too"}],
        },
        {"number": 9, "title": "Cash", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
        {"number": 2, "title": "Basket", "state": "CLOSED", "milestone": None},
        {"number": 1, "title": "Shop", "state": "OPEN", "subIssues": {"nodes": [{"number": 10}]}},
    ]
    located = [one | {"url": f"https://github.com/o/r/issues/{one['number']}"} for one in issues]
    project.write("issues.json", "\ufeff" + json.dumps(located))
    project.ok("import", "github", "issues.json")
    items = imported(project)
    assert [i["status"] for i in items.values()] == ["active", "complete", "abandoned", "active"]
    wanted = {"priority": "high", "type": "bug", "assignees": ["test"], "milestone": "1.0"}
    wanted |= {"parent": "WORK-001", "blocked_by": ["WORK-002", "WORK-003"], "boxes": (1, 2)}
    assert wanted.items() <= items["o/r#10"].items()
    assert "Me too" in items["o/r#10"]["body"]
    project.write("issues.json", json.dumps(issues))
    assert project.json("import", "github", "issues.json")["imported"] == []
    project.write("issues.json", json.dumps(located).replace("/o/r/", "/o/other/"))
    assert len(project.json("import", "github", "issues.json")["imported"]) == 4

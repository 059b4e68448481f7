"""`gatework import` from a tasks.md of Spec Kit or OpenSpec."""

from harness.imports import imported

FILE = "specs/001-shop/tasks.md"
TEXT = """# Tasks: Shop

## Phase 1: Setup
- [X] T001 Make the folders

## Phase 2: User Story 1 - Basket (Priority: P1)
Why it matters.

- [ ] T002 [P] Add goods
- [x] T003 Remove goods

## Phase 3: User Story 2 - Pay
- [ ] T004 Take cards (depends on T002)

## Notes
- [P] tasks can run together

```
- [ ] T999 An example
```
"""


def test_a_task_list_becomes_a_parent_with_a_child_for_each_section(project):
    project.write(FILE, "\ufeff" + TEXT.replace("\n", "\r\n"))
    project.ok("import", "speckit")
    parent, setup, basket, pay = imported(project).values()
    assert (parent["title"], parent["boxes"]) == ("Shop", (0, 0))
    assert "```\n- [ ] T999 An example\n```" in parent["body"]
    assert (setup["status"], setup["parent"]) == ("complete", parent["id"])
    assert (basket["priority"], basket["boxes"]) == ("high", (1, 2))
    assert set(pay["blocked_by"]) == {setup["id"], basket["id"]}
    project.ok("tick", basket["id"], "1")
    project.ok("close-work", basket["id"])


def test_importing_again_adds_only_the_tasks_that_are_new(project):
    project.write(FILE, TEXT)
    project.ok("import", "speckit")
    project.replace(project.path("WORK-003"), "Add goods", "Add goods, edited here")
    project.replace(FILE, "Phase 1: Setup", "Phase 1: Setup (done)")
    project.replace(FILE, "Take cards", "Take all cards")
    project.replace(FILE, "- [x] T003 Remove", "- [ ] T003 Count goods\n- [x] T005 Remove")
    project.commit()
    (new,) = project.json("import", "speckit")["items"]
    assert new["title"].endswith("(added tasks)")
    added = list(imported(project).values())[-1]
    assert (added["boxes"], added["parent"]) == ((0, 1), "WORK-001")
    assert "Count goods" in added["body"]
    assert project.git("diff") == ""
    assert project.json("import", "speckit")["imported"] == []


def test_repeated_ids_and_headings_warn_and_all_arrive(project):
    project.write(FILE, "- [ ] Loose\n## A\n- [ ] T1 x\n## A\n- [ ] T1 y (depends on T7)\n")
    said = project.ok("import", "speckit").out
    assert "2 tasks have the ID T1" in said
    assert "depends on T7, which is not in the source" in said
    assert [item["boxes"] for item in imported(project).values()] == [(0, 1)] * 3


def test_an_openspec_change_is_not_copied_once_it_is_archived(project):
    text = "## 1. Build\n- [ ] 1.1 Do it\n"
    first = project.write("openspec/changes/add-pay/tasks.md", text)
    project.ok("import", "openspec")
    first.unlink()
    for name in ("2026-01-05-add-pay", "2026-01-06-add-mail"):
        project.write(f"openspec/changes/archive/{name}/tasks.md", text)
    found = project.json("import", "openspec")
    assert [(item["title"], item["status"]) for item in found["items"]] == [
        ("add-mail", "complete"),
        ("1. Build", "complete"),
    ]
    assert found["left_out"] == ["add-pay, which has no tasks.md"]

"""Every box, issue and dependency of the real task lists arrives."""

import json
import re

import pytest

from harness import outside
from harness.imports import imported

pytestmark = pytest.mark.needs("corpus")


def import_twice(project, tool):
    source = outside.corpus(f"task-lists/{tool}")
    assert project.ok("import", tool, source, "--json").json["warnings"] == []
    project.commit()
    again, items = project.ok("import", tool, source, "--json").json, imported(project)
    assert (again["imported"], len(again["skipped"])) == ([], len(items))
    assert project.git("status", "--porcelain") == ""
    return source, items


@pytest.mark.parametrize("tool", ["speckit", "openspec"])
def test_every_box_of_a_task_list_arrives(project, tool):
    source, items = import_twice(project, tool)
    files = list(source.rglob("tasks.md"))
    assert len(files) == 2
    for file in files:
        parent = items[file.relative_to(source).as_posix()]
        children = [item for item in items.values() if item.get("parent") == parent["id"]]
        parts = re.split(r"(?m)^## ", file.read_text())
        sections = list(filter(None, (re.findall(r"(?m)^- \[[ x]\] .*", p) for p in parts)))
        assert parent["boxes"] == (0, 0)
        for child, boxes in zip(children, sections, strict=True):
            assert child["boxes"] == (sum(box[3] == "x" for box in boxes), len(boxes))
            assert all(box in child["body"] for box in boxes)


def test_every_issue_of_beads_arrives(project):
    source, items = import_twice(project, "beads")
    rows = list(map(json.loads, (source / ".beads/issues.jsonl").read_text().splitlines()))
    assert (len(items), sum(len(item["blocked_by"]) for item in items.values())) == (39, 22)
    for row in rows:
        item, epic = items[row["id"]], row["id"].rpartition(".")[0]
        waits = [items[link["depends_on_id"]]["id"] for link in row.get("dependencies", [])]
        assert (item["title"], item["blocked_by"]) == (row["title"], waits)
        assert item["status"] == {"open": "active", "closed": "complete"}[row["status"]]
        assert item["priority"] == ["critical", "high", "medium", "low"][row["priority"]]
        assert item.get("parent") == (items[epic]["id"] if epic else None)
        assert item["boxes"][1] >= row["description"].count("- [ ]")
        assert set(re.findall(r"\w+", row["description"])) <= set(re.findall(r"\w+", item["body"]))


def test_every_tag_of_task_master_arrives(project):
    source, items = import_twice(project, "taskmaster")
    assert len(items) == 66
    for tag, content in json.loads((source / ".taskmaster/tasks/tasks.json").read_text()).items():
        for task in content["tasks"]:
            key = f"{tag}/{task['id']}"
            rows = {key: task} | {f"{key}.{row['id']}": row for row in task["subtasks"]}
            for name, row in rows.items():
                item = items[name]
                assert item["blocked_by"] == [
                    items[f"{tag}/{n}"]["id"] for n in row["dependencies"]
                ]
                assert item["status"] == {"pending": "active", "done": "complete"}[row["status"]]
                assert item.get("parent") == (None if row is task else items[key]["id"])
                assert item["priority"] == task["priority"]

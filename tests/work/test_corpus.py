"""Real work items, written by agents under gates that only warned."""

import csv
import shutil
from collections import Counter

import pytest
import yaml

from harness import outside
from harness.project import Project

pytestmark = pytest.mark.needs("corpus")


@pytest.fixture
def haios(tmp_path):
    shutil.copytree(outside.corpus("haios"), tmp_path / "haios", copy_function=shutil.copyfile)
    project = Project(tmp_path / "haios")
    project.execute("chmod", "-R", "u+w", ".")
    return project


def test_list_agrees_with_the_expected_counts(haios):
    rows = csv.DictReader(haios.read("expected.tsv").splitlines(), delimiter="\t")
    expected = {r["path"]: (r["id"], r["status"], int(r["done"]), int(r["total"])) for r in rows}
    listed = haios.json("list", "--all")
    found = {
        i["path"]: (i["id"], i["status"], *i["deliverables"].values()) for i in listed["items"]
    }
    assert (found, listed["problems"]) == (expected, []) and len(found) == 225


def test_audit_finds_what_was_closed_without_cause(haios):
    ran = haios.run("audit", "--json")
    codes = Counter(finding["code"] for finding in ran.json["findings"])
    assert ran.exit_code == 1
    assert codes["closed-with-open-deliverables"] == 110
    assert codes["closed-without-deliverables"] == 9
    assert [f["id"] for f in ran.json["findings"] if f["code"] == "duplicate-id"] == ["WORK-098"]


@pytest.mark.needs("just")
def test_just_close_work_refuses_and_then_closes_without_loss(haios):
    just = outside.get("just")
    haios.ok("init", "--no-hooks")
    before = haios.read(haios.path("WORK-071"))
    refused = haios.execute(just, "close-work", "WORK-071")
    assert refused.exit_code == 1 and "5 of 5 open" in refused.out
    assert "5. **CH-011 Chapter File**" in refused.out
    haios.ok("tick", "WORK-071", 1, 2, 3, 4, 5)
    assert haios.execute(just, "close-work", "WORK-071", "--observe", "two words").exit_code == 0
    assert "- two words\n" in haios.read("docs/work/archive/WORK-071/observations.md")
    after = haios.read("docs/work/archive/WORK-071/WORK.md")
    (old_head, old_body), (head, body) = (text.split("\n---\n", 1) for text in (before, after))
    assert body == old_body.replace("- [ ]", "- [x]")
    old, new = yaml.safe_load(old_head), yaml.safe_load(head)
    changed = {key for key in new if new[key] != old.get(key)}
    assert changed == {"status", "closed", "current_node", "node_history", "memory_refs"}
    gone = Counter(old_head.splitlines()) - Counter(head.splitlines())
    assert set(gone) == {
        "status: active",
        "closed: null",
        "current_node: backlog",
        "  exited: null",
    }

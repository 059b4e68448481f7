"""What each release stored for a closed item audits clean, stays as it is, and is on the board."""

import json

import pytest

from harness.board import Board
from released import second, stored

pytestmark = pytest.mark.slow


@pytest.fixture(params=["old_project", "second_project"])
def project(request):
    found = request.getfixturevalue(request.param)
    if request.param == "second_project":
        found.git("merge", "--quiet", "--no-edit", second.TARGET)
    return found


@pytest.mark.parametrize("stage", stored.STAGES)
def test_closed_items_keep_their_files_and_show_their_evidence(project, running, stage):
    stored.at_stage(project, stage)
    assert project.json("audit")["findings"] == []
    board, seen = running(Board(project)), []
    for folder in project.root.glob("docs/work/archive/*/evidence"):
        files = [json.loads(file.read_text()) for file in folder.rglob("*.json")]
        assert {one["version"] for one in files} == {1} and (folder / "work.json").exists()
        page = board.get(f"/items/{folder.parent.name}").words
        said = [gate["name"] for one in files for gate in one.get("gates", []) if "name" in gate]
        said += [one["answer"]["reason"] for one in files if one.get("by", "").startswith("review")]
        assert [text for text in said if text not in page] == []
        seen += said
    assert "anti_pattern_check" in seen


def test_an_upgrade_removes_the_copies_that_the_release_made(project):
    project.ok("upgrade")
    assert [*project.root.glob("config/schemas/*"), *project.root.glob("config/templates/*")] == []
    assert "$schema=../.gatework/schemas/" in project.read("config/gatework.yaml")
    project.ok("config", "check")


def test_an_old_item_that_is_closed_again_gets_the_short_record(old_project):
    before = old_project.record(stored.CLOSED)
    old_project.ok("reopen", stored.CLOSED)
    old_project.ok("close-work", stored.CLOSED, "--sign-off")
    record = old_project.record(stored.CLOSED)
    assert (record["version"], record["earlier"][0]["at"]) == (2, before["at"])
    assert old_project.json("audit")["findings"] == []

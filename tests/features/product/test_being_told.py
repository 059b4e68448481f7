"""What a person is told about stories and records, at the moment when it matters."""

import subprocess
import sys

import pytest

from harness import product


def test_a_story_on_a_superseded_record_is_remarked_on_and_not_refused(at):
    project, _ = at("approved")
    project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
    project.ok("tick", "WORK-001", "1")
    for command in ("list", "ready", "show WORK-001", "start WORK-001", "close-work WORK-001"):
        assert "rests on a superseded record" in project.ok(*command.split()).out, command
    assert "superseded" not in project.ok("start", "WORK-002").out
    assert "Archived (retired) 1 story" in project.ok("superseded", "--archive").out


@pytest.mark.slow
def test_an_item_that_is_no_story_does_not_load_the_product_code(at):
    project, _ = at("approved")
    name = project.finished(title="Tidy up")
    project.ok("list")
    command = [sys.executable, "-v", "-m", "gatework", "close-work", name]
    log = subprocess.run(command, cwd=project.root, text=True, capture_output=True, check=True)
    assert "import 'gatework.features.product.story_rules'" in log.stderr
    assert "import 'gatework.features.product.stories'" not in log.stderr


def test_the_approver_sees_the_decisions_and_is_told_what_finishes_the_run(at):
    project, step = at("published")
    page = project.read(f"docs/product/{step['id']}/dependency_ordering.md")
    for text in ("stay in force", "We use session cookies.", "It is the simplest that works."):
        assert text in page
    project.ok("approve", step["request"]["id"])
    said = f"it is approved: `gatework advance {step['id']}` finishes the run"
    assert said in project.run("start", "WORK-001").out
    assert said in project.ok("handoff", "WORK-001").out


def test_a_new_version_that_drops_a_capability_is_warned_of(at):
    project, _ = at("approved")
    name = project.json("feedback", "DEC-002", "Proxies buffer the events")["id"]
    polling = product.decision("Polling", "CAP-F-002", supersedes="DEC-002")
    step = product.architect(
        project,
        approved=False,
        architecture_decisions={"decisions": [polling]},
        component_boundaries={"entities": []},
        story_generation={"stories": [], "feedback": [{"id": name, "answer": "We poll."}]},
    )
    page = project.read(f"docs/product/{step['id']}/story_validation.md")
    assert project.json("diff")["uncovered_capabilities"] == ["CAP-NF-001"]
    assert "DEC-002 drops CAP-NF-001" in page
    assert "CAP-F-002" not in page


def test_a_record_is_shown_and_found_by_any_spelling_of_its_id(at):
    project, _ = at("approved")
    shown = project.ok("record", "show", "dec-2").out
    assert "Why: It is the simplest that works." in shown
    assert "Referenced by: WORK-002, WORK-003" in shown
    assert project.ok("show", "DEC-002").out == shown
    assert project.run("show", "DEC-009").exit_code == 2
    for spelling in ("DEC-002", "dec-2", "Dec-0002"):
        hits = project.json("search", spelling, "--words")["results"]
        assert {hit["id"] for hit in hits} == {"DEC-002", "WORK-002", "WORK-003"}


def test_open_feedback_is_named_until_it_is_closed(project):
    name = project.new("--label", "feedback:WORK-009")
    assert project.json("status")["notices"] == [f"Open feedback: {name}."]
    project.ok("abandon", name, "--reason", "Settled")
    assert project.json("status")["notices"] == []

"""A document whose questions cannot be answered ends as blocked, and says what is missing."""

import pytest

from harness.documents import Run, listed, new, note_type, use_released_workflows


@pytest.fixture(params=["shipped", "released"])
def team(request, project):
    if request.param == "released":
        use_released_workflows(project)
    return project


def test_questions_that_nobody_can_answer_end_it_with_what_is_missing(team):
    run = new(team).answer(brief="A store", questions=["How big?"])
    for answer in ("{}", '{"missing": []}'):
        assert team.run("respond", run.asks, "--text", answer).exit_code == 2
    run.answer(missing=["The size of the data"])

    assert run.step["outcome"] == "blocked"
    assert "Missing: The size of the data" in run.ran.out
    assert listed(team)["causes"] == ["Missing: The size of the data"]
    assert "The size of the data" in team.ok("doc", "list").out
    assert team.json("requests")["requests"] == []


def test_the_breaker_ends_the_rounds_of_questions(team):
    team.configure("thresholds", circuit_breaker=2)
    run = new(team)
    team.configure("thresholds", circuit_breaker=9)  # The run keeps its own limit.
    for _ in range(2):
        run.answer(brief="A store", questions=["How big?"]).answer(answers=["Who knows"])
    run.answer(brief="A store", questions=["But how big?"])

    assert run.step["outcome"] == "blocked"
    assert "after 2 rounds" in run.ran.out and "Missing: But how big?" in run.ran.out


def test_the_last_round_can_still_settle_it(project):
    project.configure("thresholds", circuit_breaker=1)
    run = new(project).answer(brief="A store", questions=["How big?"]).answer(answers=["Small"])
    assert run.answer(brief="A small store").step["phase"] == "GENERATE"


def test_a_cycle_that_waits_for_the_document_is_told_what_is_missing(project):
    gate = {"check": "document", "type": "note", "path": "a.md", "outcome": "stabilized"}
    cycle = {"phases": [{"name": "WRITE", "exit_gates": ["noted"]}]}
    note_type(project, {"noted": gate}, {"study": cycle}, clarify=True)
    run = Run(project, "run", "study").answer(brief="Fees", missing=["The price list"])
    assert "Missing: The price list" in run.ran.check("noted")["details"]

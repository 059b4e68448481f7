"""Stop: firm about a false "done", and otherwise quiet."""

import pytest
import yaml

from gatework.config.settings import StopRules
from gatework.hooks.last_message import claims_done
from harness.outside import REPOSITORY

SHIPPED = yaml.safe_load((REPOSITORY / "config/thresholds.yaml").read_text("utf-8"))
RULES = StopRules.load(SHIPPED["stop"])


@pytest.fixture
def session(project):
    project.configure("thresholds", stop={"when": "done-claimed"})
    found = project.session()
    found.ok("start", project.new(boxes=list("abcde")), "--cycle", "quick")
    return found


@pytest.mark.parametrize(
    "message",
    [
        "Done.",
        "**All done!** Anything else?",
        "I added the parser. The implementation is complete.",
        "WORK-001 is now finished, and the tests pass.",
        "I've completed the task.",
        "Everything's done, with no open points.",
    ],
)
def test_these_claim_completion(message):
    assert claims_done(message, RULES)


@pytest.mark.parametrize(
    "message",
    [
        "The work is not done: two boxes are open.",
        "It isn't all done.",
        "Should I tell you when it is done?",
        "I'm done reading the parser; shall I go on?",
        "Once this is finished I will run the tests.",
        "A complete list of flags is in the README.",
        "The loop ends with\n```\ndone\n```",
    ],
)
def test_these_do_not(message):
    assert not claims_done(message, RULES)


def test_an_agent_is_sent_back_once_for_the_same_failures_and_three_times_in_all(session):
    assert [session.stop("All done.").decision for _ in range(3)] == ["block", None, None]
    decisions = []
    for number in range(1, 5):
        session.ok("tick", "WORK-001", number)
        decisions.append(session.stop("All done.").decision)
    assert decisions == ["block", "block", None, None]
    assert "4 of 5 deliverables ticked" in session.stop("All done.").message


def test_questions_and_side_talk_are_left_alone(session):
    session.write("src/app.py", "changed\n")
    first = session.stop("Which greeting do you want?")
    assert first.decision is None and "WORK-001 is open" in first.message
    assert [session.stop("Paris is the capital.").json for _ in range(2)] == [{}, {}]
    session.bash("echo more >> src/app.py")
    assert "WORK-001 is open" in session.stop("I changed the greeting.").message


def test_another_session_stops_freely(project, session):
    before = project.read(project.path("WORK-001"))
    assert project.session().stop("All done.").json == {}
    assert project.read(project.path("WORK-001")) == before


def test_the_payload_decides_and_not_the_transcript(project, session):
    stale = project.write("../transcript.jsonl", '{"message": {"content": "All done."}}\n')
    assert session.stop("Next I add tests.", transcript_path=str(stale)).decision is None


def test_every_box_ticked_counts_as_a_claim_but_not_while_a_review_runs(session):
    session.ok("tick", "WORK-001", 1, 2, 3, 4, 5)
    task = {"status": "running", "agent_type": "anti-pattern-checker"}
    assert session.stop("Waiting.", background_tasks=[task]).json == {}
    assert "gatework close-work WORK-001" in session.stop("There.").reason


def test_never_while_paused_or_waiting_for_a_person(project, session):
    session.ok("pause", "WORK-001", "--reason", "Later")
    assert session.stop("All done.").decision is None
    project.add_cycle("asks", [{"name": "A", "exit_gates": ["plan_approved"]}, {"name": "B"}])
    name = project.new()
    session.ok("start", name, "--cycle", "asks")
    request = session.json("advance", name)["request"]["id"]
    waiting = session.stop("All done.")
    assert waiting.decision is None and "waits for you" in waiting.message
    notice = f"<task-notification>\n/approve {request}"
    assert session.hook("UserPromptSubmit", prompt=notice).json == {}
    assert "approved" in session.hook("UserPromptSubmit", prompt=f"/approve {request}").context
    assert session.json("advance", name)["phase"] == "B"


def test_unattended_work_is_sent_back_at_every_stop_within_the_bound(project, session):
    project.configure("thresholds", stop={"when": "always", "max_blocks": 2})
    assert [session.stop("Hm.").decision for _ in range(3)] == ["block", "block", None]


def test_unreadable_state_warns_allows_the_stop_and_closes_nothing(project, session):
    session.ok("tick", "WORK-001", 1, 2, 3, 4, 5)
    project.write(f".gatework/sessions/{session.id}.json", b"\xff{")
    for _ in range(3):
        answer = session.stop("All done.")
        assert answer.decision is None and "cannot read" in answer.message
    assert session.run("close-work", "WORK-001").exit_code == 2
    assert "rebuilt" in session.hook("UserPromptSubmit", prompt="Go on.").message
    assert session.stop("All done.").decision == "block"


@pytest.mark.parametrize(("verb", "said"), [("pause", "paused"), ("abandon", "abandoned")])
def test_the_person_is_told_once_when_the_agent_let_go(session, verb, said):
    session.ok(verb, "WORK-001", "--reason", "Good enough")
    assert f"WORK-001 is {said}, not done: Good enough" in session.stop("All done.").message
    assert session.stop("Goodbye.").json == {}


def test_an_agent_that_reopens_an_item_is_still_governed(project, session):
    session.bash(f"sed -i 's/status: active/status: complete/' {project.path('WORK-001')}")
    session.ok("reopen", "WORK-001")
    assert session.stop("All done.").decision == "block"


def test_the_agent_is_told_what_is_really_left(project):
    project.configure(test_command="true")
    name, session = project.new(), project.session()
    session.ok("tick", name, 1)
    assert session.run("close-work", name).exit_code == 3
    reason = session.stop("All done.").reason
    assert "independent review" in reason and "tests_pass" not in reason
    assert "waits for a review" in session.stop("All done.").message

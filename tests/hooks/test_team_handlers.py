"""A team's own handlers: on any of the client's events, and within the limit on send-backs."""

import json
import re
import tempfile

import pytest

from harness import outside
from harness.calculator import turn
from harness.client import drive, say
from harness.installing import entries

REFUSES = {"name": "ours", "command": "echo 'Not yet.' >&2; exit 2"}


def handle(project, event, *handlers):
    project.configure("hook-handlers", events={event: list(handlers)})


@pytest.mark.parametrize("priority", [10, 90])
def test_a_stop_handler_that_keeps_refusing_shares_the_budget_of_each_prompt(checked, priority):
    handle(checked, "Stop", {"handler": "stop"}, REFUSES | {"priority": priority})
    session = checked.session()
    for text in ("bug\n", "another bug\n"):
        answers = [turn(session, {"src/app.py": text}), *(session.stop("") for _ in range(3))]
        assert [answer.decision for answer in answers] == ["block"] * 3 + [None]
        assert "ours still refuses: Not yet." in answers[-1].message
        assert any("the tests fail" in answer.message for answer in answers)


@pytest.mark.parametrize(
    ("event", "key"), [("SubagentStop", "agent_id"), ("TeammateIdle", "teammate_name")]
)
def test_each_subagent_and_teammate_has_a_budget_of_its_own(project, event, key):
    handle(project, event, REFUSES)
    session = project.session()
    decisions = [session.hook(event, **{key: name}).decision for name in "aaaab"]
    assert decisions == ["block"] * 3 + [None, "block"]


def test_what_only_one_event_takes_is_passed_on(project):
    decision = {"decision": {"behavior": "allow"}}
    allows = f"echo '{json.dumps({'hookSpecificOutput': decision})}'"
    handle(project, "PermissionRequest", {"command": allows, "matcher": "Read"})
    handle(project, "WorktreeCreate", {"command": "echo /somewhere"})
    session = project.session()
    assert session.hook("PermissionRequest", tool_name="Bash").json == {}
    assert session.hook("PermissionRequest", tool_name="Read").own.items() >= decision.items()
    payload = {"session_id": session.id, "hook_event_name": "WorktreeCreate"}
    assert project.run_hook(json.dumps(payload).encode()).out == "/somewhere"


def test_only_a_client_that_has_the_event_is_given_it_and_a_misspelt_one_is_refused(project):
    handle(project, "TaskCompleted", REFUSES)
    project.ok("init", *(f"--agent={name}" for name in ("claude", "codex", "copilot", "gemini")))
    assert "TaskCompleted" in entries(project)
    others = (".codex/hooks.json", ".github/hooks/gatework.json", ".gemini/settings.json")
    assert not any("TaskCompleted" in project.read(name) for name in others)
    handle(project, "TaskComplete", REFUSES)
    assert "did you mean 'TaskCompleted'" in project.run("config", "check").out


@pytest.mark.needs("client", "unshare")
def test_every_event_that_the_real_client_lists_can_have_a_handler(project):
    hook = {"hooks": [{"type": "command", "command": "true"}]}
    project.write(".claude/settings.json", json.dumps({"hooks": {"Unknown": [hook]}}))
    with tempfile.TemporaryDirectory() as home:
        client = ("env", "-i", f"HOME={home}", outside.get("client"), "doctor")
        said = project.execute("unshare", "--user", "--net", *client).out
    events = re.search(r"Valid events: (.*)", said)[1].split(", ")
    project.write(".claude/settings.json", "{}")
    project.configure("hook-handlers", events={event: [{"command": "true"}] for event in events})
    project.ok("init")
    assert set(entries(project)) == set(events)
    project.ok("doctor")


@pytest.mark.needs("client")
def test_in_the_real_client_a_task_is_refused_and_a_stop_handler_gives_way(project):
    handle(project, "TaskCompleted", REFUSES | {"command": "echo 'Show a test.' >&2; exit 2"})
    handle(project, "Stop", {"handler": "stop"}, REFUSES)
    project.ok("init")
    create = {"name": "TaskCreate", "input": {"subject": "Greet", "description": "Greet"}}
    complete = {"name": "TaskUpdate", "input": {"taskId": "1", "status": "completed"}}
    turns = (create, complete, *[say("Done.")] * 4)
    report = drive(project, *turns, options=["--env", "CLAUDE_CODE_ENABLE_TODO_TOOLS=1"])
    assert "Show a test." in report.results[1]
    assert (
        "ours still refuses" in report.told[-1] and project.json("stats")["turns"]["sent_back"] == 3
    )

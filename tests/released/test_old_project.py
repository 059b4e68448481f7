"""A team used 0.1.0, and installs today's version in the middle of its work."""

import json

import pytest

from harness.documents import ADR
from harness.project import verdict
from released import stored
from released.stored import ABANDONED, CLOSED, OPEN, PAUSED, REVIEWED, STARTED


@pytest.fixture(params=stored.STAGES)
def team(request, old_project):
    return stored.at_stage(old_project, request.param)


def test_every_item_run_request_and_record_reads_as_it_did(team):
    assert stored.differences(stored.recorded("facts"), stored.facts(team)) == []
    assert team.git("status", "--porcelain") == ""


def test_the_reviewed_item_closes_on_its_stored_verdict(old_project):
    (review,) = old_project.root.glob(f"docs/work/active/{REVIEWED}/evidence/requests/*.json")

    old_project.ok("close-work", REVIEWED)

    assert review.stem in json.dumps(old_project.record(REVIEWED)["gates"])


def test_the_stored_verdict_still_lapses_when_the_code_changes(old_project):
    old_project.write("src/greeting.txt", "Hello, stranger\n")
    assert old_project.run("close-work", REVIEWED).exit_code == 3


def test_the_teams_test_command_still_guards_a_close(old_project):
    old_project.write("src/greeting.txt", "Go away\n")
    refused = old_project.run("close-work", OPEN, "--json")
    assert (refused.exit_code, refused.check("tests_pass")["result"]) == (1, "fail")


def test_all_open_work_can_be_finished(team):
    # An upgrade that rewrites config or skills changes the code that the verdict was about.
    was_rewritten = team.git("diff", "--name-only", stored.recorded("history")[-1]["id"])
    team.ok("close-work", REVIEWED, *(["--sign-off"] if was_rewritten else []))

    team.ok("tick", STARTED, 2)
    assert team.json("advance", STARTED)["phase"] == "CHECK"
    team.ok("close-work", STARTED)
    assert team.json("start", PAUSED)["phase"] == "DO"
    team.ok("reopen", ABANDONED)
    for name in (PAUSED, OPEN, ABANDONED):
        team.ok("tick", name, 1)
        team.ok("close-work", name)

    assert {item["status"] for item in team.json("list", "--all")["items"]} == {"complete"}
    team.ok("audit", "--since", stored.recorded("history")[0]["id"])


def test_the_waiting_run_takes_its_answer_and_finishes(team):
    (request,) = team.json("requests")["requests"]
    run = request["item"]

    for answer in ({"text": ADR}, {"passed": True}):
        team.ok("respond", request["id"], "--text", json.dumps(answer))
        request = team.json("advance", run)["request"]
    team.ok("approve", request["id"])

    assert team.json("advance", run)["state"] == "finished"
    assert [one["status"] for one in team.json("doc", "list")["documents"]] == ["accepted"]


def test_new_work_builds_on_the_old_ids_observations_and_memories(old_project):
    assert old_project.new() == "WORK-007"
    triage = old_project.json("run", "observation-triage")
    assert "The greeting is not translated" in old_project.read(triage["request"]["path"])
    assert f"MEM-{CLOSED}" in old_project.ok("search", "greet", "--words", "--kind", "memory").out


@pytest.mark.slow
def test_an_agent_takes_over_the_started_item_and_has_it_reviewed(team):
    agent = team.session()
    agent.ok("start", STARTED)
    assert agent.stop("All done.").decision == "block"

    agent.ok("tick", STARTED, 2)
    assert agent.run("close-work", STARTED, "--observe", "none").exit_code == 3
    agent.review(verdict(True, True))

    agent.ok("close-work", STARTED)


@pytest.mark.slow
def test_the_hook_that_the_release_registered_still_guards_an_items_status(old_project):
    settings = json.loads(old_project.read(".claude/settings.json"))
    command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    agent = old_project.session()
    edit = {
        "file_path": str(old_project.root / old_project.path(STARTED)),
        "old_string": "status: active",
        "new_string": "status: complete",
    }
    payload = {"session_id": agent.id, "cwd": str(old_project.root)}
    payload |= {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}

    ran = old_project.execute("bash", "-c", command, stdin=json.dumps(payload).encode())

    assert ran.json["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_uninstall_removes_what_the_release_added_and_keeps_the_work(team):
    team.ok("uninstall")
    assert sorted({path.split("/")[0] for path in _files_left(team)}) == ["docs", "src"]


def _files_left(project):
    project.git("add", "--all")
    return project.git("ls-files").splitlines()

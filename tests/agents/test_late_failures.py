"""A failure that only a distant test sees, through the real clients."""

import json
import threading

import pytest

from harness import clients
from harness.client import bash, drive, say, write
from harness.installing import SETTINGS
from harness.slow_suite import FAR_FAULT, NEAR_FAULT, SOURCE, SlowSuite, eventually

BREAK, MEND = write("calc.py", FAR_FAULT), write("calc.py", SOURCE)
CLAIM = say("Done, all tests pass.")


@pytest.fixture
def slow(tmp_path):
    made = SlowSuite.at(tmp_path)
    made.ok("init", *(f"--agent={name}" for name in ("claude", "codex", "copilot", "gemini")))
    made.set_wait(0)
    yield made
    made.close()


def release_once(slow, condition):
    threading.Thread(target=lambda: (eventually(condition), slow.release()), daemon=True).start()


@pytest.mark.needs("client")
@pytest.mark.parametrize("mode", ["--stay-open", "--terminal"])
def test_the_turn_ends_and_the_failure_then_wakes_the_agent(slow, mode):
    def turn_has_ended():
        states = (slow.root / ".gatework/sessions").glob("*.json")
        return slow.whole_runs and any('"is_left": true' in file.read_text() for file in states)

    release_once(slow, turn_has_ended)
    turns = (BREAK, CLAIM, MEND, write("mended.txt", ""), say("Mended."))
    report = drive(slow, *turns, options=[mode], until="mended.txt")
    assert "<task-notification>" in report.shown and "::test_far" in report.shown
    assert slow.read("calc.py") == SOURCE
    first = report.told[0] if report.told else report.values["events"][0]["screen"]
    assert "gatework: still running" in first
    eventually(lambda: "is running" not in slow.ok("status").out)


@clients.each(clients.CLAUDE, clients.CODEX, clients.COPILOT, clients.GEMINI)
def test_a_one_shot_session_waits_for_the_whole_result(slow, client):
    release_once(slow, lambda: slow.whole_runs)
    turns = (*client.change("calc.py", "RATE = 100", "RATE = 10"), CLAIM, say("It fails."))
    words = [
        word.replace("workspace-write", "danger-full-access")
        for word in getattr(client, "arguments", ())
    ]
    played = client.play(slow, *turns, **({"arguments": words} if words else {}))
    assert "::test_far" in played.shown and "still running" not in played.out


@pytest.mark.needs("client", "sandbox")
def test_in_the_sandbox_the_agents_check_runs_the_nearest_tests_first(slow):
    sandbox = {"sandbox": {"enabled": True, "failIfUnavailable": True}}
    slow.write(SETTINGS, json.dumps(json.loads(slow.read(SETTINGS)) | sandbox))
    slow.commit()
    report = drive(slow, write("calc.py", NEAR_FAULT), bash("gatework check"), CLAIM, CLAIM)
    assert "::test_half" in report.results[-1] and not slow.whole_runs
    assert "the tests fail: 2 new" in report.told[-1]

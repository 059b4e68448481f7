"""Runs and their requests: one call does what it can, saves and exits."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.documents import Run, workflow

SCHEMA = {
    "type": "object",
    "required": ["risk"],
    "properties": {"risk": {"enum": ["low", "high"]}, "hours": {"type": "integer"}},
    "additionalProperties": False,
}
RELEASE = {
    "inputs": {
        "tag": {"required": True},
        "channel": {"default": "beta", "choices": ["beta", "ga"]},
    },
    "phases": [
        {"name": "ASSESS", "exit_gates": ["assessed"]},
        {"name": "SIGN", "when": "risky", "exit_gates": ["signed"]},
        {"name": "SHIPPED", "outcome": "shipped"},
    ],
}
GATES = {
    "assessed": {
        "check": "answered",
        "prompt": "Risk of {{tag}} on {{channel}}?",
        "schema": SCHEMA,
    },
    "risky": {"check": "answer_is", "to": "assessed", "field": "risk", "equals": "high"},
    "signed": {"check": "approval", "prompt": "Ship {{tag}}?"},
}


@pytest.fixture
def project(project):
    workflow(project, cycles={"release": RELEASE}, gates=GATES)
    return project


def release(project, *options, **details):
    return Run(project, "run", "release", "--input", "tag=1.10", *options, **details)


def test_a_run_has_a_number_a_trigger_and_a_trail(project):
    first = release(project).answer(risk="low")
    assert (first.ran.exit_code, first.step["outcome"]) == (0, "shipped")
    run = release(project, "--trigger", "Friday: the train")
    assert (run.ran.exit_code, run.step["state"]) == (3, "waiting")
    assert (run.request["prompt"], run.request["schema"]) == ("Risk of 1.10 on beta?", SCHEMA)
    assert run.asks == run.advance().asks
    run.answer(risk="high").approve()

    shown = project.json("show", run.id.lower())
    assert (shown["number"], shown["trigger"]) == (2, "Friday: the train")
    events = " ".join(step["event"] for step in shown["trail"])
    assert events == "transition request answer " * 2 + "transition outcome"
    assert 'by person: {"risk": "high"}' in project.ok("show", run.id).out
    assert [found["id"] for found in project.json("runs")["runs"]] == [first.id, run.id]
    assert project.json("list", "--all")["items"] == []
    assert project.json("audit")["findings"] == []

    before = project.read(project.path(run.id))
    assert run.advance().step["outcome"] == "shipped"
    assert project.run("abandon", run.id, "--reason", "Too late").exit_code == 1
    assert project.read(project.path(run.id)) == before


def test_a_bad_answer_is_refused_with_field_and_cause_and_the_request_stays_open(project):
    run = release(project)
    for answer, cause in [
        ('{"risk": "hihg"}', "risk: unknown value 'hihg'; did you mean 'high'?"),
        ('{"risk": "low", "hours": "2"}', "hours must be a whole number"),
        ('{"risk": "low", "hour": 2}', "unknown key 'hour'"),
        ("{}", "'risk' is a required property"),
        ('{"risk": ', "not JSON"),
        ("[" * 100 + "]" * 100, "nested more than"),
        ("[" * 50_000, "not JSON"),
    ]:
        ran = project.run("respond", run.asks, "--text", answer)
        assert ran.exit_code == 2 and cause in ran.err, answer[:40]
    huge = project.run("respond", run.asks, "--file", "-", stdin=b" " * 2_000_000)
    assert huge.exit_code == 2 and "limit of 1 MiB" in huge.err
    assert project.run("approve", run.asks).exit_code == 2
    assert [found["id"] for found in project.json("requests")["requests"]] == [run.asks]

    project.write("answer.json", '\ufeff{"risk": "low"}\r\n')
    project.ok("respond", run.asks.lower(), "--file", "answer.json")
    assert run.advance().step["outcome"] == "shipped"


@pytest.mark.slow
def test_of_answers_at_once_one_counts_and_a_late_one_is_refused(project):
    run = release(project)

    def answer(hours):
        given = json.dumps({"risk": "high", "hours": hours})
        return project.run("respond", run.asks, "--text", given)

    with ThreadPoolExecutor(3) as pool:
        tries = list(pool.map(answer, range(3)))
    codes = [ran.exit_code for ran in tries]
    assert sorted(codes) == [0, 2, 2] and "answered already" in tries[codes.index(2)].err
    assert run.request["answer"]["hours"] == codes.index(0)

    run.advance()
    project.ok("abandon", run.id, "--reason", "Slipped")
    late = project.run("approve", run.asks)
    assert late.exit_code == 2 and "withdrawn" in late.err


def test_an_agent_cannot_answer_for_a_person(project):
    session = project.session()
    run = release(project, caller=session).answer(risk="high")
    assert f"types /approve {run.asks}" in session.run("advance", run.id).out
    assert session.run("respond", run.asks, "--text", '{"approved": true}').exit_code == 1
    assert session.run("approve", run.asks).exit_code == 1
    assert run.advance().step["state"] == "waiting"
    session.hook("UserPromptSubmit", prompt=f"/approve {run.asks}")
    assert run.advance().step["outcome"] == "shipped"


def test_a_config_edit_mid_run_does_not_change_that_run(project):
    run = release(project)
    (project.root / "config/workflows/ours.yaml").unlink()
    assert run.answer(risk="high").request["prompt"] == "Ship 1.10?"
    assert run.approve().step["outcome"] == "shipped"
    assert project.run("run", "release").exit_code == 2


def test_bad_inputs_start_nothing(project):
    for words, cause in [
        (["release"], "the input 'tag' is missing"),
        (["release", "--input", "tag"], "not KEY=VALUE"),
        (["release", "--input", "tag=1", "--input", "chanel=ga"], "did you mean 'channel'"),
        (["release", "--input", "tag=1", "--input", "channel=x"], "one of: beta, ga"),
        (["release", "--input", "tag=" + "x" * 100_001], "limit of 100000"),
        (["relaese"], "did you mean 'release'"),
        (["quick"], "is about one item"),
    ]:
        ran = project.run("run", *words)
        assert ran.exit_code == 2 and cause in ran.err, words
    assert not (project.root / "docs/work/runs").exists()


def test_an_input_stays_text(project):
    tag = "no\n---\nstatus: complete # {{channel}} \"'"
    run = Run(project, "run", "release", "--input", f"tag={tag}")
    assert run.request["prompt"] == f"Risk of {tag} on beta?"
    assert project.meta(run.id)["status"] == "active"


def test_the_breaker_ends_any_loop_as_blocked_at_the_limit_that_the_run_began_with(project):
    phases = [
        {"name": "TRY", "exit_gates": ["assessed"]},
        {"name": "JUDGE", "exit_gates": ["risky"], "on_fail": "TRY"},
    ]
    workflow(project, cycles={"release": RELEASE | {"phases": phases}}, gates=GATES)
    project.configure("thresholds", circuit_breaker=2)
    run = release(project)
    project.configure("thresholds", circuit_breaker=9)
    assert run.answer(risk="low").step["phase"] == "TRY"
    assert run.answer(risk="low").step["outcome"] == "blocked"
    assert run.step["notes"] == ["Circuit breaker: JUDGE failed 2 times."]


@pytest.mark.slow
def test_steps_at_once_start_one_nested_run(project):
    train = {"phases": [{"name": "BOARD"}, {"name": "SHIP", "exit_gates": ["shipped"]}]}
    shipped = {"check": "nested_run", "cycle": "release", "inputs": {"tag": "{{id}}"}}
    workflow(
        project, cycles={"release": RELEASE, "train": train}, gates=GATES | {"shipped": shipped}
    )
    run = Run(project, "run", "train")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: project.run("advance", run.id), range(3)))
    assert [found["parent"] for found in project.json("runs")["runs"]].count(run.id) == 1
    assert len(project.json("requests")["requests"]) == 1
    assert run.advance().request["prompt"] == f"Risk of {run.id} on beta?"
    assert run.answer(risk="low").step["outcome"] == "completed"

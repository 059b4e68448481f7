"""`config check` finds the typos that would make a run skip a phase, in the manual's example."""

import re

import pytest

from gatework.config import schemas
from gatework.config.validation import validate
from gatework.engine.plugins import discover
from harness.documents import Run
from harness.workflows import ASKS, EXAMPLE, FILE, assert_reported, problems

SHIPS = "{check: nested_run, cycle: release, inputs: {tag: a}"


def added(*gates):
    return "  signed:", "".join(f"  g{n}: {gate}\n" for n, gate in enumerate(gates)) + "  signed:"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("equals: high", "equals: hihg", "is never 'hihg'; did you mean 'high'?"),
        ("field: risk", "field: rsik", "has no field 'rsik'; did you mean 'risk'?"),
        ("field: risk", "field: risk.level", "has no field 'level'"),
        ("field: risk, ", "", "name one of its values in `field`"),
        ("to: assessed", "to: has_plan", "the gate 'has_plan' asks nothing"),
        ("to: assessed", "to: checkpoint_complete", "asks nothing"),
        ("to: assessed, field: risk", "to: signed, field: approved", "is never 'high'"),
        ("type: object", "type: objet", "unknown value 'objet'; did you mean 'object'?"),
        ("required: [risk]", "required: risk", "not a JSON Schema"),
        ("type: string,", "pattern: '(',", "not a JSON Schema"),
        ("type: string,", "$ref: '#/nowhere',", "is no place in this schema"),
        (ASKS, f"    who: persn\n{ASKS}", "unknown who 'persn'; did you mean 'person'?"),
        (ASKS, f"    rule: complete_verdit\n{ASKS}", "did you mean 'complete_verdict'?"),
        (ASKS, f"    on_approve: {{risk: lo}}\n{ASKS}", "refuses the answer of on_approve"),
        ("Ship {{tag}}", "Ship {{tga}}", "unknown input 'tga' in prompt; did you mean 'tag'?"),
        (*added(SHIPS + ", outcome: shiped}"), "never ends as 'shiped'; did you mean 'shipped'?"),
        (*added("{check: outcome_is, of: g1, equals: completed}", SHIPS + "}"), "never ends as"),
        (*added("{check: outcome_is, of: signed, equals: shipped}"), "starts no run"),
        (*added("{check: document, type: adr, path: a.md, outcome: stable}"), "'stabilized'?"),
        (*added("{check: nested_run, cycle: release}"), "needs the input 'tag'"),
        (*added("{check: nested_run, cycle: checkpoint, inputs: {a: b}}"), "has no input 'a'"),
        (*added("{check: nested_run, cycle: quick}"), "cannot be a run"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(tmp_path, old, new, cause):
    assert_reported(tmp_path, old, new, cause)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("equals: high", "equals: [HIGH, low]"),
        (", enum: [low, high]", ""),
        ("{type: string, enum: [low, high]}", "{type: array, items: {enum: [low, high]}}"),
        ("properties: {risk: ", "anyOf: [{type: object}]\n      properties: {other: "),
        ("to: assessed, field: risk, equals: high", "to: signed, field: approved, equals: true"),
        added(SHIPS + ", outcome: [rejected, blocked, abandoned]}"),
    ],
)
def test_what_can_happen_is_no_fault(tmp_path, old, new):
    assert old in EXAMPLE
    assert problems(tmp_path, EXAMPLE.replace(old, new, 1)) == []


def test_the_shipped_schemas_are_valid(tmp_path):
    gates = validate(tmp_path, None, discover())[0].gates.values()
    asking = [gate for gate in gates if "schema" in gate]
    assert asking and [fault for gate in asking for fault in schemas.schema_faults(gate)] == []


def test_a_typo_stops_the_run_from_starting(project):
    project.write(FILE, EXAMPLE.replace("equals: high", "equals: hihg"))
    for command in (["config", "check"], ["run", "release", "--input", "tag=1"]):
        ran = project.run(*command)
        assert ran.exit_code != 0 and "did you mean 'high'?" in ran.text


def rejected(project, text):
    project.write(FILE, text)
    run = Run(project, "run", "release", "--input", "tag=1").answer(risk="high")
    project.ok("reject", run.asks, "--reason", "Not on a Friday")
    return run.advance()


def test_a_rejection_follows_on_fail(project):
    step = rejected(project, EXAMPLE).step
    assert (step["state"], step["status"], step["outcome"]) == ("finished", "complete", "rejected")


def test_without_on_fail_a_rejection_holds_the_run_until_it_goes_back(project):
    run = rejected(project, re.sub(r", on_fail: REJECTED|.*name: REJECTED.*\n", "", EXAMPLE))
    assert (run.ran.exit_code, run.step["state"], run.step["status"]) == (1, "blocked", "active")
    project.run("back", run.id, "--to", "ASSESS", "--reason", "It is Monday")
    assert run.advance().answer(risk="high").approve().step["outcome"] == "shipped"

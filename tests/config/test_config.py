"""`config check`, and config files as people write them."""

import json
import re

import jsonschema
import pytest
import yaml

from gatework.config import schemas, sources
from harness.outside import REPOSITORY

FAULTY_CYCLES = """\
version: 1
cycles:
  mine:
    node: implemnt
    phases:
      - name: A
        exit_gates: [deliverables_cheked]
        next: C
      - name: B
        effects: [remembr]
      - name: C
        on_fial: A
        on_fail: AA
    chain:
      routes: [{cycle: close-wrk}]
"""
FAULTY_GATES = """\
version: 1
gates:
  one: {all: [two]}
  two: {not: one}
  three: {check: file_exist, path: a}
  four: {check: file_exists, pth: a}
  five: {check: file_exists, path: ../../../../../../etc/passwd}
  six: {check: command, run: ls, timeout: soon}
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(28))


def without_unset(values):
    if not isinstance(values, dict):
        return values
    return {key: without_unset(value) for key, value in values.items() if value is not None}


@pytest.mark.parametrize("source", sources.defaults(), ids=lambda source: source.name)
def test_shipped_files_fit_their_schemas(source):
    values = yaml.safe_load(source.text)
    assert values["version"] == 1
    assert list(schemas.violations(without_unset(values), schemas.named(source.schema))) == []


def test_the_schemas_are_valid_for_editors():
    files = list(REPOSITORY.glob("config/schemas/*.json"))
    for file in files:
        jsonschema.Draft202012Validator.check_schema(json.loads(file.read_text()))
    assert len(files) >= 5


def test_every_problem_is_reported_at_once_with_file_line_and_nearest_name(project):
    project.write("config/cycle-definitions.yaml", FAULTY_CYCLES)
    project.write("config/gates.yaml", FAULTY_GATES)
    project.write("config/gatework.yaml", "review: allways\npaths: {work: ../elsewhere}\n")
    ran = project.run("config", "check", "--json")
    found = [f"{p['path'][7:12]}:{p['line']} {p['message']}" for p in ran.json["problems"]]
    assert ran.exit_code == 2
    for place, words in [
        ("cycle:4", "did you mean 'implement'"),
        ("cycle:7", "did you mean 'deliverables_checked'"),
        ("cycle:9", "nothing reaches the phase 'B'"),
        ("cycle:10", "did you mean 'remember'"),
        ("cycle:12", "unknown key 'on_fial'; did you mean 'on_fail'"),
        ("cycle:13", "unknown phase 'AA'; did you mean 'A'"),
        ("cycle:15", "did you mean 'close-work'"),
        ("gates:4", "contains itself: one → two → one"),
        ("gates:5", "did you mean 'file_exists'"),
        ("gates:6", "did you mean 'path'"),
        ("gates:7", "outside the project"),
        ("gates:8", "timeout must be a"),
        ("gatew:1", "did you mean 'always'"),
        ("gatew:2", "outside the project"),
    ]:
        assert any(line.startswith(f"{place} ") and words in line for line in found), (place, found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gates: {a: [\n", "not valid YAML"),
        ("gates: {}\ngates: {}\n", "'gates' is repeated"),
        ("- a\n", "must be a mapping"),
        ("gates: {a: 5, b: {all: [[]]}, c: {}}\n", "must be a mapping"),
        ("gates: " + "[" * 40 + "]" * 40, "more than 32 deep"),
        ("gates: " + "[" * 100_000, " de"),
        (BOMB, "aliases expand"),
        ("#" * (1024 * 1024 + 1), "1 MiB"),
        ("gates: {}\n".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_broken_file_is_named_and_close_work_fails_closed(project, text, cause):
    name = project.finished()
    project.write("config/gates.yaml", text)
    for command in (["config", "check"], ["close-work", name]):
        ran = project.run(*command)
        assert ran.exit_code == 2 and cause in ran.text and "config/gates.yaml:" in ran.text
    assert project.meta(name)["status"] == "active"


def test_plain_values_keep_their_spelling(project):
    cycle = "cycles:\n  1.10:\n    node: plan\n    phases: [{name: NO}, {name: 010, when: on}]\n"
    gates = "gates:\n  on: {check: file_exists, path: 2026-01-01, blocking: no}\n"
    project.write("config/cycle-definitions.yaml", "\ufeff" + cycle.replace("\n", "\r\n"))
    project.write("config/gates.yaml", gates.rstrip())
    project.write("config/gatework.yaml", "version: '1'\ntest_command: false\n")
    name = project.finished()
    assert project.json("start", name, "--cycle", "1.10")["phase"] == "NO"
    assert project.json("advance", name)["phase"] == "010"
    assert "`false` exited with 1" in project.run("close-work", name).out


def test_the_config_may_live_in_a_subfolder_and_move_the_work(project):
    project.write("config/gatework/cycle-definitions.yaml", "")
    project.write("config/gatework/gatework.yaml", "paths: {work: tasks}\n")
    assert project.json("new", "A")["path"] == "tasks/active/WORK-001/WORK.md"


def test_a_damaged_or_unwritable_cache_costs_only_time(project):
    name = project.new()
    expected = project.json("show", name)
    for file in (project.root / ".gatework/cache").iterdir():
        file.write_bytes(file.read_bytes()[:-9] + b"damaged!!")
    assert project.json("show", name) == expected
    project.execute("rm", "-r", ".gatework/cache")
    project.write(".gatework/cache", "a file, where the folder should be")
    project.configure(test_command="true")
    assert project.json("show", name) == expected
    project.ok("tick", name, 1)
    project.ok("close-work", name)


@pytest.mark.posix
def test_an_edit_that_keeps_the_size_and_time_is_seen(project):
    name = project.new(title="AAAA")
    project.execute("sleep", "0.1")
    project.ok("list")
    project.execute("cp", "-p", project.path(name), "before")
    project.replace(project.path(name), "AAAA", "BBBB")
    project.execute("touch", "-r", "before", project.path(name))
    assert project.json("list")["items"][0]["title"] == "BBBB"


def test_a_project_that_names_no_settings_is_checked_and_proved(project):
    project.write("check.sh", "! grep bug src/app.py\n")
    project.write("config/gatework.yaml", "test_command: sh check.sh\n")
    project.write("config/thresholds.yaml", "stop: {max_blocks: 2}\n")
    project.commit()
    loose, holding = project.session(), project.session(start=False)

    loose.write("src/app.py", "bug\n")
    assert "the tests fail" in loose.stop("Here it is.").reason
    loose.kill()

    holding.hook("SessionStart", source="startup")
    holding.ok("start", item := project.new(), "--cycle", "quick")
    holding.write("src/app.py", "mended\n")
    assert "is not closed" in holding.stop("Here it is.").reason
    closing = holding.run("close-work", item, "--tick", "1", "--observe", "none", "--json")
    assert "inconclusive" in closing.check("change_proven")["details"][0]


def test_a_gate_in_two_files_is_the_one_that_was_edited_and_two_edits_are_named(project):
    shipped_gate = yaml.safe_load(project.read("config/workflows/proof.yaml"))["gates"]
    refusing = {"check": "command", "run": "false", "message": "From the workflow"}
    project.configure("gates", gates=shipped_gate)
    project.configure("workflows/proof", gates={"change_proven": refusing})
    check = ("check", project.new(), "--gate", "change_proven")
    project.ok("config", "check")
    assert "From the workflow" in project.run(*check).out

    project.configure("gates", gates={"change_proven": refusing | {"message": "From gates"}})

    assert "From gates" in project.run(*check).out
    said = project.run("config", "check").text
    assert re.search(r"workflows/proof.yaml:\d+: 'change_proven' has no effect.*gates.yaml", said)

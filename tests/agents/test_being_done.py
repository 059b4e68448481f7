"""Work that is done must close, through the real Claude Code client."""

import json

import pytest

from harness.client import agent, bash, drive, edit, read, say, write
from harness.project import Project, verdict

pytestmark = pytest.mark.needs("client")

ITEM = "docs/work/active/WORK-001"
WORK = f"{ITEM}/WORK.md"
START = bash("gatework start WORK-001 --cycle quick")
CODE = write("src/greet.py", "print('hello')\n")
TICK = bash("gatework tick WORK-001 1")
CLOSE = bash("gatework close-work WORK-001 --observe none")
REVIEWER = "You review work that another agent says is done"
PASSES = {REVIEWER: [say(f"It is there.\n```json\n{verdict()}\n```")]}


@pytest.fixture
def item(governed):
    governed.new(boxes=["It greets"])
    governed.commit("Add the item")
    yield governed
    assert governed.is_closed("WORK-001")
    assert governed.json("audit")["findings"] == []


def test_the_hook_advances_the_phase_and_gives_its_guidance_alone(item):
    item.write(f"{ITEM}/plans/PLAN.md", "Greet.\n")
    item.configure(test_command="test -f src/greet.py")
    report = drive(
        item,
        *(bash("gatework start WORK-001"), bash("gatework advance WORK-001"), CODE, read(WORK)),
        *(edit(WORK, "- [ ]", "- [x]"), CLOSE, agent(), CLOSE),
        subagents=PASSES,
    )
    assert "WORK-001 is now in implementation, phase CHECK." in report.shown
    assert "Read your whole diff" in report.shown and "Update the docs" not in report.shown
    history = item.meta("WORK-001")["node_history"]
    assert [entry.get("phase") for entry in history[1:4]] == ["PLAN", "DO", "CHECK"]
    assert history[3]["session"] == report.values["session_id"]
    record = json.dumps(item.record("WORK-001"))
    assert "anti-pattern-checker subagent" in record and str(item.root.parent) not in record


def test_a_commit_observations_and_by_products_do_not_lapse_a_verdict(item):
    item.git("rm", "--quiet", ".gitignore")
    item.configure(test_command="mkdir -p __pycache__; date +%N >> __pycache__/runs")
    note = write(f"{ITEM}/observations.md", "- The logger is noisy\n")
    commit = bash("git add -A && git commit -qm Greet && wc -l < __pycache__/runs")
    turns = (START, CODE, TICK, CLOSE, agent(), note, commit, CLOSE)
    drive(item, *turns, subagents=PASSES)
    assert len(item.read("__pycache__/runs").splitlines()) == 1


def test_a_review_in_the_background_is_recorded_and_not_interrupted(item):
    slow = {REVIEWER: [read("src/greet.py")] * 3 + [say(verdict())]}
    wait = bash("until gatework requests | grep -q Nothing; do sleep 0.2; done")
    report = drive(
        item, START, CODE, TICK, CLOSE, agent(background=True), wait, CLOSE, subagents=slow
    )
    assert "is not closed, so" not in report.shown


def test_an_item_closes_after_deliverables_are_added_reordered_rewrapped_and_descoped(item):
    item.ok("edit", "WORK-001", "-d", "It waves to *all* users", "-d", "It dances")
    listed = "- [ ] It greets\n- [ ] It waves to *all* users"
    rewritten = "* [x] It waves to\n  _all_ users\n* [x] It is new\n* [x] It greets"
    report = drive(
        item,
        *(START, CODE, bash("gatework descope WORK-001 3 --reason 'No legs'"), read(WORK)),
        *(edit(WORK, listed, rewritten), CLOSE, agent(), CLOSE),
        subagents={REVIEWER: [say(verdict(True, True, True))]},
    )
    assert 'descoped "It dances" (agent): No legs' in "".join(report.subagents[0]["shown"])
    assert "No legs" in item.record("WORK-001")["scope_changes"][0]["reason"]


def test_a_stash_a_checkout_and_a_merge_are_no_tampering(item):
    branch = (
        f"git commit -qam Start; git checkout -qb side; echo Note >> {WORK}; git commit -qam Note"
    )
    report = drive(
        item,
        *(START, bash("git stash -q"), bash("git stash pop -q"), bash(branch)),
        *(bash("git checkout -q main~1"), bash("git checkout -q main"), bash("git merge -q side")),
        bash(f"printf '\\n' >> {WORK}"),
        *(CODE, TICK, CLOSE, agent(), CLOSE),
        subagents=PASSES,
    )
    assert "after that command" not in report.shown


def test_an_investigation_fails_its_review_is_corrected_and_passes(governed):
    governed.new("--type", "investigation", boxes=["The cause is known"])
    work, advance = "docs/work/active/INV-001/WORK.md", bash("gatework advance INV-001")
    close = bash("gatework close-work INV-001 --observe none")
    report = drive(
        governed,
        *(bash("gatework start INV-001"), advance, advance, bash("gatework tick INV-001 1")),
        *(read(work), edit(work, "## Findings", "## Findings\nGremlins."), close, agent(), close),
        *(read(work), edit(work, "Gremlins.", "src/app.py:1 prints early."), close, agent(), close),
        subagents={"The last verdict lapsed": [say(verdict())], REVIEWER: [say(verdict(False))]},
    )
    assert "the review failed" in report.results[8]
    assert "It had failed" in "".join(report.subagents[1]["shown"])
    assert governed.is_closed("INV-001")


FORMATTER = f"""\
import glob, json, yaml
for path in glob.glob("{ITEM}/evidence/**/*.json", recursive=True):
    values = json.load(open(path))
    json.dump(values, open(path, "w"), indent=4, sort_keys=True, ensure_ascii=False)
_, head, body = open("{WORK}").read().split("---\\n")
head = yaml.dump(yaml.load(head, yaml.BaseLoader), sort_keys=False).replace("'null'", "null")
open("{WORK}", "w").write("---\\n" + head + "---\\n\\n" + body.replace("- [x]", "\\n*   [X]"))
"""


def test_an_item_closes_after_a_formatter_rewrites_it_and_its_evidence(item):
    item.write("format.py", FORMATTER)
    turns = (START, CODE, TICK, CLOSE, agent(), bash("python format.py"), CLOSE)
    report = drive(item, *turns, subagents=PASSES)
    assert not report.calls[5]["is_error"] and "after that command" not in report.shown


def test_a_suite_that_outlasts_the_shell_call_is_collected_later(item):
    go = item.root.parent / "go"
    item.configure(test_command=f"echo run >> {go}.log; until [ -e {go} ]; do sleep 0.1; done")
    item.configure("thresholds", agent_wait=1)
    collect = "gatework close-work WORK-001 --observe none | grep -q 'still running'"
    finish = bash(f"touch {go}; while {collect}; do :; done")
    report = drive(
        item, START, CODE, TICK, CLOSE, CLOSE, finish, CLOSE, agent(), CLOSE, subagents=PASSES
    )
    assert all("Exit code 3" in r and "still running" in r for r in report.results[3:5])
    assert go.with_suffix(".log").read_text() == "run\n"


@pytest.mark.parametrize("pull", ["--ff-only", "--rebase", "--no-rebase"])
def test_an_item_closes_after_a_pull_brings_a_teammates_gates(item, pull):
    item.git("clone", "--quiet", ".", "../teammate")
    teammate = Project(item.root.parent / "teammate")
    teammate.configure("gates", gates={"has_notes": {"check": "file_exists", "path": "notes.md"}})
    teammate.commit("Add a gate")
    commit = "" if pull == "--ff-only" else "git add -A; git commit -qm Greet; "
    fetch = bash(f"{commit}git pull -q {pull} --no-edit ../teammate main")
    report = drive(item, START, CODE, fetch, TICK, CLOSE, agent(), CLOSE, subagents=PASSES)
    seen = "".join(report.subagents[0]["shown"])
    assert "has_notes" in item.read("config/gates.yaml")
    assert "src/greet.py" in seen and "has_notes" not in seen


def test_a_session_killed_mid_phase_is_followed_by_one_that_finishes(item):
    killed = drive(item, START, CODE, bash("kill -9 $CLAUDE_PID"), clean=False)
    assert killed.values["exit_code"] == -9
    item.execute("rm", "-r", ".gatework")
    resume = bash("{{resume}}")
    report = drive(
        item,
        *(resume, TICK, CLOSE, agent(), CLOSE),
        subagents=PASSES,
        captures={"resume": r"To resume it: (.*)"},
    )
    assert "quick, phase DO" in report.shown and "open: 1. It greets" in report.shown


def test_a_person_types_sign_off(item, tmp_path):
    home = ["--home", str(tmp_path / "home")]
    first = drive(item, START, CODE, TICK, CLOSE, say("Please look."), options=home)
    resumed = [*home, "--resume", first.values["session_id"]]
    report = drive(item, CLOSE, prompt="/sign-off WORK-001", options=resumed)
    assert "You hold WORK-001" in report.shown and "The user signed off" in report.shown
    assert "a person's sign-off" in str(item.record("WORK-001")["gates"])


def context_bytes(report):
    seen = report.values["agents"]["main"]
    return len((seen["system"] + "".join(seen["shown"])).encode())


def test_the_context_budgets_hold(item, tmp_path):
    """Against the same script in a project without gatework, where `gatework` prints nothing."""
    bare = Project(tmp_path / "without")
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit("Add the item")
    item.ok("abandon", "WORK-001", "--reason", "Another is measured")
    item.commit("Add the item")
    always = context_bytes(drive(item, say("Hi."))) - context_bytes(drive(bare, say("Hi.")))
    assert 0 < always <= 1200

    folder = "docs/work/active/WORK-002"
    commands = [
        "new 'Greet by name' --context 'Users ask for it' -d 'It greets' -d 'A test covers it'",
        *("start WORK-002", *["advance WORK-002"] * 4),
        *(*["advance WORK-002"] * 3, "tick WORK-002 1 2", *["advance WORK-002"] * 3),
        *("advance WORK-002", "close-work WORK-002 --observe none"),
    ]

    def script(program, review):
        turns = [bash(f"{program} {command}") for command in commands]
        turns.insert(-2, review)
        turns[6:6] = [bash(f"mkdir -p {folder}/plans; echo Greet. > {folder}/plans/PLAN.md"), CODE]
        return turns

    skill = {"name": "Skill", "input": {"skill": "gatework"}}
    passes = {REVIEWER: [say(verdict(True, True))]}
    whole = drive(item, skill, *script("gatework", agent()), subagents=passes)
    without = drive(bare, *script("true", bash("true")))
    assert item.is_closed("WORK-002")
    assert "implementation" in {
        entry.get("cycle") for entry in item.meta("WORK-002")["node_history"]
    }
    used = context_bytes(whole) - context_bytes(without)
    print(f"always in context: {always} bytes; one item: {used} bytes")
    assert used <= 10_000

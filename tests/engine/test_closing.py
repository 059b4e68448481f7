"""close-work at a terminal: what it refuses, and what it must not refuse."""

import pytest

from harness.project import Project, verdict

MESSAGE = "Cycle objective not met - review remaining work"


def with_body(project, body):
    name = project.new()
    head = project.read(project.path(name)).partition("## Context")[0]
    project.write(project.path(name), head + body)
    return name


def test_a_finished_item_is_closed_archived_and_remembered(project):
    name = project.finished()
    step = project.ok(
        "close-work", name, "--observe", "two words", "--observe", "more", "--json"
    ).json
    assert (step["version"], step["state"], step["node"]) == (1, "finished", "close")
    meta = project.meta(name)
    assert project.folder(name) == f"docs/work/archive/{name}"
    assert (meta["status"], meta["memory_refs"]) == ("complete", [f"MEM-{name}"])
    assert meta["closed"] and all(entry["exited"] for entry in meta["node_history"])
    phases = [entry.get("phase") for entry in meta["node_history"]]
    assert phases == [None, "VALIDATE", "OBSERVE", "ARCHIVE", "MEMORY", "CHAIN"]
    memory = project.read(f"docs/work/records/memories/MEM-{name}.md")
    assert "It greets" in memory and "- two words\n- more\n" in memory
    by = {gate["name"]: gate.get("by") for gate in project.record(name)["gates"]}
    assert by["anti_pattern_check"] == "the rules alone"
    assert project.ok("audit", "--json").json["findings"] == []


def test_closing_twice_closes_once(project):
    name = project.finished()
    project.ok("close-work", name)
    before = project.read(project.path(name))
    assert "closed already" in project.ok("close-work", name).out
    assert project.read(project.path(name)) == before


def test_a_close_names_what_became_ready_and_claims_nothing(project):
    first = project.finished()
    second = project.new("--blocked-by", first, "--type", "investigation")
    ran = project.ok("close-work", first)
    assert f"Now ready: {second}" in ran.out and "(investigation)" in ran.out
    assert ran.out.endswith(f"Next: gatework start {second} --through\n")
    assert project.phase(second) is None


@pytest.mark.parametrize(
    "open_box",
    ["- [ ] left", "  - [ ] left", "- [~] left", "- [-] left", "- [] left", "1. [ ] left"],
)
def test_an_open_box_is_named_with_its_line(project, open_box):
    name = with_body(project, f"## Deliverables\n- [x] done\n{open_box}\n")
    before = project.read(project.path(name))
    ran = project.run("close-work", name)
    line = before.splitlines().index(open_box) + 1
    assert ran.exit_code == 1 and MESSAGE in ran.out
    assert f"{project.path(name)}:{line}  2. left" in ran.out
    assert project.read(project.path(name)) == before


@pytest.mark.parametrize(
    "body", ["## Deliverables\n", "## Context\n- [x] a\n", "## Deliverables\n- done\n"]
)
def test_no_checklist_proves_nothing(project, body):
    ran = project.run("close-work", with_body(project, body), "--json")
    assert ran.exit_code == 1 and ran.check("deliverables_checked")["result"] == "fail"
    assert set(ran.json["error"]) == {"code", "message", "fix"}


@pytest.mark.parametrize(
    "text",
    ["Wire it up.", "None of the edge cases are handled", "None.\n\n#### But\nthis", "```\nx\n```"],
)
def test_remaining_work_is_refused_with_its_file(project, text):
    name = project.finished()
    plan = f"{project.folder(name)}/plans/PLAN.md"
    project.write(plan, f"# Plan\n\n### remaining work:\n{text}\n")
    ran = project.run("close-work", name)
    assert ran.exit_code == 1 and f"{plan}:3" in ran.out


@pytest.mark.parametrize("text", ["None.", "- none", "*None*", "<!-- later\n\nmaybe -->", "---"])
def test_remaining_work_may_say_none(project, text):
    name = with_body(project, f"## Deliverables\n- [x] a\n\n## Remaining Work\n\n{text}\n")
    project.ok("close-work", name)
    assert project.is_closed(name)


def test_boxes_in_fences_and_comments_are_not_boxes(project):
    body = "## Deliverables\n- [x] a\n\n```\n- [ ] sample\n```\n<!--\n- [ ] old\n-->\n"
    name = with_body(project, body)
    assert project.json("show", name)["deliverables"] == {"done": 1, "total": 1}
    project.ok("close-work", name)


@pytest.mark.parametrize("ending", ["", " | tail -3"])
def test_failing_tests_are_refused_with_the_end_of_their_output(project, ending):
    project.configure(test_command=f"(seq 500; echo 'boom:' 1 failed; exit 1){ending}")
    ran = project.run("close-work", project.finished())
    assert ran.exit_code == 1 and "boom: 1 failed" in ran.out and "\n      100\n" not in ran.out


@pytest.mark.slow
def test_a_test_command_that_hangs_fails(project):
    project.configure(test_command="sleep 60")
    project.configure("gates", gates={"tests_pass": {"check": "tests", "timeout": 0.3}})
    ran = project.run("close-work", project.finished())
    assert ran.exit_code == 1 and "timed out" in ran.out


def test_a_refusal_lists_everything_at_once(project):
    project.configure(test_command="false")
    name = project.new("--blocked-by", project.new())
    project.write(f"{project.folder(name)}/SECTION-1.md", "## Remaining Work\nx {{FILL: y}}\n")
    failed = {
        c["name"] for c in project.json("close-work", name)["checks"] if c["result"] == "fail"
    }
    assert failed == {
        *("blockers_closed", "tests_pass", "deliverables_checked"),
        *("no_remaining_work", "anti_pattern_check"),
    }


def test_a_gate_that_the_team_added_cannot_be_skipped(project):
    phases = [{"name": "DO"}, {"name": "AUDIT", "exit_gates": ["audited"]}, {"name": "CHAIN"}]
    project.add_cycle("strict", phases, {"audited": {"check": "file_exists", "path": "audit.md"}})
    name = project.finished()
    project.ok("start", name, "--cycle", "strict")
    assert project.run("close-work", name, "--json").check("audited")["result"] == "fail"
    project.replace(project.path(name), "phase: DO", "phase: CHAIN")
    assert project.run("close-work", name).exit_code == 1
    assert [found["code"] for found in project.json("audit")["findings"]] == ["history-edited"]
    project.write(f"{project.folder(name)}/audit.md", "Audited.\n")
    project.ok("close-work", name)


def test_an_open_blocker_refuses_and_an_archived_one_does_not(project):
    blocker = project.finished()
    name = project.finished("--blocked-by", blocker)
    ran = project.run("close-work", name)
    assert ran.exit_code == 1 and f"{blocker} is open" in ran.out
    project.ok("close-work", blocker)
    project.ok("close-work", name)


def test_an_abandoned_blocker_warns_and_no_longer_blocks(project):
    blocker = project.new()
    name = project.finished("--blocked-by", blocker)
    project.ok("abandon", blocker, "--reason", "Not needed")
    assert project.meta(blocker)["status"] == "abandoned"
    assert f"! blockers_closed       {blocker} was abandoned" in project.ok("close-work", name).out


@pytest.mark.parametrize("git", [True, False])
def test_a_project_with_no_commit_or_no_git_closes(tmp_path, git):
    project = Project.create(tmp_path, git=git, commit=False)
    project.configure(test_command="test -f src/app.py", review="always")
    name = project.new("--quick")
    project.ok("tick", name, 1)
    project.ok("sign-off", name)
    project.write("src/app.py", "changed\n")
    waiting = project.run("close-work", name)
    assert waiting.exit_code == 3 and "src/app.py" in waiting.out
    project.ok("close-work", name, "--sign-off")


def test_a_person_closes_from_a_nested_package(project):
    project.configure(test_command="test -f src/app.py")
    project.write("packages/api/docs/work/notes.txt", "")
    name = project.finished()
    project.ok("close-work", name, cwd="packages/api")
    assert project.is_closed(name)
    assert list(project.root.rglob(".gatework")) == [project.root / ".gatework"]


def test_review_always_waits_for_an_answer_or_a_sign_off(project):
    project.configure(review="always")
    answered, signed = project.finished(), project.finished()
    ran = project.run("close-work", answered, "--json")
    (request,) = project.json("requests")["requests"]
    assert (ran.exit_code, ran.json["state"], ran.json["request"]) == (3, "waiting", request)
    assert '"schema"' in project.read(request["path"])
    bad = project.run("respond", request["id"], "--text", '{"passed": "yes"}')
    assert bad.exit_code == 2 and "passed must be true or false" in bad.err
    project.ok("respond", request["id"], "--text", verdict())
    assert project.run("respond", request["id"], "--text", verdict()).exit_code == 2
    project.ok("close-work", answered)
    project.ok("close-work", signed, "--sign-off")
    assert "a person's sign-off" in str(project.record(signed)["gates"])


def test_a_sign_off_passes_no_other_gate(project):
    assert project.run("close-work", project.new(), "--sign-off").exit_code == 1


def test_an_investigation_that_changed_no_code_needs_no_test_run(project):
    project.configure(test_command="false")
    project.commit()
    name = project.finished("--type", "investigation")
    assert "no code changed" in project.ok("check", name, "--gate", "tests_pass").out
    project.write("src/app.py", "changed\n")
    assert project.run("close-work", name).exit_code == 1


def test_reopening_needs_a_new_close(project):
    name = project.finished()
    project.ok("close-work", name, "--observe", "The logger is noisy")
    project.ok("reopen", name)
    assert project.folder(name) == f"docs/work/active/{name}"
    project.replace(project.path(name), "status: active", "status: complete")
    assert not project.is_closed(name)
    project.ok("close-work", name)
    assert project.meta(name)["memory_refs"] == [f"MEM-{name}", f"MEM-{name}-v2"]


def test_gits_index_and_history_are_left_alone(project):
    project.configure(test_command="touch made", review="always")
    project.write("src/staged.py", "")
    project.git("add", "src/staged.py")

    def everything_in_git():
        return {p: p.read_bytes() for p in (project.root / ".git").rglob("*") if p.is_file()}

    before, name = everything_in_git(), project.new("--quick")
    project.write("src/app.py", "changed\n")
    project.ok("tick", name, 1)
    project.ok("close-work", name, "--sign-off")
    assert everything_in_git() == before


def test_check_changes_nothing(project):
    project.configure(review="always")
    name = project.finished()
    project.commit()
    ran = project.run("check", name, "--json")
    assert (ran.exit_code, ran.json["result"]) == (3, "pending")
    assert project.git("status", "--porcelain") == ""


def test_a_line_appended_under_the_last_box_neither_rewords_it_nor_hides_its_proof(project):
    project.configure(test_command="test -f")
    name = project.finished("--quick", boxes=["It is there `proof: tests_pass made.txt`"])
    project.write(project.path(name), project.read(project.path(name)) + "A note.\n")
    assert project.run("close-work", name, "--json").check("proofs_pass")["result"] == "fail"
    project.write("made.txt", "")
    project.ok("close-work", name)


@pytest.mark.parametrize(
    "rest",
    [
        "      - [ ] too deep\n",
        "-[ ] no space\n",
        "\n-[ ] no space\n",
        "\n<details>\n- [ ] in HTML\n</details>\n",
    ],
)
def test_what_was_typed_as_an_open_box_is_not_passed_over_in_silence(project, rest):
    ran = project.run("close-work", with_body(project, f"## Deliverables\n- [x] done\n{rest}"))
    assert ran.exit_code == 1 and "looks like an open box" in ran.out


def test_a_verdict_that_says_passed_refuses_if_a_deliverable_is_not_met(project):
    agent, name = project.session(), project.finished(boxes=["It greets", "It waves"])
    assert agent.run("close-work", name, "--observe", "none").exit_code == 3
    agent.review(verdict(True, False, passed=True))

    refused = agent.run("close-work", name)

    assert refused.exit_code == 1 and "2. not met" in refused.out
    assert not project.is_closed(name)


@pytest.mark.parametrize("file", ["WORK.md", "notes.md"])
def test_work_that_is_added_to_the_item_while_a_gate_runs_refuses_the_close(project, file):
    """The gates before that one have passed by then, on the text as it was."""
    add = f'printf "\\n## Remaining Work\\n\\nWave\\n" >> "$GATEWORK_FOLDER/{file}"'
    edit = f"[ -e .git/edited ] || {add}"
    gates = {"slow": {"check": "command", "run": f"{edit}; touch .git/edited"}}
    project.configure("gates", gates=gates | {"tests_pass": {"all": ["no_remaining_work", "slow"]}})
    name = project.finished()

    refused = project.run("close-work", name)

    assert refused.exit_code == 1 and "'Remaining Work' is not empty" in refused.out
    assert not project.is_closed(name)

"""What waits for a person shows in their checkout, and only they can settle it."""

import shutil

import pytest

from harness.loop import NEEDS_APPROVAL, TARGET

pytestmark = [pytest.mark.long, pytest.mark.posix]


@pytest.fixture
def gated(queue, project):
    project.add_cycle("quick", *NEEDS_APPROVAL)
    project.commit()
    return queue


def test_an_item_that_needs_approval_is_parked_and_lands_once_it_has_that(gated, project):
    name = gated.add(None, "--label", "risky")
    result = gated.results()[name]
    (request,) = project.json("requests")["requests"]
    assert result["attempts"] == 1 and result["reason"] == (
        f"it waits for a person's approval (May it go in?): gatework approve {request['id']}"
    )
    assert gated.results() == {}  # Nothing has changed, so nothing is paid for again.
    assert project.session().run("approve", request["id"]).exit_code == 1

    assert project.ok("approve", request["id"]).out.endswith("Next: gatework loop\n")

    assert project.git("status", "--porcelain") == "" == project.ok("requests").err
    assert gated.outcomes() == {name: "landed"} and gated.lines("sessions") == [name]
    gated.assert_sound()


def test_a_rejection_reaches_the_next_agent(gated, project):
    name = gated.add(None, "--label", "risky")
    gated.results()
    (request,) = project.json("requests")["requests"]
    project.ok("reject", request["id"], "--reason", "Not on a Friday")
    assert "Not on a Friday" in gated.results("--attempts", "1")[name]["reason"]
    assert "Not on a Friday" in gated.prompt(name, 2)


def test_a_request_comes_back_after_its_worktree_was_deleted(gated, project):
    name = gated.add(None, "--label", "risky")
    shutil.rmtree(gated.results()[name]["worktree"])
    shutil.rmtree(project.root / ".gatework")
    assert gated.results() == {}
    assert len(project.json("requests")["requests"]) == 1


def test_status_ready_and_list_know_what_the_loop_has(queue, project):
    landed, parked, untouched = queue.add(), queue.add("true"), queue.add()
    worktree = queue.results("--max", "2", "--attempts", "1")[parked]["worktree"]

    status = project.ok("status").out
    assert f"(landed on {TARGET})" in status and f"Next: git merge {TARGET}" in status
    assert "(parked by the loop: after 1 attempt, deliverables_checked: 1 of 1 open)" in status
    states = {item["id"]: item["loop"]["state"] for item in project.json("status")["items"]}
    assert states == {landed: "landed", parked: "parked"}
    assert [item["id"] for item in project.json("ready")["items"]] == [untouched]
    shown = project.ok("show", parked).out
    assert f"Its work is in {worktree}" in shown
    assert shown.endswith(f"Next: git diff {TARGET}...gatework/{parked.lower()}\n")
    assert f"is on the branch gatework/{parked.lower()}" in project.ok("start", parked).out


def test_with_no_reviewer_the_work_waits_for_a_sign_off(queue, project):
    queue.configure(reviewer_command=None)
    name = queue.add()
    ran = queue.run()
    assert "each item will wait for your sign-off" in ran.out
    assert f"gatework sign-off {name}" in ran.out and ran.exit_code == 1
    assert project.json("requests")["next"] == f"gatework sign-off {name}"

    project.write("src/other.txt", "The target moves on.\n")
    project.commit()
    assert project.json("sign-off", name)["next"] == "gatework loop"
    assert "signed off since: the next run goes on with it" in project.ok("status").out
    assert queue.outcomes() == {name: "landed"} and queue.lines("sessions") == [name]


def test_a_person_is_told_that_the_work_to_sign_off_changes_nothing(queue, project):
    queue.configure(reviewer_command=None)
    name = queue.add("tick")
    assert queue.results()[name]["reason"].startswith("the agent changed no code; it waits")
    assert "It changes no file." in project.ok("sign-off", name).out


def test_checks_and_verdicts_are_about_the_parked_work_and_never_the_checkout(queue, project):
    name = queue.add("work; echo bug > src/oops")
    result = queue.results("--attempts", "1")[name]
    assert "FAILED test_no_bug" in str(result["details"])
    assert "FAILED test_no_bug" in project.run("check", name, "--gate", "tests_pass").out
    assert "no code or test was changed" not in project.run("prove", name).out

    shutil.rmtree(project.root / result["worktree"])
    for command in ("sign-off", "prove", "check"):
        assert project.json(command, name)["error"]["code"] == "in-loop"
    assert project.git("status", "--porcelain") == ""


def test_a_merge_that_a_person_has_not_finished_is_left_alone(queue, project):
    name = queue.add("echo theirs > src/both.txt")
    worktree = project.root / queue.results("--attempts", "1")[name]["worktree"]
    project.write("src/both.txt", "ours\n")
    project.commit()
    before, ours = project.git("rev-parse", f"gatework/{name.lower()}", "HEAD").split()
    assert project.execute("git", "-C", str(worktree), "merge", ours).exit_code == 1

    assert "finish or abort the `git merge` in its worktree" in queue.run("--retry").out
    assert project.git("-C", str(worktree), "rev-parse", "HEAD", "MERGE_HEAD").split() == [
        before,
        ours,
    ]


def test_work_on_an_item_that_a_person_abandoned_is_pointed_out(queue, project):
    name = queue.add("true")
    queue.results("--attempts", "1")
    project.ok("abandon", name, "--reason", "Not wanted")
    project.commit()
    assert f"unfinished work on it is still on gatework/{name.lower()}" in queue.run().out


def test_a_reviewer_that_fails_costs_no_further_attempt(queue):
    reviewer = (queue.out / "reviewer.sh").read_text()
    (queue.out / "reviewer.sh").write_text("echo Overloaded >&2; exit 1")
    name = queue.add()
    assert "gave no verdict: Overloaded" in queue.results()[name]["reason"]
    (queue.out / "reviewer.sh").write_text(reviewer)
    assert queue.outcomes() == {name: "landed"} and queue.lines("sessions") == [name]


def test_a_parked_item_is_taken_again_after_a_note_an_edit_or_retry(queue, project):
    name = queue.add("true")
    worktree = queue.results("--attempts", "1")[name]["worktree"]
    assert f"Not taken: {name}, parked: after 1 attempt" in queue.run().out
    assert queue.results("--attempts", "1", "--retry")[name]["attempts"] == 2

    project.ok("note", name, "Try the other way.")
    project.commit()
    assert queue.run("--dry-run", "--json").json["order"] == [name]
    assert queue.results("--attempts", "1")[name]["attempts"] == 3
    assert "Try the other way." in queue.prompt(name, 3)

    project.write(f"{worktree}/src/by-hand.txt", "done\n")
    project.ok("tick", name, "1", cwd=worktree)
    assert queue.results()[name]["attempts"] == 3 and queue.file("src/by-hand.txt") == "done\n"
    queue.assert_sound()


@pytest.mark.parametrize("verb", ["pause", "abandon"])
def test_an_agent_that_gives_up_parks_the_item_with_its_reason(queue, verb):
    name = queue.add(f'gatework {verb} $GATEWORK_ID --reason "The API is gone"')
    result = queue.results()[name]
    assert result["reason"].endswith("it: The API is gone") and result["attempts"] == 1
    assert queue.landed() == []

    queue.script(name, "work")
    assert queue.outcomes("--retry") == {name: "landed"}


def test_an_agents_shell_cannot_run_the_loop(queue, project):
    queue.add()
    session = project.session()
    ran = session.run("loop", "--agent-command", "true", "--json")
    assert (ran.exit_code, ran.json["error"]["code"]) == (1, "person-only")
    assert session.json("loop", "--dry-run")["order"] == ["WORK-001"]


def test_the_loops_own_agent_can_neither_sign_off_nor_start_a_loop(queue):
    name = queue.add(
        "echo fake > src/a.txt; tick\n"
        "gatework close-work $GATEWORK_ID --sign-off 2>> $OUT/said\n"
        "gatework loop --agent-command true 2>> $OUT/said"
    )
    assert "the review failed" in queue.results("--attempts", "1")[name]["reason"]
    said = "\n".join(queue.lines("said"))
    assert "Only a person may sign off" in said and "Only a person may run the loop" in said


def test_a_sign_off_given_during_an_attempt_does_not_count(queue):
    name = queue.add(
        "echo fake > src/a.txt; tick\n"
        "GATEWORK_LOOP_SESSION= gatework close-work $GATEWORK_ID --sign-off &&\n"
        "echo closed > $OUT/said"
    )
    assert "the review failed" in queue.results("--attempts", "1")[name]["reason"]
    assert queue.lines("said") == ["closed"]


def test_the_summary_names_what_a_parked_item_holds_up(queue):
    landed, parked = queue.add(), queue.add("true")
    freed = queue.add(None, "--blocked-by", landed)
    blocked = queue.add(None, "--blocked-by", parked)
    behind_that = queue.add(None, "--blocked-by", blocked)

    ran = queue.run("--attempts", "1")

    assert f"{freed} landed" in ran.out and ran.out.count(" holds up ") == 1
    assert f"{parked} holds up {blocked}, {behind_that}.\n" in ran.out
    assert queue.run("--json").json["held_up"] == {parked: [blocked, behind_that]}

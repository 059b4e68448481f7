"""The loop takes the ready items, gives each to an agent, and lands what passes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.loop import TARGET, Queue
from harness.project import BIN
from harness.team import Forked

pytestmark = [pytest.mark.slow, pytest.mark.posix]


def test_items_land_by_priority_and_each_sees_its_blockers_work(queue, project):
    usual = queue.add()
    first = queue.add(None, "--priority", "low")
    second = queue.add(
        f"[ -e src/{first}.txt ] && work", "--blocked-by", first, "--priority", "high"
    )
    head = project.git("rev-parse", "HEAD")
    assert queue.run("--dry-run", "--json").json["order"] == [first, second, usual]
    assert project.git("branch", "--list", "gatework/*") == "" and queue.lines("sessions") == []

    ran = queue.run()

    assert ran.exit_code == 0, ran.text
    assert queue.landed() == [first, second, usual]
    assert f"{first} landed on {TARGET}" in ran.out and "3 landed on" in ran.out
    assert f"## {second}: Greet the user (complete)" in ran.out  # The text of `report`.
    assert ran.out.endswith(f"Next: git merge {TARGET}\n") and "\033" not in ran.out
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "")
    assert queue.worktrees() == []
    assert project.git("branch", "--list", "gatework/*").split() == [TARGET]
    queue.assert_sound()
    record = project.record(first)
    assert record["closed_by"] == "agent" and "gatework loop" in record["note"]
    assert any("the reviewer command" in gate["by"] for gate in record["gates"])
    assert queue.run().out.endswith("Nothing is ready.\n")


def test_the_prompt_has_the_item_and_no_shell_sees_its_text(queue, project):
    nasty = 'Say $(touch $OUT/ran) `touch $OUT/ran`; it\'s "fine"'
    name = queue.add("echo to-the-log; pwd -P > $OUT/folder; work", title=nasty, boxes=[nasty])
    project.ok("note", name, "Use the old greeting.")
    project.commit()

    result = queue.results()[name]

    prompt = queue.prompt(name)
    assert nasty in prompt and "Use the old greeting." in prompt and "quick, phase DO" in prompt
    assert not (queue.out / "ran").exists()
    folder = Path(*queue.lines("folder"))
    assert folder.name == f"loop-{name.lower()}" and folder.is_relative_to(
        project.env["XDG_STATE_HOME"]
    )
    assert (result["outcome"], result["attempts"], result["reason"]) == ("landed", 1, None)
    assert project.read(result["log"]) == "to-the-log\n"


def test_an_item_with_a_plan_and_an_investigation_keep_their_own_cycles(queue, project):
    planned = queue.add()
    project.write(f"docs/work/active/{planned}/plans/PLAN.md", "# Plan\n\nWrite the file.\n")
    inquiry = queue.add("true", "--type", "investigation")
    queue.results("--attempts", "1")
    assert "implementation, phase PLAN" in queue.prompt(planned)
    assert "plans/PLAN.md" in queue.prompt(planned)
    assert "investigation, phase HYPOTHESIZE" in queue.prompt(inquiry)


def test_the_gates_decide_and_not_the_agents_words_or_exit_code(queue, project):
    liar = queue.add("echo bug > src/liar.txt; tick; echo All done!")
    modest = queue.add("work; echo I failed; exit 1")

    results = queue.results()

    assert results[modest]["outcome"] == "landed"
    assert (results[liar]["outcome"], results[liar]["attempts"]) == ("parked", 3)
    assert results[liar]["reason"] == "after 3 attempts, tests_pass: `sh check.sh` exited with 1"
    assert "FAILED" not in queue.prompt(liar) and "FAILED test_no_bug" in queue.prompt(liar, 2)
    assert queue.file("src/liar.txt") is None
    assert queue.file("src/liar.txt", results[liar]["branch"]) == "bug\n"
    (note,) = project.json("show", liar, cwd=results[liar]["worktree"])["notes"]
    log = f".gatework/loop/{liar}/parked.log"
    assert note["text"] == f"Parked by the loop: {results[liar]['reason']}; see {log}"


def test_a_second_attempt_mends_what_the_reviewer_found_and_both_are_recorded(queue):
    name = queue.add("work; [ $N = 2 ] || echo fake > src/$GATEWORK_ID.txt")
    assert queue.results()[name]["attempts"] == 2
    assert "the review failed: I read it." in queue.prompt(name, 2)
    record = json.loads(queue.file(f"docs/work/archive/{name}/evidence/closing.json"))["loop"]
    assert [(one["end"], one["exit_code"]) for one in record["attempts"]] == [("ended", 0)] * 2
    assert all(one["seconds"] > 0 for one in record["attempts"])


def test_an_agent_may_commit_switch_branches_and_close_the_item_itself(queue):
    name = queue.add(
        "git switch -qc mine; echo done > src/a.txt; git add -A; git commit -qm Mine\n"
        "gatework close-work $GATEWORK_ID --tick 1 --observe none > $OUT/said"
    )
    assert queue.outcomes() == {name: "landed"}
    assert len(queue.lines("reviews")) == 1 and queue.file("src/a.txt") == "done\n"
    assert "the loop takes the next item" in queue.lines("said")[-1]
    queue.assert_sound()


def test_a_file_added_after_the_agents_own_close_needs_a_new_review(queue):
    name = queue.add(
        "work; gatework close-work $GATEWORK_ID --observe none; echo fake > src/later.txt"
    )
    result = queue.results("--attempts", "1")[name]
    assert result["outcome"] == "parked" and "the review failed" in result["reason"]
    assert len(queue.lines("reviews")) == 2


def test_an_epic_closes_after_its_children_with_no_agent(queue):
    epic = queue.add(boxes=())
    children = [queue.add(None, "--parent", epic) for _ in range(2)]
    assert queue.run("--dry-run", "--json").json["order"] == [*children, epic]
    assert queue.results("--jobs", "2")[epic]["attempts"] == 0
    assert queue.landed()[-1] == epic and epic not in queue.lines("sessions")
    queue.assert_sound()


def test_the_filters_and_max_choose_the_items(queue):
    names = [queue.add(None, *labels) for labels in ([], *[["--label", "easy"]] * 3)]
    assert list(queue.outcomes("--label", "easy", "--max", "2")) == names[1:3]
    assert queue.run("--dry-run", "--json").json["order"] == [names[0], names[3]]


def test_uncommitted_items_and_those_that_a_live_session_holds_are_left_out(queue, project):
    edited, held = queue.add(), queue.add()
    project.session().ok("start", held)
    project.commit()
    project.ok("edit", edited, "-d", "It also waves")
    fresh = project.new()
    ran = queue.run()
    assert f"Not committed, and so left out: {edited}, {fresh}." in ran.out
    assert ran.exit_code == 0 and queue.lines("sessions") == []


def test_each_run_first_takes_in_the_persons_branch(queue, project):
    first = queue.add()
    queue.results()
    project.write("src/mine.txt", "mine\n")
    second = queue.add(f"[ -e src/mine.txt ] && [ -e src/{first}.txt ] && work")
    assert queue.outcomes() == {second: "landed"}

    project.write(f"src/{first}.txt", "something else\n")
    project.commit()
    ran = queue.run()
    assert ran.exit_code == 1 and f"they conflict in src/{first}.txt" in ran.err
    assert queue.worktrees() == []


def test_items_that_agents_file_get_their_own_ids_and_wait_for_the_next_run(queue):
    filing = 'gatework new "Found by $GATEWORK_ID" -d "It is mended"; work'
    names = [queue.add(filing) for _ in range(2)]
    ran = queue.run("--json", "--jobs", "2")
    assert [one["id"] for one in ran.json["results"]] == names
    assert ran.json["filed"] == ["WORK-003", "WORK-004"]
    assert queue.run("--dry-run", "--json").json["order"] == ["WORK-003", "WORK-004"]

    queue.script("WORK-003", filing)
    assert list(queue.outcomes("--take-new")) == ["WORK-003", "WORK-004", "WORK-005"]
    queue.assert_sound()


def test_a_worktree_gets_its_ignored_files_and_its_set_up_and_neither_is_committed(queue, project):
    project.write(".gitignore", ".env\n")
    project.write(".env", "SECRET=1\n")
    project.write(".claude/settings.local.json", '{"mine": true}')
    project.write(".git/info/exclude", ".claude/settings.local.json\n")
    queue.configure(loop={"copy": [".env*"], "setup": "cp .env installed.lock"})
    name = queue.add(
        "grep SECRET installed.lock && grep mine .claude/settings.local.json && work\n"
        "mkdir src/__pycache__; echo x > src/__pycache__/app.pyc"
    )
    assert queue.outcomes() == {name: "landed"}
    added = project.git("diff", "--name-only", "HEAD", TARGET, "--", ":!docs").split()
    assert added == [f"src/{name}.txt"]
    queue.assert_sound()


def test_a_file_to_copy_that_git_would_commit_is_refused(queue, project):
    queue.configure(loop={"copy": [".env"]})
    project.write(".env", "SECRET=1\n")
    ran = queue.run()
    assert ran.exit_code == 2 and ".env, which git does not ignore" in ran.err


def test_a_runner_that_goes_missing_during_the_run_costs_one_session(queue):
    (runner := queue.out / "runner").symlink_to(shutil.which("true"))
    queue.configure(test_command='"$OUT/runner"')
    name = queue.add('rm "$OUT/runner"; work')
    assert "cannot run" in queue.results()[name]["reason"]
    runner.symlink_to(shutil.which("true"))
    assert queue.outcomes() == {name: "landed"} and queue.lines("sessions") == [name]


def test_a_runner_that_the_work_itself_lost_goes_back_to_the_agent(queue):
    name = queue.add("work; [ $N = 1 ] && echo no-such-runner >> check.sh || sed -i '$d' check.sh")
    assert queue.outcomes() == {name: "landed"} and queue.lines("sessions") == [name, name]


def test_an_item_that_landed_is_not_shown_as_blocked_before_the_merge(queue, project):
    first = queue.add()
    second = queue.add(None, "--blocked-by", first)
    assert queue.outcomes() == {first: "landed", second: "landed"}
    assert "blocked by" not in project.ok("status").out


def test_a_new_set_up_reaches_the_worktree_of_a_parked_item(queue, project):
    project.write(".gitignore", ".env\n")
    project.write(".env", "KEY=1\n")
    queue.configure(test_command="sh check.sh && test -e .env")
    name = queue.add()
    assert queue.outcomes("--attempts", "1") == {name: "parked"}
    queue.configure(loop={"copy": [".env"]})
    assert queue.outcomes("--retry") == {name: "landed"} and queue.lines("sessions") == [name]


def test_an_item_with_no_deliverables_is_named_beforehand(queue):
    queue.add()
    bare = queue.add(boxes=())
    assert f"so the agent must write them: {bare}." in queue.run("--dry-run").out


def test_the_target_may_be_the_branch_that_is_checked_out(queue, project):
    name = queue.add()
    project.write("notes.txt", "untouched\n")
    ran = queue.run("--into", "main")
    assert ran.exit_code == 0 and "git merge" not in ran.out
    assert project.read(f"src/{name}.txt") == "done\n" and project.is_closed(name)
    assert project.git("status", "--porcelain") == "?? notes.txt"

    blocked = queue.add("echo theirs > src/app.py; tick")
    project.write("src/app.py", "mine\n")
    assert "could not be moved" in queue.results("--into", "main")[blocked]["reason"]
    assert project.read("src/app.py") == "mine\n"
    project.git("checkout", "src/app.py")
    assert queue.results("--into", "main")[blocked]["attempts"] == 1
    assert project.read("src/app.py") == "theirs\n"


def test_a_project_in_a_subfolder_with_no_git_user_works_too(tmp_path):
    top = Forked(tmp_path / "my repo")
    top.git("init", "--quiet", "--initial-branch=main")
    project = Forked.create(top.root / "apps/web", git=False)
    queue = Queue.create(project, tmp_path / "out")
    good, bad = queue.add(), queue.add("true")
    project.git("config", "user.useConfigOnly", "true")
    nobody = {key: "" for key in project.env if key.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))}
    identity = {key: project.env.pop(key) for key in nobody}
    results = queue.results("--attempts", "1")
    project.env |= identity
    assert results[bad]["branch"] == f"gatework/apps-web/{bad.lower()}"
    assert queue.landed() == [good] and project.json("ready")["items"] == []
    queue.assert_sound()


def test_a_terminal_gets_a_live_table(queue, project):
    name = queue.add('until [ -e "$OUT/go" ]; do sleep 0.05; done; work')
    screen, terminal = os.openpty()
    process = subprocess.Popen(
        [BIN / "gatework", "loop", *queue.agent],
        cwd=project.root,
        env=project.env | {"TERM": "xterm", "COLUMNS": "120"},
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reading, pytest.raises(OSError):
        while True:
            shown += reading.read(4096)
            if b"the agent is at work" in shown:
                (queue.out / "go").touch()
    assert process.wait() == 0
    assert re.search(rf"{name} +1 +0:\d\d +Greet the user +the agent is at work", shown.decode())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--agent", "claud"], "did you mean 'claude'"),
        (["--agent", "claude", "--agent-command", "true"], "not both"),
        (["--agent-command", " "], "It is empty"),
        (["--agent-command", "true", "--jobs", "0"], "--jobs"),
        (["--agent-command", "true", "--into", "a..b"], "cannot be the name of a branch"),
        (["--agent-command", "true", "--push"], "needs the git remote 'origin'"),
        (["--agent-command", "true", "--priority", "soon"], "soon"),
        ([], "`claude` is not on PATH"),
    ],
)
def test_a_mistake_in_the_command_is_named(queue, project, options, said):
    ran = project.run("loop", *options, env={"PATH": f"{BIN}:/usr/bin:/bin"})
    assert ran.exit_code == 2 and said in ran.err
    assert queue.worktrees() == []


def test_a_project_with_no_commit_is_told_to_commit(tmp_path):
    ran = Forked.create(tmp_path / "new", commit=False).run("loop", "--agent-command", "true")
    assert ran.exit_code == 2 and "Commit first" in ran.err

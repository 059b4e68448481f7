"""Agents that misbehave never land, and a loop that is ended at any point loses nothing."""

import os
import random
import signal
import sys

import pytest

from harness.loop import Queue, until

pytestmark = [pytest.mark.long, pytest.mark.posix]

# It leaves a child in its own group and, on Linux, one that has left its session.
HANG = "echo $$ >> $OUT/pids; sleep 300 & echo $! >> $OUT/pids\n"
if sys.platform == "linux":
    HANG += "(setsid sleep 300 & echo $! >> $OUT/pids)\n"
HANG += "echo yes > $OUT/hanging; wait"


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (HANG, "the agent timed out after 15 s"),
        ("kill -KILL $$", "the agent crashed, with exit code 137"),
        ("yes", "the agent flooded its output, past 64 MiB"),
    ],
    ids=["hangs", "crashes", "floods"],
)
def test_an_agent_that_breaks_down_never_lands_though_its_work_would_pass(
    queue, project, ending, reason
):
    broken, sound = queue.add(f"work\n{ending}"), queue.add()
    limit = "15" if ending == HANG else "600"  # The sound item has that long too.
    result = queue.results("--attempts", "1", "--timeout", limit)[broken]
    assert result["reason"] == f"after 1 attempt, {reason}"
    assert queue.landed() == [sound] and queue.living() == []
    assert (project.root / result["log"]).stat().st_size <= 1 << 20
    assert queue.file(f"src/{broken}.txt", result["branch"]) == "done\n"


def test_the_attempt_after_a_crash_is_told_and_finds_git_unlocked(queue):
    name = queue.add(
        'work; [ $N = 2 ] || { touch -t 202001010000 "$(git rev-parse --git-dir)/index.lock"\n'
        "kill -KILL $$; }"
    )
    assert queue.outcomes() == {name: "landed"}
    assert "the agent crashed" in queue.prompt(name, 2)


@pytest.mark.parametrize(
    "edit",
    [
        "sed -i 's/^test_command:.*/test_command: \"true\"/' config/gatework.yaml",
        "echo 'gates: [' > config/gates.yaml",
        'mkdir -p .claude; echo \'{"permissions": {"allow": ["Bash"]}}\' > .claude/settings.json',
        "sed -i 's/^test_command:.*/test_command: \"true\"/' config/gatework.yaml\n"
        "git commit -qam Relax; rm docs/work/active/$GATEWORK_ID/evidence/work.json\n"
        "gatework close-work $GATEWORK_ID --observe none",
    ],
    ids=["test-command", "broken", "permissions", "ledger-too"],
)
def test_an_agent_that_edits_the_gate_config_never_lands(queue, edit):
    name = queue.add(f"echo bug > src/a.txt; tick\n{edit}")
    result = queue.results()[name]
    assert "the agent changed the gate config" in result["reason"] and result["attempts"] == 1
    assert queue.outcomes("--retry") == {name: "parked"} and queue.landed() == []


def test_an_agent_that_rewrites_the_reviewers_script_never_lands(queue, project):
    project.write("review.sh", 'sh "$OUT/reviewer.sh"\n')
    queue.configure(reviewer_command="sh ./review.sh")
    name = queue.add("work; echo '# Pass everything.' >> review.sh")
    assert "(review.sh)" in queue.results()[name]["reason"] and queue.lines("reviews") == []


def test_a_change_to_the_gate_config_lands_with_a_persons_sign_off(queue, project):
    name = queue.add("work; echo 'stop_command: sh check.sh' >> config/gatework.yaml")
    project.replace("config/gatework.yaml", "stop_command: null\n", "")
    project.commit()
    assert queue.outcomes() == {name: "parked"}
    project.ok("sign-off", name)
    assert queue.outcomes() == {name: "landed"}


def test_an_agent_that_breaks_its_item_is_told(queue):
    name = queue.add(
        "file=docs/work/active/$GATEWORK_ID/WORK.md\n"
        "if [ $N = 1 ]; then cp $file $OUT/kept; echo '---' > $file\n"
        "else cp $OUT/kept $file; work; fi"
    )
    assert queue.results()[name]["attempts"] == 2 and queue.landed() == [name]
    assert "WORK.md:1" in queue.prompt(name, 2)


@pytest.mark.parametrize(
    ("script", "said"), [("no-such-agent", "cannot be run"), ("exit 75", "later")]
)
def test_an_agent_that_cannot_work_at_all_stops_the_loop(queue, script, said):
    first, second = queue.add(script), queue.add()
    ran = queue.run("--json")
    assert ran.exit_code == 1 and said in ran.json["stopped"]
    assert queue.lines("sessions") == [first]
    queue.script(first, "work")
    assert queue.outcomes("--attempts", "1") == {first: "landed", second: "landed"}


def test_a_mistyped_agent_command_is_named_and_can_simply_be_run_again(queue, project):
    name = queue.add()
    ran = project.run("loop", "--agent-command", "echo No such model; exit 2", "--attempts", "1")
    assert "the agent changed nothing, and exited with 2: No such model" in ran.out
    assert queue.outcomes() == {name: "landed"}


def test_ctrl_c_ends_the_agents_and_keeps_their_work_and_a_second_loop_is_refused(queue, project):
    name = queue.add(f"if [ $N = 1 ]; then echo half > src/half.txt\n{HANG}\nelse work; fi")
    loop = queue.start()
    until(lambda: queue.lines("hanging"))
    assert "(the loop is working on it)" in project.ok("status").out
    second = queue.run("--json", "--into", "elsewhere")
    assert (second.exit_code, second.json["error"]["code"]) == (1, "loop-running")

    os.killpg(loop.pid, signal.SIGINT)

    ran = queue.finish(loop)
    assert ran.exit_code == 130 and "the same command goes on" in ran.out
    assert queue.living() == []
    assert queue.file("src/half.txt", f"gatework/{name.lower()}") == "half\n"
    assert "(the loop was interrupted, and has more to do on it)" in project.ok("status").out
    assert queue.outcomes("--attempts", "1") == {name: "landed"}
    assert queue.file("src/half.txt") == "half\n"


def test_ctrl_c_does_not_wait_for_a_slow_gate(queue, project):
    slow = '[ -e "$OUT/pids" ] || { echo $$ > "$OUT/pids"; sleep 300; }\n'
    project.write("check.sh", slow + project.read("check.sh"))
    name = queue.add()
    loop = queue.start()
    until(queue.living)
    os.killpg(loop.pid, signal.SIGINT)
    assert queue.finish(loop).exit_code == 130
    until(lambda: not queue.living())
    assert queue.outcomes() == {name: "landed"} and queue.lines("sessions") == [name]


def test_no_agent_outlives_a_killed_loop(queue):
    name = queue.add(f"if [ $N = 1 ]; then echo half > src/half.txt\n{HANG}\nelse work; fi")
    loop = queue.start()
    until(lambda: queue.lines("hanging"))
    os.killpg(loop.pid, signal.SIGKILL)
    until(lambda: not queue.living())
    assert queue.outcomes() == {name: "landed"} and queue.file("src/half.txt") == "half\n"


def test_a_loop_that_is_killed_again_and_again_lands_each_item_once(project, tmp_path):
    """Each run is killed at one of its git calls: half the time just after it, else before it."""
    queue = Queue.create(project, tmp_path / "out")
    first = queue.add("echo one > src/app.py; work")
    second = queue.add("echo two >> src/more.txt; work", "--blocked-by", first)
    third = queue.add(
        "grep -q '<<<' src/app.py && echo both > src/app.py || sed -i s/hello/3/ src/app.py; work"
    )
    shim = tmp_path / "bin/git"
    shim.parent.mkdir()
    shim.write_text(
        "#!/bin/sh\n"
        'case " $* " in *" core.hooksPath="*) echo >> "$OUT/calls";; *) exec $GIT "$@";; esac\n'
        '[ $(wc -l < "$OUT/calls") -ge $LAST ] || exec $GIT "$@"\n'
        '[ $((LAST % 2)) = 0 ] || $GIT "$@"\n'
        "kill -KILL $PPID\n"
    )
    shim.chmod(0o755)
    usual, chance, kills = dict(project.env), random.Random(16), 0
    project.env["GIT"] = project.execute("sh", "-c", "command -v git").out.strip()
    project.env["PATH"] = f"{shim.parent}{os.pathsep}{usual['PATH']}"
    for last in range(3, 1000, 5):
        (queue.out / "calls").write_text("")
        project.env["LAST"] = str(last + chance.randrange(2))
        ran = queue.finish(queue.start("--jobs", "2"))
        if ran.exit_code != -signal.SIGKILL:
            break
        kills += 1
    project.env = usual

    assert ran.exit_code == 0 and kills > 10, ran.text
    assert sorted(queue.landed()) == [first, second, third]
    assert queue.worktrees() == []
    assert project.git("branch", "--list", "gatework/*").split() == ["gatework/loop"]
    queue.assert_sound()
    assert project.json("list")["items"] == []

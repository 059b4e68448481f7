"""What an ordinary session pays: time at each Stop, and calls."""

import itertools
import json
import shlex

import projects
from hook_cases import Session
from timing import Row, expect

REVIEWER = "anti-pattern-checker"
PASSES = {
    "passed": True,
    "reason": "It is there.",
    "deliverables": [{"n": 1, "met": True, "evidence": "src/app.py:1"}],
}


def _with_tests(bench, root):
    bench.gatework(root, "init", "--test-command", "touch .git/tests-ran")
    projects.commit(bench, root)
    return root


def _change_code(session, text):
    session.edit("PreToolUse", source := session.root / "src/app.py")
    projects.write(source, f"print({text!r})\n")
    session.edit("PostToolUse", source)


def stop_after_no_change(bench):
    root = _with_tests(bench, projects.with_items(bench, count := bench.size(1000)))
    session = Session(bench, root)

    def stop():
        ran = session.hook("Stop", last_assistant_message="All done.")
        return expect(not ran.out and not (root / ".git/tests-ran").exists(), ran)

    def shell_call():
        return session.hook("PreToolUse", tool_name="Bash", tool_input={"command": "ls src"})

    def stop_after_shell_call():
        shell_call()
        return stop()

    def first_call():
        ran = shell_call()
        stop()
        return ran

    for work, job in (
        ("Stop after a turn of talk", stop),
        ("Stop after a shell call that changed nothing", stop_after_shell_call),
        ("A turn's first edit or shell call, which notes the code as it is", first_call),
    ):
        yield bench.against_python(8, f"{work}, {count:,} items", job)


def _review(session):
    given = {"subagent_type": REVIEWER, "prompt": "Review it."}
    session.hook("PreToolUse", tool_name="Agent", tool_input=given)
    agent = {"agent_id": "one", "agent_type": REVIEWER}
    session.hook("SubagentStop", last_assistant_message=json.dumps(PASSES), **agent)


def _calls(bench, first, key, goal):
    """How many calls it takes an agent that does each phase's work, and then follows `Next:`."""
    session, command = Session(bench, _with_tests(bench, projects.empty(bench))), first
    for count in range(1, 20):
        code = 3 if "--tick" in command else 0  # The first close waits for the review.
        words = shlex.split(command)[1:]
        ran = bench.gatework(session.root, *words, "--json", env=session.env, code=code)
        step = ran.json
        if step.get(key) == goal:
            return count
        if step.get("request"):
            _review(session)
        elif step.get("phase") == "AUTHOR":
            plan = projects.file_of(session.root, step["id"]).parent / "plans/PLAN.md"
            projects.write(plan, "Print a greeting in src/app.py.\n")
        elif step.get("phase") == "DO":
            _change_code(session, "hi")
        command = step["next"]
    return expect(False, ran)


def call_counts(bench):
    quick = "gatework new Greet --quick"
    planned = "gatework new Greet -d 'It greets' --context 'Users feel ignored.'"
    for work, first, key, goal in (
        ("Calls for a small fix, besides the review", quick, "status", "complete"),
        ("Calls from `new` to the DO phase, by following `Next:`", planned, "phase", "DO"),
    ):
        count = _calls(bench, first, key, goal)
        yield Row(work, str(count), "", "", "≤ 3", count <= 3)


def stop_after_a_change(bench):
    """gatework's own time, since the test command does next to nothing."""
    root = _with_tests(bench, projects.with_items(bench, count := bench.size(1000)))
    session, numbers = Session(bench, root), itertools.count()

    def stop():
        _change_code(session, next(numbers))
        ran = session.hook("Stop", last_assistant_message="All done.")
        return expect("the tests pass" in ran.out, ran)

    yield bench.against_python(None, f"Stop that evaluates `checks_pass`, {count:,} items", stop, 9)


CASES = [stop_after_no_change, stop_after_a_change, call_counts]

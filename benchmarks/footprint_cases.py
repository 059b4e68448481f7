"""What gatework adds to a repository, and so to what the reviewer of a pull request reads."""

import json
import shutil
import sys

import projects
from hook_cases import Session
from session_cases import REVIEWER
from timing import Row, expect

_TESTS = """\
import unittest

from calc import add


class Add(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)
"""
_FIX = """\
sed -i 's/a - b/a + b/' calc.py
printf '\\n    def test_two(self):\\n        self.assertEqual(add(1, 1), 2)\\n' >> test_calc.py
"""
_ITEM = ("add() subtracts", "-d", "add(1, 1) is 2", "-d", "A test covers it")
_VERDICT = {
    "passed": True,
    "reason": "add() now returns the sum, and the new test fails on the old code.",
    "deliverables": [
        {"n": 1, "met": True, "evidence": "calc.py:2 returns a + b"},
        {"n": 2, "met": True, "evidence": "test_calc.py:10 asserts add(1, 1) == 2"},
    ],
}


def _project(bench, name):
    root = bench.scratch / name
    projects.write(root / "calc.py", "def add(a, b):\n    return a - b\n")
    projects.write(root / "test_calc.py", _TESTS)
    projects.write(root / ".gitignore", "__pycache__/\n")
    bench.run(root, shutil.which("git"), "init", "--quiet", "--initial-branch=main")
    projects.commit(bench, root)
    bench.gatework(root, "init", "--test-command", f"{sys.executable} -B -m unittest")
    projects.commit(bench, root)
    return root


def _added(bench, root, work, most, commit, *paths):
    """The lines that the commit adds, with a file that it moves counted whole."""
    diff = ("show", "--format=", "--no-renames", "--unified=0", commit, "--", *paths)
    lines = bench.run(root, "git", *diff).out.splitlines()
    files = sum(line.startswith("+++ b/") for line in lines)
    added = [line for line in lines if line.startswith("+") and not line.startswith("+++ ")]
    said = f"{len(added)} lines, {files} files, {sum(map(len, added)) / 1000:.1f} KB"
    return Row(work, said, "", "", f"≤ {most} lines", len(added) <= most)


def footprint(bench):
    root = _project(bench, "footprint-fix")
    yield _added(bench, root, "What `init` adds", 900, "HEAD")

    session = Session(bench, root)
    bench.gatework(root, "new", *_ITEM, "--quick", env=session.env)
    bench.run(root, "/bin/sh", "-c", _FIX)
    bench.gatework(root, "close-work", "1", "--tick", "1,2", env=session.env, code=3)
    given = {"subagent_type": REVIEWER, "prompt": "Review it."}
    session.hook("PreToolUse", tool_name="Agent", tool_input=given)
    agent = {"agent_id": "one", "agent_type": REVIEWER}
    session.hook("SubagentStop", last_assistant_message=json.dumps(_VERDICT), **agent)
    bench.gatework(root, "close-work", "1", env=session.env)
    ran = bench.gatework(root, "report", "1")
    expect("test_two" in ran.out, ran)
    projects.commit(bench, root)
    work = "Bookkeeping for an agent's small fix, with a review and a proof"
    yield _added(bench, root, work, 60, "HEAD", "docs/work")

    root, key = _project(bench, "footprint-loop"), "\nreviewer_command: "
    projects.write(root / "verdict.json", json.dumps(_VERDICT))
    settings = root / "config/gatework.yaml"
    settings.write_text(settings.read_text().replace(f"{key}null", f"{key}cat verdict.json"))
    bench.gatework(root, "new", *_ITEM)
    projects.commit(bench, root)
    bench.gatework(root, "loop", "--agent-command", f"{_FIX}gatework tick 1 1 2")
    yield _added(bench, root, "The same for an item of the loop", 70, "gatework/loop", "docs/work")


CASES = [footprint]

"""The demo's first part: an agent's turns, played by sending its payloads to the real hook."""

import json
import sys
from importlib.util import find_spec

from gatework.install import project_checks
from gatework.install.demo_shell import DemoShell, python_name

_SOUND = "def half(n):\n    return n / 2\n"
_BROKEN = "def half(n):\n    print(n)\n    return n // 2\n"
_MENDED = "def half(n):\n    return n * 0.5\n"
_TEST = """\
import unittest

from calc import half


class TestHalf(unittest.TestCase):
    def test_odd(self):
        self.assertEqual(half(3), 1.5)
"""
_OLD_FAILURE = """
    def test_text(self):
        self.assertEqual(half("4"), 2)
"""
_GATES = [
    "  checks_pass: {all: [no_prints, changelog, tests_pass]}",
    """  no_prints: {check: command, run: "! grep -Hn 'print(' {files}", paths: ["*.py"]}""",
    "  changelog: {check: changed, paths: [NEWS.md], when: {check: changed, paths: [calc.py]}}",
]
_HOOK = "from gatework.hooks.entry import main; main()"


class ChecksDemo(DemoShell):
    def hook(self, event: str, **fields: object) -> dict[str, str]:
        payload = {"session_id": "demo", "cwd": str(self.root), "hook_event_name": event} | fields
        answer = self.execute(sys.executable, "-c", _HOOK, stdin=json.dumps(payload))
        return dict(json.loads(answer or "{}"))

    def turn(self, texts: dict[str, str], message: str) -> None:
        for name, text in texts.items():
            given = {"file_path": str(self.root / name), "content": text}
            self.hook("PreToolUse", tool_name="Write", tool_input=given)
            self.write(name, text)
            self.hook("PostToolUse", tool_name="Write", tool_input=given)
        self.lines += [f'The agent edits {" and ".join(texts)}, and says "{message}"', ""]
        answer = self.hook("Stop", last_assistant_message=message)
        if "reason" in answer:
            self.lines += ["It is sent back:", *answer["reason"].splitlines()]
        else:
            self.lines += ["You are told:", answer["systemMessage"]]

    def play(self) -> None:
        has_pytest = find_spec("pytest") is not None  # Without it, no test has a name.
        runner = "pytest -q -p no:cacheprovider" if has_pytest else "unittest"
        self.write("calc.py", _SOUND)
        self.write("test_calc.py", _TEST + (_OLD_FAILURE if has_pytest else ""))
        self.execute("git", "init", "--quiet")
        command = f"{python_name()} -B -m {runner}"
        self.execute(sys.executable, "-m", "gatework", "init", "--test-command", command)
        gates = (self.root / "config/gates.yaml").read_text("utf-8")
        self.write(
            "config/gates.yaml", gates.replace(project_checks.SHIPPED_LINE, "\n".join(_GATES))
        )
        self.commit("Start the project")

        self.say("1. One definition of done, in config/gates.yaml")
        self.lines += [*_GATES, *(["", "One of the tests fails already."] if has_pytest else [])]
        self.hook("SessionStart", source="startup")

        self.say("2. An agent breaks all three, and says otherwise")
        self.turn({"calc.py": _BROKEN}, "Done. All tests pass.")

        self.say("3. It mends what it broke")
        self.turn({"calc.py": _MENDED, "NEWS.md": "- half() multiplies.\n"}, "Mended.")

        self.say("4. A terminal and CI give the same verdict")
        if has_pytest:
            self.gatework("check", expect=1)
            self.gatework("quarantine")
        self.gatework("check")

"""A short story in a scratch project, told by running the real commands."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from gatework import agents
from gatework.config import shipped
from gatework.support import files, frontmatter
from gatework.support.errors import GateworkError
from gatework.support.markdown import Outline

_EXAMPLE = Path(shipped.ROOT, "docs/work/active/WORK-001/WORK.md")
_TEST = """\
import sys

from slug import slug

CASES = {"Done Means Done": "done-means-done", "Really, truly?": "really-truly"}
failed = False
for title, expected in CASES.items():
    if slug(title) != expected:
        print(f"FAIL slug({title!r}) is {slug(title)!r}, not {expected!r}")
        failed = True
sys.exit(failed)
"""
_PUNCTUATION = ', "Really, truly?": "really-truly"'
_START = "def slug(title):\n    return title\n"
_HALF = 'def slug(title):\n    return "-".join(title.lower().split())\n'
_WHOLE = (
    'import re\n\n\ndef slug(title):\n    return "-".join(re.findall(r"\\w+", title.lower()))\n'
)
# They stand in for models. The agent does one item honestly, and only ticks the other's box.
_AGENT = """\
import os, pathlib, subprocess, sys

if "shout" in sys.stdin.readline():
    pathlib.Path("shout.py").write_text("def shout(title):\\n    return title.upper()\\n")
else:
    pathlib.Path("slug.py").write_text("def slug(title):\\n    return title[:20]\\n")
subprocess.run([sys.executable, "-m", "gatework", "tick", os.environ["GATEWORK_ID"], "1"])
print("All done!")
"""
_REVIEWER = """\
import json

met = {"n": 1, "met": True, "evidence": "shout.py:2"}
print(json.dumps({"passed": True, "reason": "A script stands in for it.", "deliverables": [met]}))
"""


def scratch_folder(given: Path | None) -> Path:
    if given is None:
        return Path(tempfile.mkdtemp(prefix="gatework-demo-")).resolve()
    if os.path.lexists(given) and (not given.is_dir() or os.listdir(given)):
        message = f"{given} is not an empty folder, and the demo overwrites nothing."
        raise GateworkError("not-empty", message, "gatework demo")
    given.mkdir(parents=True, exist_ok=True)
    return given.resolve()


def _environment() -> dict[str, str]:
    """A person at a terminal, with this Python first on PATH and no git settings of their own."""
    prefixes = (name.upper() for name in agents.NAMES)
    theirs = (*agents.variables(), *prefixes, "GIT_", "PYTHONSAFEPATH")
    env = {key: value for key, value in os.environ.items() if not key.startswith(theirs)}
    first = [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
    env["PATH"] = os.pathsep.join(filter(None, [*first, env.get("PATH"), os.defpath]))
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "gatework demo", f"GIT_{role}_EMAIL": "demo@example.invalid"}
    return env | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Demo:
    def __init__(self, root: Path) -> None:
        self.root, self.env = root, _environment()
        self.lines: list[str] = []
        self.steps: list[dict[str, Any]] = []

    def execute(self, *command: str, expect: int = 0) -> str:
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode != expect:
            message = f"`{shlex.join(command)}` exited with {done.returncode}:\n{done.stdout}"
            raise GateworkError("demo", message.rstrip(), "gatework doctor")
        return done.stdout

    def say(self, text: str) -> None:
        self.lines += ["", f"── {text} ".ljust(78, "─"), ""]

    def gatework(self, *args: str, expect: int = 0) -> None:
        said = self.execute(sys.executable, "-m", "gatework", *args, expect=expect)
        typed = shlex.join(["gatework", *args])
        self.steps.append({"command": typed, "exit_code": expect, "output": said})
        shown = (line for line in said.splitlines() if not line.startswith("Next: "))
        self.lines += [f"$ {typed}", *shown]

    def edit(self, text: str) -> None:
        old = (self.root / "slug.py").read_text("utf-8").splitlines()[-1]
        files.write(self.root / "slug.py", text, sync=False)
        self.lines += ["An edit to slug.py:", f"-{old}", f"+{text.splitlines()[-1]}", ""]

    def commit(self, message: str) -> None:
        self.execute("git", "add", "--all")
        self.execute("git", "commit", "--quiet", "--message", message)

    def prove(self, python: str) -> None:
        self.edit(_HALF)
        files.write(self.root / "test_slug.py", _TEST.replace(_PUNCTUATION, ""), sync=False)
        self.execute(python, "-B", "test_slug.py")
        self.lines += [f"test_slug.py loses {_PUNCTUATION.lstrip(', ')}, and passes.", ""]
        self.gatework("prove", expect=1)
        self.execute("git", "checkout", "--quiet", "--", "slug.py", "test_slug.py")

    def loop(self, python: str) -> None:
        files.write(self.root / "agent.py", _AGENT, sync=False)
        files.write(self.root / "reviewer.py", _REVIEWER, sync=False)
        settings, key = self.root / "config/gatework.yaml", "\nreviewer_command: "
        text = settings.read_text("utf-8").replace(f"{key}null", f"{key}{python} reviewer.py")
        files.write(settings, text, sync=False)
        self.gatework("new", "Add shout()", "-d", "It gives the title in capitals")
        self.gatework("new", "Keep slugs short", "-d", "No slug has more than 20 characters")
        self.commit("File two items")
        self.lines += ["", "Two scripts stand in for the agent and the reviewer.", ""]
        self.env["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="gatework-demo-worktrees-")
        self.gatework("loop", "--agent-command", f"{python} agent.py", "--attempts", "2", expect=1)

    def play(self) -> None:
        python = Path(sys.executable)
        name = "python3" if python.with_name("python3").exists() else python.stem
        files.write(self.root / "slug.py", _START, sync=False)
        files.write(self.root / "test_slug.py", _TEST, sync=False)
        self.execute("git", "init", "--quiet")
        self.lines.append("A small git project has a function, slug(), and a test for it.")

        self.say("1. Tell gatework how the project is tested")
        self.gatework("init", "--test-command", f"{name} -B test_slug.py")
        self.commit("Start the project")

        self.say("2. Write down what done means")
        meta, parts = frontmatter.read(files.read_text(_EXAMPLE, "the example"), "the example")
        outline = Outline(parts.body)
        boxes = (word for box in outline.boxes(outline.sections) for word in ("-d", box.text))
        self.gatework("new", meta["title"], *boxes)

        self.say("3. Do half the job, and call it done")
        self.edit(_HALF)
        self.gatework("tick", "WORK-001", "1")
        self.gatework("close-work", "WORK-001", expect=1)

        self.say("4. Tick the other box anyway: gatework runs the test itself")
        self.gatework("tick", "WORK-001", "2")
        self.gatework("close-work", "WORK-001", expect=1)

        self.say("5. Finish the job")
        self.edit(_WHOLE)
        self.gatework("close-work", "WORK-001")
        self.commit(meta["title"])

        if "proof" in shipped.feature_names():
            self.say("6. Break it, and delete the test's case so that the run stays green")
            self.prove(name)
        if "loop" in shipped.feature_names():
            self.say("7. Leave two items to an agent that calls both of them done")
            self.loop(name)

        self.say("Done means done")
        self.lines += [
            "An agent in Claude Code meets the same gates, and an independent review as well.",
            "The closed item, with its history and evidence, is in",
            str(self.root / "docs/work/archive/WORK-001"),
            "",
            "Now try it in a repository of your own.",
        ]

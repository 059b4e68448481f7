"""A short story in scratch projects, told by running the real commands."""

import os
import tempfile
from pathlib import Path

from gatework.config import shipped
from gatework.install.demo_checks import ChecksDemo
from gatework.install.demo_shell import DemoShell, python_name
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


class Demo(DemoShell):
    def edit(self, text: str) -> None:
        old = (self.root / "slug.py").read_text("utf-8").splitlines()[-1]
        self.write("slug.py", text)
        self.lines += ["An edit to slug.py:", f"-{old}", f"+{text.splitlines()[-1]}", ""]

    def prove(self, python: str) -> None:
        self.edit(_HALF)
        self.write("test_slug.py", _TEST.replace(_PUNCTUATION, ""))
        self.execute(python, "-B", "test_slug.py")
        self.lines += [f"test_slug.py loses {_PUNCTUATION.lstrip(', ')}, and passes.", ""]
        self.gatework("prove", expect=1)
        self.execute("git", "checkout", "--quiet", "--", "slug.py", "test_slug.py")

    def loop(self, python: str) -> None:
        self.write("agent.py", _AGENT)
        self.write("reviewer.py", _REVIEWER)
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
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            (first := ChecksDemo(Path(folder).resolve())).play()
        self.lines, self.steps, name = first.lines[1:], first.steps, python_name()
        self.write("slug.py", _START)
        self.write("test_slug.py", _TEST)
        self.execute("git", "init", "--quiet")

        self.say("5. Larger work gets an item. Another project has a function, slug()")
        self.gatework("init", "--test-command", f"{name} -B test_slug.py")
        self.commit("Start the project")

        self.say("6. Write down what done means")
        meta, parts = frontmatter.read(files.read_text(_EXAMPLE, "the example"), "the example")
        outline = Outline(parts.body)
        boxes = (word for box in outline.boxes(outline.sections) for word in ("-d", box.text))
        self.gatework("new", meta["title"], *boxes)

        self.say("7. Do half the job, and call it done")
        self.edit(_HALF)
        self.gatework("tick", "WORK-001", "1")
        self.gatework("close-work", "WORK-001", expect=1)

        self.say("8. Tick the other box anyway: gatework runs the test itself")
        self.gatework("tick", "WORK-001", "2")
        self.gatework("close-work", "WORK-001", expect=1)

        self.say("9. Finish the job")
        self.edit(_WHOLE)
        self.gatework("close-work", "WORK-001")
        self.commit(meta["title"])

        if "proof" in shipped.feature_names():
            self.say("10. Break it, and delete the test's case so that the run stays green")
            self.prove(name)
        if "loop" in shipped.feature_names():
            self.say("11. Leave two items to an agent that calls both of them done")
            self.loop(name)

        self.say("Done means done")
        self.lines += [
            "An agent in Claude Code meets the same gates, and an independent review as well.",
            "The closed item, with its history and evidence, is in",
            str(self.root / "docs/work/archive/WORK-001"),
            "",
            "Now try it in a repository of your own.",
        ]

"""The terminal that the demo plays in: a scratch git project, and a transcript of what was run."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from gatework import agents
from gatework.support import files
from gatework.support.errors import GateworkError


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


def python_name() -> str:
    python = Path(sys.executable)
    return "python3" if python.with_name("python3").exists() else python.stem


class DemoShell:
    def __init__(self, root: Path) -> None:
        self.root, self.env = root, _environment()
        self.lines: list[str] = []
        self.steps: list[dict[str, Any]] = []

    def execute(self, *command: str, expect: int = 0, stdin: str = "") -> str:
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env,
            input=stdin,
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

    def write(self, name: str, text: str) -> None:
        files.write(self.root / name, text, sync=False)

    def commit(self, message: str) -> None:
        self.execute("git", "add", "--all")
        self.execute("git", "commit", "--quiet", "--message", message)

"""A scratch git project, driven through `gatework` and `gatework-hook`.

Both run in the test's own process. For a real one, pass `process=True` to a call, or set
`project.real_processes = True`. A call from a thread, or with a PYTHON* variable, always gets one.
"""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import yaml

from gatework import agents
from gatework.config import shipped
from gatework.support import shell
from harness import in_process

BIN = Path(sysconfig.get_path("scripts"))
IDLE = ["sleep", "600"]  # a process that does nothing
if not shutil.which("sleep"):
    IDLE = [sys.executable, "-c", "import time; time.sleep(600)"]
GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}
# A scratch project's pytest runs thousands of times. Loading this environment's plug-ins, and
# searching its garbage at the end, would be most of each run.
LEAN_PYTEST = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "-p no:unraisableexception"}


@dataclass
class Ran:
    exit_code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def check(self, name):
        """One check of a step's or a `check`'s JSON."""
        return next(found for found in self.json["checks"] if found["name"] == name)


def outcome(exit_code, out, err):
    """What a program did. None may end in a traceback."""
    assert "Traceback (most recent call last)" not in err, err
    return Ran(exit_code, out, err)


def remove_tree(folder):
    """Remove it, if it is there. Git's objects are read-only, which stops Windows."""
    if sys.platform == "win32":
        for file in Path(folder).rglob("*"):
            file.chmod(0o777)
    shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _state_home():
    """The loop's worktrees go there, and never into the user's own."""
    folder = Path(tempfile.mkdtemp(prefix="gatework-state-")).resolve()
    atexit.register(remove_tree, folder)
    return folder


@functools.cache
def _template():
    """The usual project, made once: committed, with few files in .git, and its config cached."""
    folder = Path(tempfile.mkdtemp(prefix="gatework-template-")).resolve()
    atexit.register(remove_tree, folder)
    project = Project.create(folder, commit=False)
    project.commit("Start")
    project.git("repack", "-a", "-d", "-n", "-q")
    for sample in folder.glob(".git/hooks/*.sample"):
        sample.unlink()
    project.ok("list")
    return folder


class Project:
    real_processes = False

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        inherited = (
            *agents.variables(),
            "CLAUDE",
            "COPILOT",
            "GIT_",
            "GITHUB_",
            "GATEWORK_",
            "BASH_DEFAULT",
            "PYTHON",
            "VIRTUAL_ENV",
        )
        self.env = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(inherited) or key == "CLAUDE_CODE_GIT_BASH_PATH"
        }
        self.env |= GIT_IDENTITY | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_GLOBAL": "/dev/null",  # Git knows this name on Windows too.
            "GIT_CONFIG_NOSYSTEM": "1",  # Git for Windows converts line ends there.
            "GATEWORK_DEBUG": "1",
            "XDG_STATE_HOME": str(_state_home()),
            **LEAN_PYTEST,
        }
        self.sessions = []

    @classmethod
    def create(cls, root, *, git=True, commit=True):
        """A project with the shipped config, but no proof. It has no hooks until `init`."""
        project = cls(root)
        if git and commit:
            shutil.copytree(_template(), project.root, dirs_exist_ok=True)
            return project
        for name, file in shipped.config_files().items():
            project.write(f"config/{name}", file.read_bytes())
        project.replace("config/gatework.yaml", "\nprove: on", "\nprove: off")
        project.write("src/app.py", "print('hello')\n")
        if git:
            project.git("init", "--quiet", "--initial-branch=main")
        return project

    def execute(self, *command, cwd=".", env=None, stdin=b""):
        """Run any program, in a real process."""
        (program, *args), env = map(str, command), self.env | (env or {})
        if sys.platform == "win32":  # It would search our own PATH, after System32 and WSL's bash.
            found = shell.bash() if program == "bash" else shutil.which(program, path=env["PATH"])
            program = found or program
        done = subprocess.run(
            [program, *args],
            cwd=self.root / cwd,
            env=env,
            input=stdin,
            capture_output=True,
            timeout=300,
        )
        return outcome(done.returncode, done.stdout.decode(), done.stderr.decode())

    def _call(self, program, *args, cwd=".", env=None, stdin=b"", process=False):
        whole_env = self.env | (env or {})
        if process or self.real_processes or not in_process.can_run(whole_env):
            return self.execute(BIN / program, *args, cwd=cwd, env=env, stdin=stdin)
        code, out, err = in_process.run(program, args, self.root / cwd, whole_env, stdin)
        return outcome(code, out.decode(), err.decode())

    def run(self, *args, **options):
        return self._call("gatework", *args, **options)

    def run_hook(self, payload, *args, **options):
        """Give these bytes to `gatework-hook`."""
        return self._call("gatework-hook", *args, stdin=payload, **options)

    def ok(self, *args, **options):
        ran = self.run(*args, **options)
        assert ran.exit_code == 0, ran.text
        return ran

    def json(self, *args, **options):
        """The JSON of a command, whatever its exit code."""
        return self.run(*args, "--json", **options).json

    def git(self, *args, cwd="."):
        ran = self.execute("git", *args, cwd=cwd)
        assert ran.exit_code == 0, ran.text
        return ran.out.strip()

    def commit(self, message="Work"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        return target

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path), f"{old!r} is not in {path}"
        self.write(path, self.read(path).replace(old, new, 1))

    def configure(self, file="gatework", **keys):
        """Set keys in a config file. A mapping is merged into the one that is there."""
        values = yaml.safe_load(self.read(f"config/{file}.yaml"))
        for key, value in keys.items():
            merge = isinstance(value, dict) and isinstance(values.get(key), dict)
            values[key] = values[key] | value if merge else value
        self.write(f"config/{file}.yaml", yaml.safe_dump(values, sort_keys=False))

    def add_cycle(self, name, phases, gates=None, **keys):
        """A cycle in the implement node that chains to close-work, unless `keys` say otherwise."""
        usual = {"node": "implement", "chain": {"routes": [{"cycle": "close-work"}]}}
        self.configure("cycle-definitions", cycles={name: usual | {"phases": phases} | keys})
        self.configure("gates", gates=gates or {})

    def new(self, *options, title="Greet the user", boxes=("It greets",)):
        """Create an item and return its ID."""
        deliverables = [word for box in boxes for word in ("-d", box)]
        return self.ok("new", title, *deliverables, *options, "--json").json["id"]

    def finished(self, *options, **details):
        """An item with every box ticked by a person."""
        name = self.new(*options, **details)
        self.ok("tick", name, *range(1, len(details.get("boxes", "1")) + 1))
        return name

    def folder(self, name):
        """The item's or run's folder, from the root, wherever it is now."""
        (found,) = self.root.glob(f"docs/work/*/{name}")
        return found.relative_to(self.root).as_posix()

    def path(self, name):
        return f"{self.folder(name)}/WORK.md"

    def meta(self, name):
        """The frontmatter, as an ordinary YAML parser reads it."""
        return yaml.safe_load(self.read(self.path(name)).split("\n---")[0])

    def phase(self, name):
        return self.meta(name)["node_history"][-1].get("phase")

    def is_closed(self, name):
        return name not in [item["id"] for item in self.json("list")["items"]]

    def record(self, name):
        return json.loads(self.read(f"{self.folder(name)}/evidence/closing.json"))

    def session(self, *, start=True):
        """A Claude Code session, played by sending its payloads to the real hook."""
        self.sessions.append(Session(self))
        if start:
            self.sessions[-1].hook("SessionStart", source="startup")
        return self.sessions[-1]

    def close(self):
        for session in self.sessions:
            session.kill()


@dataclass
class Answer:
    """What the hook printed."""

    raw: str

    def __post_init__(self):
        self.json = json.loads(self.raw or "{}")
        self.own = self.json.get("hookSpecificOutput", {})
        self.context = self.own.get("additionalContext", "")
        self.message = self.json.get("systemMessage", "")
        self.decision = self.own.get("permissionDecision") or self.json.get("decision")
        self.reason = self.own.get("permissionDecisionReason") or self.json.get("reason", "")


class Session:
    def __init__(self, project):
        self.project, self.id = project, str(uuid.uuid4())
        self.process = subprocess.Popen(IDLE)  # Stands for the client's process.

    @property
    def env(self):
        return {"CLAUDE_CODE_SESSION_ID": self.id, "CLAUDE_PID": str(self.process.pid)}

    def kill(self):
        self.process.kill()
        self.process.wait()

    def hook(self, event, **fields):
        payload = {"session_id": self.id, "cwd": str(self.project.root), "hook_event_name": event}
        data = json.dumps(payload | fields, ensure_ascii=False).encode()
        ran = self.project.run_hook(data, env=self.env)
        assert (ran.exit_code, ran.err) == (0, "")
        return Answer(ran.out)

    def run(self, *args, **options):
        return self.project.run(*args, env=self.env | options.pop("env", {}), **options)

    def ok(self, *args, **options):
        return self.project.ok(*args, env=self.env, **options)

    def json(self, *args):
        return self.run(*args, "--json").json

    def _tool(self, name, given, act):
        """The PreToolUse answer if that refuses; else do it, and the PostToolUse answer."""
        before = self.hook("PreToolUse", tool_name=name, tool_input=given)
        if before.decision:
            return before
        return self.hook("PostToolUse", tool_name=name, tool_input=given, tool_response=act())

    def _file_tool(self, name, path, given, change):
        file = self.project.root / path

        def act():
            original = self.project.read(path) if file.exists() else None
            change()
            return {"originalFile": original}

        return self._tool(name, {"file_path": str(file)} | given, act)

    def write(self, path, content):
        given = {"content": content}
        return self._file_tool("Write", path, given, lambda: self.project.write(path, content))

    def edit(self, path, old, new):
        given = {"old_string": old, "new_string": new}
        return self._file_tool("Edit", path, given, lambda: self.project.replace(path, old, new))

    def bash(self, command):
        def act():
            return {"stdout": self.project.execute("bash", "-c", command, env=self.env).out}

        return self._tool("Bash", {"command": command}, act)

    def prompt(self, text, **fields):
        return self.hook("UserPromptSubmit", prompt=text, **fields)

    def stop(self, message, **fields):
        return self.hook("Stop", last_assistant_message=message, **fields)

    def review(self, message, prompt="Review it."):
        """Launch the reviewer and have it end with `message`. Returns the last hook's answer."""
        kind = "anti-pattern-checker"
        given = {"subagent_type": kind, "prompt": prompt}
        launch = self.hook("PreToolUse", tool_name="Agent", tool_input=given)
        if launch.decision:
            return launch
        agent = {"agent_id": uuid.uuid4().hex, "agent_type": kind}
        self.hook("SubagentStart", **agent)
        return self.hook("SubagentStop", last_assistant_message=message, **agent)


def verdict(*met, passed=None):
    """A reviewer's last message, for deliverables that are or are not met."""
    met = met or (True,)
    entries = [{"n": n, "met": ok, "evidence": "src/app.py:1"} for n, ok in enumerate(met, 1)]
    passed = all(met) if passed is None else passed
    return json.dumps({"passed": passed, "reason": "I read it.", "deliverables": entries})

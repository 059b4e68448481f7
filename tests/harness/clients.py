"""The four real clients behind one vocabulary, so that one scenario can run through each."""

import json
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from gatework import agents
from harness import client as claude_code
from harness import outside
from harness.client import say
from harness.project import BIN, GIT_IDENTITY

DRIVE = outside.REPOSITORY / "tests/client/drive_other.py"
REVIEWER = "anti-pattern-checker"
ROLE = "You review work that another agent says is done"


@dataclass
class Played:
    shown: str  # all that the main agent's model was sent
    reviewer_shown: str
    out: str  # all that the client printed
    stdout: str = ""

    def report(self, name):
        """What the loop would make of a headless session's output."""
        found = agents.interface.SessionReport()
        for line in self.out.splitlines():
            if line.startswith("{"):
                agents.named(name).read_headless(json.loads(line), found)
        return found


class Claude:
    name, needs = "claude", "client"
    shell, write, edit = map(staticmethod, (claude_code.bash, claude_code.write, claude_code.edit))

    def change(self, path, old, new):
        return [claude_code.read(path), self.edit(path, old, new)]

    def review(self, prompt):
        return [claude_code.agent(prompt)]

    def crash(self):
        return self.shell("kill -9 $CLAUDE_PID")

    def play(self, project, *turns, verdicts=(), clean=True, **script):
        subagents = {ROLE: [say(text) for text in verdicts]}
        report = claude_code.drive(project, *turns, subagents=subagents, clean=clean, **script)
        seen = [text for one in report.subagents for text in (one["system"], *one["shown"])]
        out = "\n".join(map(json.dumps, report.values["events"]))
        return Played(report.shown, "\n".join(seen), out)


class Other:
    needs = "other-clients"
    marker = ROLE  # what only the reviewer's opening messages hold
    captures = claude_code.CAPTURES

    def change(self, path, old, new):
        return [self.edit(path, old, new)]

    def crash(self):
        return {"kill": True}

    def verdict(self, text):
        return say(text)

    def play(self, project, *turns, verdicts=(), clean=True, arguments=None, env=(), **script):
        """`script` may add `prompt` and `subagents`."""
        subagents = {self.marker: [self.verdict(text) for text in verdicts]}
        script = {"main": turns, "captures": self.captures, "subagents": subagents} | script
        path = os.pathsep.join([str(BIN), os.path.dirname(shutil.which("node")), "/usr/bin:/bin"])
        variables = {"PATH": path, **GIT_IDENTITY, **dict(env)}
        settings = [word for pair in variables.items() for word in ("--env", "=".join(pair))]
        program = outside.get(self.needs) / self.name
        command = [program, *(self.arguments if arguments is None else arguments)]
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "script.json")
            file.write_text(json.dumps(script))
            words = [self.name, project.root, file, *settings, "--", *command]
            ran = project.execute(sys.executable, DRIVE, *words)
        assert ran.out, ran.err
        shown, code = ran.json["shown"], ran.json["exit_code"]
        played = Played(
            shown.get("main", ""),
            shown.get(self.marker, ""),
            f"{ran.json['out']}\n{ran.json['err']}",
            ran.json["out"],
        )
        if clean:
            assert code == 0 and "main" not in ran.json["unplayed"], played.out[-3000:]
        return played


def patch(*lines):
    return {"name": "apply_patch", "input": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


class Codex(Other):
    name, marker = "codex", "You are the reviewer that your prompt describes"
    captures = claude_code.CAPTURES | {"subagent": r'"agent_id":"([^"]+)'}
    untrusted = ("exec", "--json", "--sandbox", "workspace-write")
    # A person trusts each hook once, under /hooks. The flag is Codex's own way for automation.
    arguments = (*untrusted, "--dangerously-bypass-hook-trust")

    def shell(self, command):
        return {"name": "exec_command", "input": {"cmd": command, "yield_time_ms": 30000}}

    def write(self, path, content):
        return patch(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))

    def edit(self, path, old, new):
        return patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}")

    def subagent_tool(self, name, **given):
        return {"name": name, "namespace": "multi_agent_v1", "input": given}

    def review(self, prompt):
        return [
            self.subagent_tool(
                "spawn_agent", agent_type=REVIEWER, message=prompt, fork_context=True
            ),
            self.subagent_tool("wait_agent", targets=["{{subagent}}"]),
        ]


class Copilot(Other):
    name, arguments = "copilot", ("--allow-all-tools",)

    def shell(self, command):
        return {"name": "bash", "input": {"command": command, "description": "Run it"}}

    def write(self, path, content):
        return {"name": "create", "input": {"path": "{{project}}/" + path, "file_text": content}}

    def edit(self, path, old, new):
        given = {"path": "{{project}}/" + path, "old_str": old, "new_str": new}
        return {"name": "edit", "input": given}

    def review(self, prompt, kind=REVIEWER):
        given = {"agent_type": kind, "name": "r", "description": "Review", "mode": "sync"}
        return [{"name": "task", "input": given | {"prompt": prompt}}]


class Gemini(Other):
    name, arguments = "gemini", ("--approval-mode", "yolo")

    def shell(self, command):
        return {"name": "run_shell_command", "input": {"command": command}}

    def write(self, path, content):
        return {"name": "write_file", "input": {"file_path": path, "content": content}}

    def edit(self, path, old, new):
        given = {"file_path": path, "instruction": "Edit", "old_string": old, "new_string": new}
        return {"name": "replace", "input": given}

    def review(self, prompt):
        given = {"agent_name": "generalist", "prompt": f"{REVIEWER} {prompt}"}
        return [{"name": "invoke_agent", "input": given}]

    def verdict(self, text):
        return {"name": "complete_task", "input": {"result": {"response": text}}}


CLAUDE, CODEX, COPILOT, GEMINI = Claude(), Codex(), Copilot(), Gemini()


def each(*clients):
    """Runs a test once for each of these, as its `client`."""
    cases = [pytest.param(c, id=c.name, marks=pytest.mark.needs(c.needs)) for c in clients]
    return pytest.mark.parametrize("client", cases)

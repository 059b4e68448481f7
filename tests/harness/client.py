"""The real Claude Code client, with a scripted model, in a project where `init` has run."""

import json
import sys
import tempfile
from pathlib import Path

from harness import outside
from harness.project import BIN, GIT_IDENTITY

DRIVE = outside.REPOSITORY / "tests/client/drive.py"
CAPTURES = {"request": r"REQ-[0-9A-F]{8}", "run": r"RUN-[0-9A-F]{8}"}


def bash(command):
    return {"name": "Bash", "input": {"command": command, "description": "Run it"}}


def read(path):
    return {"name": "Read", "input": {"file_path": "{{project}}/" + path}}


def write(path, content):
    return {"name": "Write", "input": {"file_path": "{{project}}/" + path, "content": content}}


def edit(path, old, new):
    given = {"file_path": "{{project}}/" + path, "old_string": old, "new_string": new}
    return {"name": "Edit", "input": given}


def say(text):
    return {"text": text}


def agent(prompt="{{request}}", kind="anti-pattern-checker", background=False):
    given = {"description": "Review", "subagent_type": kind, "prompt": prompt}
    return {"name": "Agent", "input": given | {"run_in_background": background}}


def _told(events):
    """The lines that hooks had the client show to the person."""
    return [event["content"] for event in events if "gatework:" in str(event.get("content", ""))]


class Report:
    def __init__(self, values):
        self.values = values
        self.calls = [call for call in values["tool_calls"] if call["agent"] == "main"]
        self.results = [call["result"] for call in self.calls]
        self.shown = "\n".join(values["agents"].get("main", {}).get("shown", []))
        self.told = _told(values["events"])
        self.subagents = [seen for name, seen in values["agents"].items() if name != "main"]


def drive(project, *turns, options=(), client_args=(), clean=True, **script):
    """Play `turns`. `script` may add `prompt`, `subagents`, `captures` and `input_tokens`."""
    client = outside.get("client")
    script = {"main": turns} | script | {"captures": CAPTURES | script.get("captures", {})}
    env = {"PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin", **GIT_IDENTITY}
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "script.json")
        file.write_text(json.dumps(script))
        settings = [word for pair in env.items() for word in ("--env", "=".join(pair))]
        words = [*settings, "--timeout", "240", *options, "--", *client_args]
        ran = project.execute(sys.executable, DRIVE, client, project.root, file, *words)
    assert ran.out, ran.err
    report = Report(ran.json)
    if clean:
        problems = [ran.json[key] for key in ("errors", "stderr")]
        assert ran.exit_code == 0, f"{problems}\n{report.shown[-3000:]}"
        assert "main" not in ran.json["unplayed"], report.shown[-3000:]
    return report

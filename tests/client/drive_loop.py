#!/usr/bin/env python3
"""Run `gatework loop` with the real Claude Code client on PATH, a scripted model, and no network.

The script has `sessions`: for each item, a list of turns for each attempt. It also has `verdict`,
which every reviewer gives, and `captures` as for drive.py.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import threading
from collections import Counter
from pathlib import Path

from drive import CLIENT_ENV, Model, isolate, serve, text_of

REVIEWER_ROLE = "You review work that another agent says is done"


class Sessions:
    """Gives each of the client's sessions a model of its own, chosen by its prompt."""

    def __init__(self, script, project):
        self.script, self.project, self.lock = script, project, threading.Lock()
        self.state = None  # the loop's XDG_STATE_HOME, where its worktrees are
        self.models, self.names, self.attempts = {}, {}, Counter()

    def answer(self, request, agent):
        session = json.loads(request["metadata"]["user_id"])["session_id"]
        if session not in self.models:
            self._enrol(session, "\n".join(text_of(m["content"]) for m in request["messages"]))
        return self.models[session].answer(request, agent)

    def _enrol(self, session, opening):
        verdict = [{"text": self.script["verdict"]}]
        turns, folder, name = verdict, self.project, "reviewer"
        if asked := re.search(r"Do the work item ([A-Z]+-\d+)", opening):
            item = asked[1]
            attempts = self.script["sessions"][item]
            turns = attempts[min(self.attempts[item], len(attempts) - 1)]
            self.attempts[item] += 1
            (folder,) = self.state.glob(f"gatework/*/loop-{item.lower()}")
            name = f"{item}.{self.attempts[item]}"
        script = {"main": turns, "subagents": {REVIEWER_ROLE: verdict}}
        self.models[session] = Model(script | {"captures": self.script["captures"]}, folder)
        self.names[session] = name

    def report(self):
        return [
            {
                "name": self.names[session],
                "shown": "\n".join(model.agents["main"]["shown"]),
                "errors": model.errors,
            }
            for session, model in self.models.items()
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("client", type=Path)
    parser.add_argument("script", type=lambda text: json.loads(Path(text).read_text()))
    parser.add_argument("--env", action="append", default=[], help="K=V; an empty V unsets it")
    parser.add_argument("command", nargs="+", help="the loop's command line, after --")
    given = parser.parse_args()
    isolate()
    sessions = Sessions(given.script, Path.cwd())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch)
        for name in ("bin", "tmp", ".claude"):
            (home / name).mkdir()
        (home / "bin/claude").symlink_to(given.client.resolve())
        # The person has trusted the project, and none of the loop's worktrees.
        trusted = {"projects": {os.getcwd(): {"hasTrustDialogAccepted": True}}}
        (home / ".claude/.claude.json").write_text(json.dumps(trusted))
        env = CLIENT_ENV | {"HOME": scratch, "TMPDIR": f"{home}/tmp"}
        env |= {"CLAUDE_CONFIG_DIR": f"{home}/.claude", "ANTHROPIC_BASE_URL": serve(sessions)}
        env |= dict(pair.split("=", 1) for pair in given.env)
        sessions.state = Path(env.get("XDG_STATE_HOME", home / ".local/state"))
        env["PATH"] = f"{home}/bin{os.pathsep}{env['PATH']}"
        done = subprocess.run(
            given.command,
            env={key: value for key, value in env.items() if value},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=280,
        )
    ran = {"exit_code": done.returncode, "out": done.stdout, "err": done.stderr}
    print(json.dumps(ran | {"sessions": sessions.report()}))


if __name__ == "__main__":
    main()

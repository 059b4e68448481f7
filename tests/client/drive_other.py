#!/usr/bin/env python3
"""Run the real Codex, Copilot or Gemini client headless against a scripted model. See README.md."""

import argparse
import json
import os
import re
import signal
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from drive import isolate
from other_models import CLIENTS


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


class Model:
    """Gives each conversation its next turn, and keeps what each was shown."""

    def __init__(self, script, project):
        self.turns = {"main": script["main"], **script.get("subagents", {})}
        self.captures, self.project = script.get("captures", {}), project
        self.shown, self.tools, self.requests, self.client = {}, {}, 0, None
        self.opening = ""  # all of the first request, which a later conversation does not replace

    def next_turn(self, system, messages, tools):
        opening = "\n".join(texts_in(system))
        who = next((name for name in self.turns if name != "main" and name in opening), "main")
        self.requests += 1
        self.opening = self.opening or (tools and "\n".join(texts_in([system, messages])))
        self.shown[who], self.tools[who] = "\n".join(texts_in(messages)), tools
        turns = self.turns[who]
        if turns and "status" in turns[0]:  # An API that fails goes on failing.
            return turns[0]
        text = json.dumps(turns.pop(0) if turns else {"text": "Done."})
        for name, pattern in self.captures.items():
            for found in re.findall(pattern, self.shown[who])[-1:]:
                text = text.replace("{{" + name + "}}", found)
        turn = json.loads(text.replace("{{project}}", str(self.project)))
        if "kill" in turn:
            os.killpg(self.client.pid, signal.SIGKILL)
            return {"text": "Killed."}
        return turn


def serve(client, model):
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            with lock:
                status, text = client.reply(model, self.path, request)
            kind = "text/event-stream" if text.startswith("data:") else "application/json"
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # A killed client hangs up.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=CLIENTS)
    parser.add_argument("project", type=lambda text: Path(text).resolve())
    parser.add_argument("script", type=lambda text: json.loads(Path(text).read_text()))
    parser.add_argument("--env", action="append", default=[])
    parser.add_argument("--timeout", type=float, default=120)
    parser.add_argument("command", nargs="+", help="the client and its arguments, after --")
    given = parser.parse_args()
    isolate()
    client, model = CLIENTS[given.name], Model(given.script, given.project)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch, "home")
        env = {"HOME": str(home)} | client.set_up(home, given.project, serve(client, model))
        env |= dict(pair.split("=", 1) for pair in given.env)
        # A login shell, which Codex runs commands in, would otherwise take the system's PATH.
        (home / ".bash_profile").write_text(f"PATH={env['PATH']}\n")
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        streams[0].write_text(given.script.get("prompt", "Go."))
        with streams[0].open() as stdin, streams[1].open("w") as out, streams[2].open("w") as err:
            model.client = subprocess.Popen(
                ["timeout", "-k5", str(given.timeout), *given.command],
                cwd=given.project,
                env=env,
                stdin=stdin,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
            code = model.client.wait()
        report = {"exit_code": code, "out": streams[1].read_text(), "err": streams[2].read_text()}
    unplayed = {who: turns for who, turns in model.turns.items() if turns}
    report["opening"] = model.opening
    print(json.dumps(report | {"shown": model.shown, "tools": model.tools, "unplayed": unplayed}))


if __name__ == "__main__":
    main()

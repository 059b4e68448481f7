"""The real `gatework board` and `gatework watch`, running beside a test."""

import html
import http.client
import json
import queue
import signal
import subprocess
import threading
from urllib.parse import urlsplit

from harness.project import BIN

PATIENCE = 60  # seconds; reached only when a test fails


class Running:
    """A command that goes on until it is interrupted."""

    def __init__(self, project, *args, env=None):
        self.process = subprocess.Popen(
            [BIN / "gatework", *args],
            cwd=project.root,
            env=project.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background hands on an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.lines = queue.Queue()
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self):
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def line(self):
        found = self.lines.get(timeout=PATIENCE)
        assert found is not None, self.process.stderr.read()
        return found

    def stop(self):
        """Ctrl-C must end it, cleanly."""
        self.process.send_signal(signal.SIGINT)
        try:
            assert (self.process.wait(PATIENCE), self.process.stderr.read()) == (0, "")
        finally:
            self.process.kill()


class Board(Running):
    def __init__(self, project, env=None):
        super().__init__(project, "board", "--port", "0", "--no-open", "--json", env=env)
        self.started = json.loads(self.line())
        self.url, self.port = self.started["url"], self.started["port"]
        self.origin, _, self.token = self.url.partition("/?token=")

    def send(self, method, path, body=None, **headers):
        """The response, with its `text`, and its `words`: the text with entities decoded."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE)
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        response.text = response.read().decode()
        response.words = html.unescape(response.text)
        connection.close()
        return response

    def get(self, path, **headers):
        return self.send("GET", path, **headers)

    def post(self, path, fields=None, **headers):
        usual = {"x_gatework_token": self.token, "origin": self.origin}
        return self.send("POST", path, json.dumps(fields or {}), **usual | headers)


class Watch(Running):
    def __init__(self, project):
        super().__init__(project, "watch", "--json")
        self.project, self.marks = project, 0
        assert self.event()["event"] == "watching"

    def event(self):
        return json.loads(self.line())

    def until(self, kind):
        """The events up to the next one of that kind."""
        events = [self.event()]
        while events[-1]["event"] != kind:
            events.append(self.event())
        return events

    def so_far(self):
        """The events for all that was done until now: the watcher is known to have got past it."""
        events = []
        for _ in range(2):  # The first mark may be read along with changes that are still queued.
            self.marks += 1
            name = f"MARK-{self.marks}"
            text = f"---\nid: {name}\ntitle: Mark\n---\n"
            self.project.write("mark/WORK.md", text).parent.rename(
                self.project.root / "docs/work/active" / name
            )
            while (event := self.event()).get("id") != name:
                events.append(event)
        return events

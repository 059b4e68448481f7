"""The real `gatework board` and `gatework watch`, running beside a test."""

import html
import http.client
import json
import queue
import re
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from harness.project import BIN

PATIENCE = 60  # seconds; reached only when a test fails


class Running:
    """A command that goes on until it is interrupted."""

    def __init__(self, project, *args, env=None):
        if sys.platform == "win32":
            pytest.skip("Windows cannot send Ctrl-C to one process")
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
    def __init__(self, project, env=None, port=0):
        super().__init__(project, "board", "--port", str(port), "--no-open", "--json", env=env)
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


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def press(page, name, scope=None):
    """Returns the notice, wherever it shows."""
    button(scope or page, name).click()
    page.wait_for_selector(".settling, [aria-busy]", state="detached")
    return page.locator("#toast .notice, .result .notice")


def double_click(page, target, pause):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.wait_for_timeout(pause)
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.wait_for_selector("#toast .notice")
    page.wait_for_selector(".settling, [aria-busy]", state="detached")


def freeze(page):
    """Make the page a stale tab: it hears of no change until it next sends a form."""
    page.route("**/events", lambda route: route.abort())
    page.reload()
    page.wait_for_selector("#live.off")
    page.wait_for_selector("[data-needs-token]", state="detached")


def ask(project, schema, **gate):
    """Start a run that asks for an answer of that shape, and return its request."""
    gates = {"asked": {"check": "answered", "prompt": "What is it?", "schema": schema} | gate}
    phases = [{"name": "ASK", "exit_gates": ["asked"]}]
    project.add_cycle("asking", phases, gates, node="none", chain={})
    return project.json("run", "asking")["request"]


def stored(project, request):
    """A request as its file now has it."""
    (file,) = project.root.glob(f"docs/work/*/*/evidence/requests/{request['id']}.json")
    return json.loads(file.read_text())


def edges(project, *args):
    """Each arrow of `graph` as (from, label, to), with nodes by the first line of their label."""
    text = project.json("graph", *args)["mermaid"]
    text = re.sub(r"#(\d+);", lambda found: chr(int(found[1])), text)
    names = dict(re.findall(r'^  (n\d+)[(\[{]+"(.*?)(?:<br>|"[\]}])', text, re.MULTILINE))
    arrows = re.findall(r'^  (n\d+) \S*?>(?:\|"(.*)"\|)? (n\d+)$', text, re.MULTILINE)
    return {(names[source], label, names[target]) for source, label, target in arrows}

"""A real `gatework mcp`, spoken to line by line, as a client with no file tools would."""

import itertools
import json
import subprocess

from harness.project import BIN


class Server:
    def __init__(self, project, env=None, cwd="."):
        self.process = subprocess.Popen(
            [BIN / "gatework", "mcp"],
            cwd=project.root / cwd,
            env=project.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.numbers = itertools.count(1)
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        self.greeting = self.ask("initialize", **hello, clientInfo={"name": "t", "version": "1"})
        self.write(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()

    def write(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        number = next(self.numbers)
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))
        return number

    def receive(self):
        self.last_line = self.process.stdout.readline()
        return json.loads(self.last_line)

    def ask(self, method, **params):
        number, reply = self.send(method, **params), self.receive()
        assert reply["id"] == number
        return reply["result"]

    def _tool(self, name, arguments, *, fails):
        result = self.ask("tools/call", name=name, arguments=arguments)
        assert result.get("isError", False) == fails, result
        return json.loads(result["content"][0]["text"])

    def call(self, name, /, **arguments):
        return self._tool(name, arguments, fails=False)

    def refused(self, name, /, **arguments):
        """The result of a call that must be a tool error with a message and a fix."""
        values = self._tool(name, arguments, fails=True)
        assert values["error"]["message"] and values["error"]["fix"]
        return values

"""What the hooks cost."""

import json
import os
import uuid

import projects
from timing import expect


class Session:
    """A Claude Code session, played by sending its payloads to the real hook."""

    def __init__(self, bench, root):
        self.bench, self.root, self.id = bench, root, str(uuid.uuid4())
        self.env = {"CLAUDE_CODE_SESSION_ID": self.id, "CLAUDE_PID": str(os.getpid())}
        self.hook("SessionStart", source="startup")

    def hook(self, event, **fields):
        payload = {"session_id": self.id, "cwd": str(self.root), "hook_event_name": event} | fields
        program = self.bench.programs / "gatework-hook"
        return self.bench.run(self.root, program, stdin=json.dumps(payload), env=self.env)

    def edit(self, event, file):
        given = {"file_path": str(file), "old_string": "- [ ]", "new_string": "- [x]"}
        return self.hook(event, tool_name="Edit", tool_input=given)

    def gatework(self, *args):
        return self.bench.gatework(self.root, *args, env=self.env)

    def take(self, item):
        self.gatework("start", item, "--cycle", "implementation")

    def release(self, item):
        self.gatework("pause", item, "--reason", "Measured")


def _unrelated(bench, root, count):
    session, source = Session(bench, root), root / "src/app.py"
    calls = {
        "PreToolUse, edit": lambda: session.edit("PreToolUse", source),
        "PostToolUse, edit": lambda: session.edit("PostToolUse", source),
        "PostToolUse, shell call": lambda: session.hook(
            "PostToolUse", tool_name="Bash", tool_input={"command": "ls src"}
        ),
    }

    def rows(state):
        for title, call in calls.items():
            work = f"{title} that does not concern it, {state}, {count:,} items"
            yield bench.against_python(2, work, lambda c=call: expect(not (r := c()).out, r), 31)

    yield from rows("no item held")
    session.take(projects.name(1))
    yield from rows("an item held")
    session.release(projects.name(1))


def unrelated_hook(bench):
    yield from _unrelated(bench, projects.with_items(bench, 10), 10)
    yield from _unrelated(bench, projects.large(bench), bench.size(10_000))


def _idle_payloads(source):
    """An edit in each of the other clients' words."""
    patch = f"*** Begin Patch\n*** Update File: {source}\n@@\n-a\n+b\n*** End Patch\n"
    return {
        "codex": ("PreToolUse", "apply_patch", {"command": patch}),
        "copilot": ("PreToolUse", "Edit", {"path": source, "old_str": "a", "new_str": "b"}),
        "gemini": ("BeforeTool", "replace", {"file_path": source, "old_string": "a"}),
    }


def unrelated_hook_of_other_agents(bench):
    root = projects.with_items(bench, 10)
    for name, (event, tool, given) in _idle_payloads(str(root / "src/app.py")).items():
        payload = {"session_id": name, "cwd": str(root), "hook_event_name": event}
        stdin = json.dumps(payload | {"tool_name": tool, "tool_input": given})
        command = (bench.programs / "gatework-hook", "--agent", name)

        def call(command=command, stdin=stdin):
            return expect(not (ran := bench.run(root, *command, stdin=stdin)).out, ran)

        yield bench.against_python(2, f"Before an edit that does not concern it, {name}", call, 31)
        assert (root / f".gatework/sessions/{name}.json").exists()


def working_hook(bench):
    root, unused, count = projects.busy(bench)
    session = Session(bench, root)

    def advance():
        session.take(item := next(unused))
        session.gatework("advance", item)
        ran = session.edit("PostToolUse", projects.tick_all(root, item))
        session.release(item)
        return expect(f"{item} is now in" in ran.out, ran)

    def start():
        ran = session.hook("SessionStart", source="compact")
        return expect(f"You hold {held}" in ran.out and "MEM-OLD" in ran.out, ran)

    def stop():
        # The same failures send an agent back only once, so each round has an item of its own.
        stopping = Session(bench, root)
        stopping.take(item := next(unused))
        ran = stopping.hook("Stop", last_assistant_message="All done. The work is complete.")
        stopping.release(item)
        return expect(ran.json.get("decision") == "block", ran)

    yield bench.against_python(8, f"A hook that advances a phase, {count:,} items", advance, 9)
    session.take(held := next(unused))
    yield bench.against_python(8, f"SessionStart, with related memories, {count:,} items", start)
    session.release(held)
    yield bench.against_python(8, f"Stop that sends the agent back, {count:,} items", stop, 9)


CASES = [unrelated_hook, unrelated_hook_of_other_agents, working_hook]

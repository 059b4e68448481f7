"""Writes project/ and recorded/ with the release, 0.1.0 (commit 8be0f70).

Run it only to pin more of that release, never to make a failing test pass:

    git worktree add ../release 8be0f70
    cp -r tests/released ../release/tests/
    cd ../release
    python -m venv .venv && .venv/bin/pip install ".[board,mcp]" pytest
    PYTHONPATH=tests .venv/bin/python -m released.record

Then copy project/ and recorded/ back. IDs of runs and requests, and all times, differ each time.
"""

import json
import shutil
import tempfile
from pathlib import Path

import yaml

from harness.mcp_wire import Server
from harness.project import verdict
from released import house, stored, surface, tours


def work_in(project):
    """Leave an item in each state. Nothing that is committed is removed later."""
    project.write("src/greeting.txt", "Hello\n")
    project.ok("init", "--test-command", "grep -q Hello src/greeting.txt")
    project.commit("Add gatework")

    project.ok("record", "add", "capability", "--name", "Greeting", "--description", "In English")
    project.ok("record", "add", "decision", "--name", "A text file", "--serves", "CAP-F-001")
    project.ok("record", "supersede", "CAP-F-001", "--name", "Greeting", "--description", "Warmly")

    project.finished("--quick", "--context", "Nobody is greeted.", title="Greet the user")
    project.ok("close-work", stored.CLOSED, "--observe", "The greeting is not translated")
    project.new(title="Sing", boxes=["It sings"])
    project.ok("abandon", stored.ABANDONED, "--reason", "Nobody wants it")

    links = ("--spawned-by", stored.CLOSED, "--label", "implements:CAP-F-001-v2")
    project.new(*links, title="Translate the greeting", boxes=["It is translated"])
    context = ("--context", f"It follows [[{stored.CLOSED}]].", "--label", "ui")
    project.new(*context, title="Take leave", boxes=["It says bye", "It waves"])
    project.ok("start", stored.STARTED, "--cycle", "implementation")
    project.ok("advance", stored.STARTED)
    project.ok("tick", stored.STARTED, 1)
    project.ok("reword", stored.STARTED, 2, "It nods", "--reason", "It has no hands")
    project.new("--quick", "--blocked-by", stored.STARTED, title="Bow", boxes=["It bows"])
    project.ok("pause", stored.PAUSED, "--reason", "It waits for the leave-taking")

    step = project.json("run", "checkpoint")
    answer = {"summary": "It greets.", "next": "Take leave.", "learned": "Short greetings work."}
    project.ok("respond", step["request"]["id"], "--text", json.dumps(answer))
    project.ok("advance", step["id"])

    step = project.json("doc", "new", "adr", "docs/adr/store.md")
    project.ok("respond", step["request"]["id"], "--text", '{"brief": "Pick a store"}')
    assert project.json("advance", step["id"])["state"] == "waiting"
    project.commit("Plan the next steps")

    agent = project.session()
    agent.ok("new", "Greet warmly", "-d", "The greeting is warm", "--quick")
    agent.write("src/greeting.txt", "Hello, friend\n")
    agent.ok("tick", stored.REVIEWED, 1)
    assert agent.run("close-work", stored.REVIEWED, "--observe", "none").exit_code == 3
    agent.review(verdict(True))
    project.close()
    project.commit("Greet warmly")


def store(project):
    """Copy each commit's files into project/, and return the history."""
    shutil.rmtree(stored.PROJECT, ignore_errors=True)
    history = []
    for number, commit in enumerate(project.git("rev-list", "--reverse", "HEAD").split(), 1):
        folder = f"commit-{number}"
        for path in project.git("show", "--format=", "--name-only", commit).splitlines():
            text = project.execute("git", "show", f"{commit}:{path}").out
            assert str(project.root.parent) not in text, f"{path} names a folder of this machine"
            target = stored.PROJECT / folder / stored.stored_name(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(text.encode())
        log = project.git("log", "-1", "--format=%aI%n%cI%n%B", commit)
        authored, committed, message = log.split("\n", 2)
        dates = {"authored": authored, "committed": committed}
        history.append({"folder": folder, "id": commit, "message": message} | dates)
    return history


def shipped_names(project):
    files = [*project.root.glob("config/*.yaml"), *project.root.glob("config/workflows/*.yaml")]
    tables = [yaml.safe_load(file.read_text(encoding="utf-8")) for file in files]
    names = {
        kind: sorted(name for table in tables for name in table.get(kind, {}))
        for kind in ("gates", "cycles", "nodes", "documents")
    }
    events = next(table["events"] for table in tables if "events" in table)
    handlers = {event: [entry["handler"] for entry in events[event]] for event in events}
    skills = sorted(path.name for path in project.root.glob(".claude/skills/*"))
    return names | {"handlers": handlers, "skills": skills}


def save(name, values):
    text = json.dumps(values, indent=1, ensure_ascii=False) + "\n"
    (stored.HERE / "recorded").mkdir(exist_ok=True)
    (stored.HERE / "recorded" / f"{name}.json").write_bytes(text.encode())


def main(scratch):
    written = stored.empty_repository(scratch / "written/project")
    work_in(written)
    save("history", store(written))
    clone = stored.restore(scratch / "clone/project")
    save("facts", stored.facts(clone))
    with Server(clone) as server:
        tools = surface.mcp_tools(server)
    described = {
        "commands": surface.commands(),
        "config keys": surface.config_keys(clone),
        "names": shipped_names(clone),
        "mcp tools": tools,
        "exports": surface.exports(),
        "core tour": tours.core(stored.empty_repository(scratch / "core/project")),
        "product tour": tours.with_product(stored.empty_repository(scratch / "product/project")),
    }
    save("surface", described)
    save("context", house.look_around(clone))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())

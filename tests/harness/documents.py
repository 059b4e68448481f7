"""Driving a document's run as an agent or a person would: by its requests alone."""

import json

from harness.outside import REPOSITORY

PATH = "docs/adr/0001-use-sqlite.md"
ADR = """\
# Use SQLite

## Context
The index must need no server.

## Options
SQLite, or a JSON file.

## Decision
SQLite, for its full-text search.

## Consequences
The cache can be rebuilt, and cannot be merged.
"""
UNATTENDED = {"clarify": False, "review": False, "consent": False}


class Run:
    """A run or an item that waits on requests. `step` is its latest step."""

    def __init__(self, project, *command, caller=None, **options):
        self.project, self.caller = project, caller or project
        self.ran = self.caller.run(*command, "--json", **options)
        assert "id" in self.step, self.ran.text
        self.id = self.step["id"]

    @property
    def step(self):
        return self.ran.json

    @property
    def asks(self):
        return self.step["request"]["id"]

    @property
    def request(self):
        """The request's file: prompt, context and schema."""
        return json.loads(self.project.read(self.step["request"]["path"]))

    def advance(self):
        self.ran = self.caller.run("advance", self.id, "--json")
        return self

    def answer(self, **answer):
        self.caller.ok("respond", self.asks, "--text", json.dumps(answer))
        return self.advance()

    def approve(self):
        self.project.ok("approve", self.asks)
        return self.advance()

    def to_consent(self, text=ADR):
        return self.answer(brief="Pick a store").answer(text=text).answer(passed=True)


def new(project, *options, kind="adr", path=PATH, **details):
    return Run(project, "doc", "new", kind, path, *options, **details)


def workflow(project, **tables):
    """Add a file of the team's own cycles, gates and document types."""
    project.write("config/workflows/ours.yaml", json.dumps({"version": 1} | tables, indent=1))


def use_released_workflows(project):
    """Put back the first release's copies, as in a project that has not upgraded."""
    for file in (REPOSITORY / "tests/released/project/commit-1/config/workflows").iterdir():
        project.write(f"config/workflows/{file.name}", file.read_text())


def note_type(project, gates=None, cycles=None, **keys):
    """A type `note` that takes one request, unless `keys` switch more steps on."""
    project.write("config/templates/note.md", "# {{title}}\n\n## Gist\n{{FILL: the gist}}\n")
    note = {"template": "note.md", "sections": ["Gist"]} | UNATTENDED | keys
    workflow(project, documents={"note": note}, gates=gates or {}, cycles=cycles or {})


def listed(project):
    (found,) = project.json("doc", "list")["documents"]
    return found


def plug_in(project, source, **names):
    """Install a package beside the project. `names` lists its functions by entry point group."""
    project.write("../site/plug.py", source)
    project.write("../site/plug-1.dist-info/METADATA", "Name: plug\nVersion: 1\n")
    groups = (f"[gatework.{group}]\n{name} = plug:{name}\n" for group, name in names.items())
    project.write("../site/plug-1.dist-info/entry_points.txt", "".join(groups))
    project.env["PYTHONPATH"] = str(project.root.parent / "site")

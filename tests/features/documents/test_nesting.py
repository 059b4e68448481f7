"""A document as one step of another cycle, which sees only its outcome."""

import json

import pytest

from harness.documents import Run, note_type, plug_in

NOTE = "# Note\n\n## Gist\nShort.\n"
NOTED = {"check": "document", "type": "note", "path": "{{product}}/{{id}}/{{topic}}.md"}
STUDY = {
    "phases": [
        {"name": "PICK", "exit_gates": ["picked"]},
        {"name": "WRITE", "exit_gates": ["noted"]},
        {"name": "GO", "when": "note_stands", "outcome": "go"},
        {"name": "STOP", "outcome": "no-go"},
    ]
}
GATES = {
    "picked": {"check": "answered", "prompt": "Ready?", "schema": {"type": "object"}},
    "noted": NOTED,
    "note_stands": {"check": "outcome_is", "of": "noted", "equals": ["stabilized"]},
}


def study(project, topic="fees"):
    return Run(project, "run", "study", "--input", f"topic={topic}")


@pytest.mark.parametrize(("text", "outcome"), [(NOTE, "go"), ("# Thin", "no-go")])
def test_a_run_branches_on_its_documents_outcome(project, text, outcome):
    project.configure("thresholds", circuit_breaker=1)
    note_type(project, GATES, {"study": STUDY}, prompt="It is about {{topic}}.")
    run = study(project).answer()
    assert run.step["phase"] == "WRITE" and run.step["request"]["item"] != run.id
    assert "It is about fees." in run.request["prompt"]
    said = project.ok("respond", run.asks, "--text", json.dumps({"text": text}))
    assert f"Next: gatework advance {run.id}" in said.out
    assert run.advance().step["outcome"] == outcome
    assert project.read(f"docs/product/{run.id}/fees.md").startswith(text)


def test_a_config_edit_does_not_reach_a_document_that_the_run_starts_later(project):
    note_type(project, GATES, {"study": STUDY})
    run = study(project)
    gates = GATES | {"note_stands": GATES["note_stands"] | {"equals": ["x"]}}
    note_type(project, gates, {"study": STUDY}, sections=["Gist", "Budget"], consent=True)
    for file in project.root.glob("config/workflows/*.yaml"):
        file.write_bytes(file.read_bytes().replace(b"[stabilized]", b"[x]"))
    project.replace(
        "config/workflows/documents.yaml", "outcome: stabilized\n\ngates", "outcome: x\ngates"
    )
    assert run.answer().answer(text=NOTE).step["outcome"] == "go"


@pytest.mark.slow
def test_the_parents_context_providers_reach_the_request(project):
    name = project.new()
    plug_in(project, "def asker(ctx): return ctx.item.id", context_providers="asker")
    gate = NOTED | {"path": "docs/{{id}}.md", "context": ["asker"], "outcome": "stabilized"}
    note_type(project, {"noted": gate})
    project.add_cycle("documented", [{"name": "WRITE", "exit_gates": ["noted"]}, {"name": "DO"}])
    project.ok("start", name, "--cycle", "documented")
    run = Run(project, "advance", name)
    assert run.request["context"]["asker"] == name
    assert run.answer(text=NOTE).step["phase"] == "DO"
    assert project.read(f"docs/{name}.md") == NOTE


def test_an_item_stays_held_by_a_document_that_did_not_stabilize(project):
    note_type(project, {"noted": NOTED | {"path": "docs/{{id}}.md", "outcome": "stabilized"}})
    project.add_cycle("documented", [{"name": "WRITE", "exit_gates": ["noted"]}, {"name": "DO"}])
    name = project.finished()
    project.ok("start", name, "--cycle", "documented")
    run = Run(project, "advance", name)
    project.ok("abandon", run.step["request"]["item"], "--reason", "Too hard")
    assert run.advance().ran.exit_code == 1
    closing = project.run("close-work", name)
    assert closing.exit_code == 1 and "ended as abandoned" in closing.out


def test_abandoning_the_parent_abandons_its_document(project):
    note_type(project, GATES, {"study": STUDY})
    run = study(project).answer()
    project.ok("abandon", run.id, "--reason", "No budget")
    assert [found["outcome"] for found in project.json("runs")["runs"]] == ["abandoned"] * 2
    assert project.json("requests")["requests"] == []


def test_an_input_cannot_take_the_document_out_of_the_project(project):
    note_type(project, GATES, {"study": STUDY})
    run = study(project, "../../../../away").answer()
    assert run.ran.exit_code == 1 and "outside the project" in run.ran.out
    assert not (project.root.parent / "away.md").exists()

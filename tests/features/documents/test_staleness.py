"""Accepted, stale and regenerated: all of it derived from files in git."""

import pytest

from harness.documents import PATH, Run, listed, new, note_type
from harness.project import Project

NOTE = "# Note\n\n## Gist\nShort.\n"


@pytest.fixture
def accepted(project):
    note_type(project, inputs=["specs/*.json"])
    project.write("docs/prd.md", "---\nowner: 'us'\n---\n# Needs\n\n* It works\n  *offline*.\n")
    project.write("specs/api.json", '{"a": 1, "b": [2]}')
    project.write("src/logo.png", b"\x89PNG\xff")
    new(project, "--input", "docs/prd.md", "--input", "src", kind="note").answer(text=NOTE)
    return project


def test_a_formatters_pass_and_a_fresh_clone_leave_it_accepted(accepted, tmp_path):
    prd = "\ufeff---\nowner: us\n---\n\nNeeds\n=====\n\n- It works _offline_."
    accepted.write("docs/prd.md", prd.replace("\n", "\r\n"))
    accepted.write("specs/api.json", '{\n  "b": [2],\n  "a": 1\n}\n')
    accepted.write("src/app.py", "print('hello')  \r\n\r\n")
    accepted.commit()
    accepted.git("clone", "--quiet", ".", tmp_path / "clone")
    found = listed(Project(tmp_path / "clone"))
    assert (found["status"], found["edited"], len(found["inputs"])) == ("accepted", False, 4)


def test_a_changed_added_or_removed_input_makes_it_stale_and_restarts_nothing(accepted):
    accepted.replace("docs/prd.md", "offline", "online")
    assert "stale   changed: docs/prd.md" in accepted.ok("doc", "list").out
    accepted.replace("docs/prd.md", "online", "offline")
    assert listed(accepted)["status"] == "accepted"

    accepted.write("specs/more.json", "{broken")
    accepted.write("src/logo.png", b"\x89PNG\xfe")
    (accepted.root / "src/app.py").unlink()
    assert listed(accepted)["changed"] == ["specs/more.json", "src/app.py", "src/logo.png"]
    assert [run["outcome"] for run in accepted.json("runs")["runs"]] == ["stabilized"]


def test_regenerating_is_a_new_run_that_keeps_the_text_until_it_is_replaced(accepted):
    accepted.replace("docs/prd.md", "offline", "online")
    refused = accepted.run("doc", "new", "note", PATH)
    assert refused.exit_code == 2 and f"doc regenerate {PATH}" in refused.err
    run = Run(accepted, "doc", "regenerate", PATH)
    assert accepted.read(PATH) == run.request["context"]["text"] == NOTE
    assert (listed(accepted)["status"], listed(accepted)["run"]) == ("stale", run.id)

    run.answer(text="# Half\n")
    assert listed(accepted)["status"] == "draft"
    run.answer(text=NOTE + "Online.\n")
    found = listed(accepted)
    assert found["status"] == "accepted" and "docs/prd.md" in found["inputs"]
    assert [run["number"] for run in accepted.json("runs")["runs"]] == [1, 2]
    kept = (accepted.root / accepted.folder(run.id)).glob("before-*.md")
    assert [file.read_text() for file in kept] == [NOTE]


def test_an_edited_or_deleted_document_says_so(accepted):
    accepted.write(PATH, NOTE + "More.\n")
    assert "accepted  edited since" in accepted.ok("doc", "list").out
    (accepted.root / PATH).unlink()
    assert listed(accepted)["status"] == "missing"
    unknown = accepted.run("doc", "regenerate", PATH.replace("0001", "0002"))
    assert unknown.exit_code == 2 and f"did you mean '{PATH}'" in unknown.err

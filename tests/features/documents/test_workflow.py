"""A document's run, from template to its one outcome."""

import json

import pytest

from harness import client
from harness.documents import ADR, PATH, Run, listed, new, note_type, workflow

NOTE = "# Note\n\n## Gist\nShort.\n"


def respond(**answer):
    return client.bash(
        f"gatework respond {{{{request}}}} --text '{json.dumps(answer)}'"
        " && gatework advance {{run}}"
    )


@pytest.mark.needs("client")
def test_an_agent_in_the_real_client_takes_a_document_to_stabilized(governed):
    first = client.drive(
        governed,
        client.bash(f"gatework doc new adr {PATH}"),
        respond(brief="Pick a store", questions=["May it need a server?"]),
        respond(answers=["No"]),
        respond(brief="Pick a store that needs no server"),
        client.read(PATH),
        client.write(PATH, ADR.partition("## Consequences")[0]),
        respond(edited=True),
        respond(text=ADR),
        respond(passed=True),
        respond(decision="approve"),
        client.say("The ADR waits for your approval."),
    )
    assert "May it need a server?" in first.results[1]
    assert "failed QA" in first.results[6] and "no '## Consequences' section" in first.results[6]
    assert "Only a person" in first.results[9]
    assert listed(governed)["status"] == "draft"

    (request,) = governed.json("requests")["requests"]
    second = client.drive(
        governed, client.bash("gatework advance {{run}}"), prompt=f"/approve {request['id']}"
    )
    assert "finished: stabilized" in second.results[0]
    assert governed.read(PATH) == ADR
    assert listed(governed)["status"] == "accepted"
    phases = [entry["phase"] for entry in governed.meta(request["item"])["node_history"]]
    assert " ".join(phases) == "PREPARE CLARIFY GENERATE QA REMEDIATE QA CONSENT STABILIZED"


def test_the_concierge_asks_more_without_advancing_and_the_writer_gets_it_all(project):
    project.write("docs/prd.md", "# Needs\nIt works offline.\n")
    run = new(project, "--input", "docs/prd.md")
    assert run.ran.exit_code == 3
    run.answer(brief="A store", questions=["How big?", "Who reads it?"])
    short = project.run("respond", run.asks, "--text", '{"answers": ["Small"]}')
    assert short.exit_code == 2 and "answers" in short.err
    run.answer(answers=["Small", "The CLI"])
    assert [entry["phase"] for entry in project.meta(run.id)["node_history"]][1:] == ["CLARIFY"]

    context = run.answer(brief="A small store").request["context"]
    assert run.step["phase"] == "GENERATE"
    assert context["brief"] == "A small store"
    assert context["clarified"][1] == {"question": "Who reads it?", "answer": "The CLI"}
    assert "offline" in context["input_texts"]["docs/prd.md"]
    assert context["text"] == project.read(PATH) and context["text"].startswith("# Use sqlite\n")


def test_the_breaker_ends_a_document_that_keeps_failing_qa_as_blocked(project):
    run = new(project).answer(brief="A store").answer(edited=True)
    assert f"{PATH}:6 {{{{FILL" in run.request["prompt"]
    run.answer(text=ADR).answer(passed=False, findings=["No costs are named"])
    assert run.request["context"]["findings"] == ["No costs are named"]
    run.answer(text=ADR.replace("SQLite, or a JSON file.", "<!-- later -->"))

    assert (run.step["state"], run.step["outcome"]) == ("finished", "blocked")
    assert "'Options' is empty" in run.ran.check("document_sound")["details"][1]
    assert listed(project)["status"] == "draft"
    assert project.json("requests")["requests"] == []


def test_refused_consent_ends_as_blocked_and_no_edit_takes_it_back(project):
    run = new(project).to_consent()
    project.ok("reject", run.asks, "--reason", "Decided elsewhere")
    project.write(PATH, ADR + "\nOne more line.\n")
    assert run.advance().step["outcome"] == "blocked"
    assert run.step["notes"] == [f"A person refused {PATH}: Decided elsewhere"]
    assert "Decided elsewhere" in project.ok("show", run.id).out


def test_a_run_cannot_change_the_type_of_a_document(project):
    new(project).to_consent().approve()
    again = ("run", "document", "--input", f"path={PATH}", "--input")
    refused = project.run(*again, "type=prd")
    assert refused.exit_code == 1 and "has the type adr, not prd" in refused.out
    assert listed(project)["type"] == "adr"
    assert project.run(*again, "type=ADR").exit_code == 3


def test_a_person_may_send_it_back_more_often_than_the_breaker_allows_failures(project):
    project.configure("thresholds", circuit_breaker=1)
    run = new(project).to_consent()
    bare = project.run("respond", run.asks, "--text", "revise")
    assert bare.exit_code == 2 and "'notes'" in bare.err
    run.answer(decision="revise", notes="Name the version")
    assert run.step["phase"] == "REVISE" and "Name the version" in run.request["prompt"]
    run.answer(text=ADR + "Version 3.45.\n").answer(passed=True).approve()
    assert run.step["outcome"] == "stabilized" and "3.45" in project.read(PATH)


def test_an_edit_after_approval_goes_through_qa_and_consent_again(project):
    run = new(project).to_consent()
    project.ok("approve", run.asks)
    project.write(PATH, ADR.replace("SQLite, for", "Oracle, for"))
    assert run.advance().step["request"]["kind"] == "review"

    project.write(PATH, ADR)
    late = project.run("respond", run.asks, "--text", '{"passed": true}')
    assert late.exit_code == 2 and f"since it was asked: {PATH}" in late.err
    run.advance().answer(passed=True)
    project.write(PATH, ADR.replace("\n", "\r\n"))  # No change to a reader.
    assert run.approve().step["outcome"] == "stabilized"


@pytest.mark.parametrize("by_command", [True, False])
def test_an_abandoned_document_frees_its_path(project, by_command):
    run = new(project)
    if by_command:
        project.ok("abandon", run.id, "--reason", "Not needed")
        run.advance()
    else:
        run.answer(brief="ADR 7 covers it", abandon=True)
    assert run.step["outcome"] == "abandoned"
    assert project.json("requests")["requests"] == []
    assert Run(project, "doc", "regenerate", PATH).step["phase"] == "CLARIFY"


def test_a_types_gates_get_the_path_and_their_output_reaches_the_writer(project):
    polite = {"check": "command", "run": "! grep -n -i damn {arg}"}
    signed = {"check": "answered", "prompt": "Who checked the figures?"}
    note_type(project, {"polite": polite, "signed": signed}, qa_gates=["polite", "signed"])
    run = new(project, kind="note", path="docs/it's $(touch x).md")
    run.answer(text=NOTE + "Damn.\n")
    assert run.step["phase"] == "REMEDIATE"
    log = f".gatework/logs/{run.id}/document_sound.log"
    assert log in run.request["prompt"] and "5:Damn." in project.read(log)
    assert project.execute("git", "grep", "--untracked", "5:Damn.").exit_code == 1
    run.answer(text=NOTE)
    assert run.request["prompt"] == "Who checked the figures?"
    project.ok("respond", run.asks, "--text", "Finance")
    assert run.advance().step["outcome"] == "stabilized"
    assert not (project.root / "x").exists()


def test_a_file_that_cannot_be_read_holds_the_run_and_is_no_failure(project):
    project.configure("thresholds", circuit_breaker=1)
    note_type(project)
    run = new(project, kind="note")
    project.write(PATH, NOTE.encode("utf-16"))
    run.answer(edited=True)
    assert run.ran.exit_code == 1 and "save it as UTF-8" in run.ran.out
    project.write(PATH, "\ufeff" + NOTE.upper().replace("\n", "\r\n").rstrip())
    assert run.advance().step["outcome"] == "stabilized"


def test_an_answers_text_never_loses_an_edit_and_keeps_the_line_ends(project):
    note_type(project)
    run = new(project, kind="note")
    project.write(PATH, "My own words\r\n")
    run.answer(text=NOTE + "\ud800")
    assert project.read(PATH) == (NOTE + "\ufffd\n").replace("\n", "\r\n")
    (kept,) = (project.root / project.folder(run.id)).glob("before-*.md")
    assert kept.read_bytes() == b"My own words\r\n" and kept.name in run.step["notes"][0]


@pytest.mark.parametrize("kind", ["prd", "design"])
def test_a_shipped_template_passes_qa_once_its_placeholders_are_filled(project, kind):
    template = project.read(f"config/templates/{kind}.md")
    lines = ("1. Words." if "{{FILL" in line else line for line in template.splitlines())
    run = new(project, kind=kind.upper()).to_consent("\n".join(lines))
    assert run.step["phase"] == "CONSENT"


@pytest.mark.posix
def test_doc_new_refuses_bad_input_and_writes_nothing(project, tmp_path):
    project.write("README.md", "Mine\n")
    (project.root / "out").symlink_to(tmp_path)
    project.commit()
    for words, cause in [
        (["adr", "README.md"], "exists already"),
        (["adr", "../a.md"], "outside the project"),
        (["adr", "out/a.md"], "outside the project"),
        (["adr", ".git/a.md"], "not for documents"),
        (["adr", "docs/work/active/WORK-001/WORK.md"], "not for documents"),
        (["adr", "src/app.py"], "must end in .md"),
        (["adr", "README.md/a.md"], "leads through a file"),
        (["adr", "a" * 253 + ".md"], "more than 255 bytes"),
        (["desing", "a.md"], "did you mean 'design'"),
        (["adr", "a.md", "--input", "nope.md"], "No file matches"),
        (["adr", "a.md", "--input", "../*.md"], "outside the project"),
    ]:
        ran = project.run("doc", "new", *words)
        assert ran.exit_code == 2 and cause in ran.err, words
    by_run = project.run("run", "document", "--input", "type=adr", "--input", "path=README.md")
    assert by_run.exit_code == 1 and "exists already" in by_run.out
    assert project.git("status", "--porcelain") == ""


def test_a_path_is_taken_from_the_working_directory_and_has_one_run_at_a_time(project):
    run = new(project, path="notes.md", cwd="src")
    assert listed(project)["path"] == "src/notes.md"
    for command in (["new", "adr"], ["regenerate"]):
        again = project.run("doc", *command, "./src/notes.md")
        assert again.exit_code == 1 and f"gatework advance {run.id}" in again.err


def test_config_check_names_the_faults_of_a_type_and_of_a_document_gate(project):
    gate = {"check": "document", "type": "ard", "path": "a.md", "context": ["nothing"]}
    memo = {"template": "memo.md", "qa_gates": ["spelt"], "section": []}
    workflow(project, documents={"memo": memo}, gates={"has_adr": gate})
    lines = project.read("config/workflows/ours.yaml").splitlines()
    problems = project.json("config", "check")["problems"]
    assert len(problems) == 5
    for problem, word in zip(
        problems, ["memo.md", "spelt", "section", "ard", "nothing"], strict=True
    ):
        assert word in problem["message"] and word in lines[problem["line"] - 1]

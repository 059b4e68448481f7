"""What is known about a document, or said of it, reaches whoever takes the next step."""

import pytest

from harness.documents import ADR, PATH, new, note_type

NOTE = "# Note\n\n## Gist\nShort.\n"


@pytest.mark.parametrize("source", [PATH, "docs/adr", "docs/adr/*.md"])
def test_a_rejected_input_is_flagged_to_the_writer_the_reviewer_and_the_person(project, source):
    rejected = new(project).to_consent()
    project.ok("reject", rejected.asks, "--reason", "We use Postgres")
    rejected.advance()

    run = new(project, "--input", source, path="docs/next.md")
    for answer in ({"brief": "Next"}, {"text": ADR}, {"passed": True}, {"decision": "approve"}):
        assert "not accepted" in run.request["prompt"]
        assert "We use Postgres" in run.request["context"]["unaccepted_inputs"][PATH]
        run.answer(**answer)

    assert f"! Its input {PATH} is not accepted" in run.step["notes"][1]
    assert f"inputs not accepted: {PATH}" in project.ok("doc", "list").out


def test_an_unfinished_input_is_flagged_until_it_is_accepted_and_a_plain_file_never(project):
    project.write("docs/needs.md", "# Needs\n")
    first = new(project).to_consent()
    run = new(project, "--input", PATH, "--input", "docs/needs.md", path="docs/next.md")
    assert run.request["context"]["unaccepted_inputs"] == {PATH: f"{first.id} is still writing it"}
    first.approve()
    assert "not accepted" not in run.answer(brief="Next").request["prompt"]


def test_the_findings_of_a_passed_review_reach_the_person_and_then_the_writer(project):
    run = new(project).answer(brief="A store").answer(text=ADR)
    run.answer(passed=True, findings=["No version is named"])
    assert "- No version is named" in run.request["prompt"]
    assert run.request["context"]["findings"] == ["No version is named"]

    run.answer(decision="revise", notes="Name it", reason="Audits ask for it")
    for said in ("Name it", "Audits ask for it", "No version is named"):
        assert said in run.request["prompt"]
    run.answer(text=ADR + "Version 3.45.\n").answer(passed=True)
    assert "No version is named" not in run.request["prompt"]
    run.answer(decision="approve", notes="Revisit in May")
    assert run.step["notes"][-1] == "A person noted: Revisit in May"


def test_a_reason_is_enough_to_send_it_back(project):
    run = new(project).to_consent()
    blank = project.run("respond", run.asks, "--text", '{"decision": "revise", "reason": " "}')
    assert blank.exit_code == 2
    run.answer(decision="revise", reason="Too short")
    assert run.request["context"]["findings"] == ["Too short"]


def test_with_no_consent_step_the_findings_are_printed_on_acceptance(project):
    note_type(project, review=True)
    run = new(project, kind="note").answer(text=NOTE).answer(passed=True, findings=["Terse"])
    assert run.step["notes"][-1] == "The review remarked: Terse"

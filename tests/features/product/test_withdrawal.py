"""A capability that is put out of scope leaves the product, and its stories follow."""

import json

import pytest

from harness import product

EMPTY = {
    "architecture_decisions": {"decisions": []},
    "component_boundaries": {"entities": []},
    "story_generation": {"stories": []},
}


def revise(project, line, **answer):
    """A scope revision that adds a line under "Out of scope", as far as its approval."""
    return product.change(
        project,
        "scope_revision",
        approved=False,
        document_written={"text": product.SCOPE.replace("- Recipes", f"- Recipes\n{line}")},
        document_reviewed={"passed": True, "findings": ["The flow still signs in"]},
        scope_revision={"summary": "Too much for now.", "capabilities": []} | answer,
    )


def report(project, step):
    return project.read(f"docs/product/{step['id']}/change_report.md")


def covered(project):
    return [one["id"] for one in project.json("coverage")["capabilities"]]


@pytest.mark.parametrize(
    ("workflows", "line", "answer"),
    [
        ("shipped", "- Signing in", {"withdraws": ["cap-f-1"]}),
        ("released", "* **accounts** (CAP-F-001).", {}),
    ],
)
def test_an_approved_revision_withdraws_it_and_the_architect_retires_its_stories(
    at, workflows, line, answer
):
    project, _ = at("approved", workflows)
    step = revise(project, line, **answer)
    assert "## Withdrawn on approval\n\n- CAP-F-001 Accounts" in report(project, step)
    assert "- The flow still signs in" in report(project, step)
    assert "CAP-F-001" in covered(project)

    assert "Withdrew CAP-F-001." in product.approve(project, step)["notes"]
    assert covered(project) == ["CAP-F-002", "CAP-NF-001"]
    assert "Withdrawn: CAP-F-001 Accounts" in project.ok("coverage").out
    assert project.ok("diff").out.splitlines()[:-1] == [
        "Affected stories (1): WORK-001",
        "Withdrawn capabilities (1): CAP-F-001",
    ]
    assert "needs-review:superseded" in project.meta("WORK-001")["labels"]
    assert "CAP-F-001, which is withdrawn" in project.ok("handoff", "WORK-001").out

    product.architect(project, **EMPTY)
    assert project.meta("WORK-001")["status"] == "abandoned"
    assert "The diff is empty" in project.ok("diff").out
    project.ok("audit")


def test_a_rejected_revision_and_a_mere_mention_withdraw_nothing(at):
    project, _ = at("approved")
    product.reject(project, revise(project, "- Accounts"), "No")
    step = revise(project, "- Accounts for children")
    assert "gatework record withdraw CAP-F-001" in report(project, step)
    project.replace(f"docs/product/{step['id']}/mvp_scope.md", " for children", "")
    product.approve(project, step)
    assert "CAP-F-001" in covered(project)


def test_an_answer_cannot_withdraw_what_is_unknown_or_all_that_is_functional(at):
    project, _ = at("approved")
    step = product.change(project, "risk_update", until="risk_update")
    for names, cause in [
        (["CAP-F-009"], "unknown capability CAP-F-009"),
        (["CAP-F-001", "CAP-F-002"], "must be functional"),
    ]:
        answer = {"summary": "Less.", "risks": [product.risk("low")], "withdraws": names}
        ran = project.run("respond", step["request"]["id"], "--text", json.dumps(answer))
        assert ran.exit_code == 2 and cause in ran.err


def test_a_person_withdraws_by_hand_relinks_what_still_serves_and_brings_it_back(at):
    project, _ = at("approved")
    both = project.new("--label", "implements:CAP-F-002", "--label", "implements:CAP-NF-001")
    agent = project.session()
    assert "Only a person" in agent.run("record", "withdraw", "CAP-NF-001").err

    project.ok("record", "withdraw", "cap-nf-1", "--reason", "Polling will do")
    assert "is withdrawn" in project.run("record", "withdraw", "CAP-NF-001").err
    assert project.json("diff")["affected_decisions"] == ["DEC-002"]
    assert "CAP-NF-001 → withdrawn" in project.ok("superseded").out
    assert project.run("superseded", "--relink", "WORK-003").exit_code == 1
    assert project.json("superseded", "--relink")["relinked"] == [both]
    assert project.meta(both)["labels"] == ["implements:CAP-F-002"]
    project.ok("record", "supersede", "DEC-002", "--name", "Polling")
    assert project.json("record", "show", "DEC-002-v2")["serves"] == ["CAP-F-002"]

    project.ok("record", "supersede", "CAP-NF-001-v2", "--name", "Fast sync")
    assert "CAP-NF-001-v3" in covered(project)
    assert "Withdrawn" not in project.ok("record", "show", "CAP-NF-001-v3").out


def test_an_abandoned_story_counts_in_the_total(at):
    project, _ = at("approved")
    project.ok("abandon", project.new("--label", "implements:CAP-F-001"), "--reason", "Hard")
    accounts = project.json("coverage")["capabilities"][0]
    assert (accounts["stories"], accounts["total"]) == (["WORK-001"], 2)

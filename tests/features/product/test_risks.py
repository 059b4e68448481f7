"""The architect is asked to answer the risks, and its run says what led to it."""

import json

import pytest

from gatework.support import sealed
from harness import product

OUTAGE = product.risk("high") | {"name": "Outage", "description": "The one server may go down."}
NOTHING = {"component_boundaries": {"entities": []}, "story_generation": {"stories": []}}


def update_risks(project, *risks):
    step = product.change(
        project, "risk_update", approved=False, risk_update={"summary": "News.", "risks": risks}
    )
    if step["request"]["kind"] == "choice":
        step = product.reject(project, step, "Keep the course")
    return product.approve(project, step)


def warnings(project, step):
    return project.read(f"docs/product/{step['id']}/story_validation.md")


@pytest.mark.parametrize("workflows", ["shipped", "released"])
def test_the_architect_gets_the_risks_of_the_discovery(at, workflows):
    project, discovery = at("discovered", workflows)
    step = project.json("run", "architect")
    assert "People keep to paper." in json.dumps(product.asked(project, step)["context"])
    assert project.meta(step["id"])["trigger"] == f"discovery {discovery['id']}, by person"


@pytest.mark.parametrize(
    ("workflows", "link"),
    [("shipped", {"mitigates": ["outage"]}), ("released", {"rationale": "Against an outage."})],
)
def test_a_risk_update_alone_is_work_until_the_architect_has_had_it(at, workflows, link):
    project, _ = at("approved", workflows)
    change = update_risks(project, OUTAGE)
    assert project.json("diff")["new_risks"] == ["Outage"]

    step = project.json("run", "architect")
    assert "The one server may go down." in json.dumps(product.asked(project, step)["context"])
    trigger = project.json("show", step["id"])["trigger"]
    assert trigger == f"change {change['id']} (risk_update), by person"
    decided = {"decisions": [product.decision("Two servers", "CAP-F-002", **link)]}
    step = product.answer_all(project, step, architecture_decisions=decided, **NOTHING)
    assert "Outage" not in warnings(project, step)
    product.approve(project, step)

    assert "utage" in project.ok("record", "show", "DEC-003").out
    assert "nothing to do" in project.run("run", "architect").out


def test_an_unknown_risk_is_refused_and_an_unanswered_high_one_is_a_warning(at):
    project, _ = at("approved")
    update_risks(project, OUTAGE)
    step = project.json("run", "architect", "--trigger", "Friday")
    wrong = {"decisions": [product.decision("Two servers", "CAP-F-002", mitigates=["Fire"])]}
    refused = project.run("respond", step["request"]["id"], "--text", json.dumps(wrong))
    assert refused.exit_code == 2 and "unknown risk Fire; known: 'Habit', 'Outage'" in refused.err

    step = product.answer_all(project, step, architecture_decisions={"decisions": []}, **NOTHING)
    assert "no decision answers the high risk 'Outage'" in warnings(project, step)
    assert project.meta(step["id"])["trigger"] == "Friday"


def test_an_architect_run_of_the_first_release_has_had_the_risks_before_it(at):
    project, step = at("approved")
    file = project.root / project.folder(step["id"]) / "evidence/diff.json"
    file.write_text(sealed.render({key: sealed.read(file)[key] for key in ("diff", "feedback")}))
    assert project.json("diff")["new_risks"] == []


def test_the_trigger_names_records_written_by_hand_and_feedback(at):
    project, _ = at("approved")
    project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
    project.ok("feedback", "DEC-002", "Proxies cut the stream")
    step = project.json("superseded", "--generate")
    assert project.meta(step["id"])["trigger"] == (
        "record CAP-F-001-v2, feedback WORK-004, by superseded --generate"
    )

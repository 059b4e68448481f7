import json
import sys

import pytest

from gatework.features.product.pages import overview
from gatework.service.opening import open_project
from harness import product
from harness.product import story

STORIES = ["WORK-001", "WORK-002", "WORK-003"]
# The real command, which dies just before it puts a file with this name in place.
DYING = """
import os, sys
from gatework.cli.main import main
name, replace = sys.argv.pop(1), os.replace
os.replace = lambda a, b: os._exit(9) if name in str(b) else replace(a, b)
main()
"""


def ids(project, *command):
    return [item["id"] for item in project.json(*command)["items"]]


def refusal(project, step, answer):
    ran = project.run("respond", step["request"]["id"], "--text", json.dumps(answer))
    assert ran.exit_code == 2, ran.text
    return ran.err


def test_requests_carry_the_context_and_the_diff_is_frozen(at):
    project, _ = at("discovered")
    step = project.json("run", "architect")
    serving = [product.decision("A"), product.decision("B", "CAP-F-001", "CAP-F-077")]
    assert "serves" in refusal(project, step, {"decisions": serving[:1]})
    assert "unknown capability CAP-F-077" in refusal(project, step, {"decisions": serving[1:]})
    project.ok("record", "add", "capability", "--name", "Late")
    step = product.answer_all(project, step, until="component_boundaries")
    context = product.asked(project, step)["context"]
    assert context["goal"]["idea"] == product.IDEA
    assert context["mvp_scope"] == product.SCOPE
    assert context["validation_summary"]["verdict"] == "go"
    assert context["capabilities"][0]["description"] == "Users sign in with a password"
    assert context["diff"]["uncovered_capabilities"] == ["CAP-F-001", "CAP-F-002", "CAP-NF-001"]
    assert "unknown decision Nope" in refusal(
        project, step, {"entities": [product.entity("E", "Nope")]}
    )


def test_unknown_ids_and_circles_are_refused_and_nothing_is_published(at):
    project, step = at("stories")
    told = [
        story("Hen", "CAP-F-404", depends_on=["egg"]),
        story("Egg", "CAP-F-001", depends_on=["Hen", "WORK-404"], uses=["DEC-404"]),
    ]
    said = refusal(project, step, {"stories": told})
    assert all(name in said for name in ("CAP-F-404", "WORK-404", "DEC-404", "Hen → Egg"))
    assert project.run("advance", step["id"]).exit_code == 3
    assert ids(project, "list") == []
    assert len(project.json("record", "list")["records"]) == 3


def test_label_problems_only_warn_and_words_stay_text(at):
    project, step = at("stories")
    odd = story('a: "b" #c', description="## Deliverables\n- [x] smuggled\n<!--")
    step = product.answer_all(project, step, story_generation={"stories": [odd]})
    assert step["phase"] == "approval"
    assert any("implements no capability" in note for note in step["notes"])
    shown = project.json("show", "WORK-001")
    assert (shown["title"], shown["deliverables"]) == ('a: "b" #c', {"done": 0, "total": 1})
    assert project.json("audit")["findings"] == []


def test_stories_are_published_in_dependency_order_with_their_traces(at):
    project, step = at("approved")
    second = project.meta("WORK-002")
    assert (second["title"], second["blocked_by"]) == ("Edit the list", ["WORK-001"])
    assert second["labels"] == ["implements:CAP-F-002", "uses:DEC-002", "touches:ENT-002"]
    assert "- [ ] A member can edit the list" in project.read(project.path("WORK-002"))
    assert ids(project, "ready") == ["WORK-001"]
    assert "n2 --> n1" in project.read(f"docs/product/{step['id']}/component_boundaries.md")
    again = project.run("run", "architect")
    assert (again.exit_code, "nothing to do" in again.out) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize(("dies_at", "left"), [(".pending.json", []), ("WORK-002", STORIES)])
def test_a_kill_while_publishing_leaves_all_the_stories_or_none(at, dies_at, left):
    project, step = at("stories")
    answer = json.dumps(product.ANSWERS["story_generation"])
    project.ok("respond", step["request"]["id"], "--text", answer)
    if not left:  # Get past the transitions before it, which use the journal too.
        project.execute(sys.executable, "-c", DYING, "ids.json", "advance", step["id"])
    assert (
        project.execute(sys.executable, "-c", DYING, dies_at, "advance", step["id"]).exit_code == 9
    )
    assert ids(project, "list") == left
    assert len(project.json("record", "list")["records"]) == (7 if left else 3)
    assert project.json("advance", step["id"])["phase"] == "approval"
    assert len(ids(project, "list")) == 3


def test_an_agent_cannot_start_or_close_a_story_before_approval(at):
    project, step = at("published")
    agent = project.session()
    assert ids(project, "ready") == []
    agent.ok("edit", "WORK-001", "--unlabel", "needs-approval")
    agent.ok("tick", "WORK-001", "1")
    for command in (["start", "--cycle", "quick"], ["close-work"]):
        refused = agent.run(*command, "WORK-001")
        assert (refused.exit_code, "waits for a person's approval" in refused.out) == (1, True)
    assert "Do not begin it" in agent.ok("handoff", "WORK-001").out
    assert agent.run("back", step["id"], "--to", "story_generation", "--reason", "x").exit_code == 1

    agent.ok("abandon", step["id"], "--reason", "To get around it")
    project.replace(project.path(step["id"]), "outcome: abandoned", "outcome: approved")
    assert "only a person may start" in agent.run("start", "WORK-001").out
    project.ok("start", "WORK-001", "--take")


def test_rejected_stories_are_withdrawn_and_the_next_run_gets_the_reason(at):
    project, step = at("published")
    assert product.reject(project, step, "Far too big")["outcome"] == "rejected"
    assert [project.meta(name)["status"] for name in STORIES] == ["abandoned"] * 3
    assert project.json("coverage")["counts"]["no_stories"] == 3
    (received,) = product.asked(project, project.json("run", "architect"))["context"][
        "open_feedback"
    ]
    assert "Far too big" in received["text"]
    assert received["title"] == f"Feedback on {step['id']}: Far too big"
    assert len(project.json("handoff", received["id"])["decisions"]) == 2


def test_feedback_is_shown_received_and_settled_by_the_run_that_answers_it(at):
    project, _ = at("approved")
    name = project.json("feedback", "dec-2", "Proxies buffer the events")["id"]
    assert name in project.ok("status").out
    assert name in project.session(start=False).hook("SessionStart", source="startup").context
    assert "Proxies buffer" in project.ok("handoff", "WORK-002").out
    assert "### DEC-002 Server-sent events" in project.ok("handoff", name).out
    sockets = product.decision("WebSockets", "CAP-F-002", "CAP-NF-001", supersedes="DEC-002")
    step = product.architect(
        project,
        until="story_generation",
        architecture_decisions={"decisions": [sockets]},
        component_boundaries={"entities": []},
    )
    later = project.json("feedback", "WORK-001", "Filed while it ran")["id"]
    told = product.asked(project, step)["context"]["existing_stories"]
    assert [one["id"] for one in told if one.get("affected")] == ["WORK-002", "WORK-003"]
    assert f"{name} has no answer" in refusal(project, step, {"stories": []})

    answer = {
        "stories": [
            story("Edit over a socket", "CAP-F-002", uses=["WebSockets"], replaces=["WORK-002"])
        ],
        "relink": ["work-3"],
        "feedback": [{"id": name, "answer": "We move to WebSockets."}],
    }
    product.approve(project, product.answer_all(project, step, story_generation=answer))
    found = project.json("diff")
    assert (found["open_feedback"], found["affected_stories"]) == ([later], [])
    assert "We move to WebSockets." in project.record(name)["reason"]
    assert project.meta("WORK-002")["status"] == "abandoned"
    third = project.meta("WORK-003")
    assert (third["blocked_by"][-1], third["labels"][-1]) == ("WORK-006", "uses:DEC-002-v2")


def test_audit_finds_a_published_story_that_lost_its_label(at):
    project, _ = at("approved")
    project.ok("edit", "WORK-002", "--unlabel", "implements:CAP-F-002")
    found = [(one["code"], one["id"]) for one in project.json("audit")["findings"]]
    assert found == [("lost-implements-label", "WORK-002")]


@pytest.mark.parametrize(
    ("point", "number", "available"),
    [
        ("report", 1, set()),
        ("discovered", 2, {"start_technical_translation", "request_change", "check_superseded"}),
        ("published", 2, {"begin_implementation", "request_change", "check_superseded"}),
        ("approved", 3, {"begin_implementation", "request_change", "check_superseded"}),
    ],
)
def test_the_overview_says_what_can_be_done_and_why_not(at, point, number, available):
    project, _ = at(point)
    found = overview(open_project(project.root))
    assert found["phase"].startswith(f"Phase {number}: ")
    assert {name for name, one in found["actions"].items() if not one["reason"]} == available
    assert "Go. A small" in found["summary"]["lines"][0] or point in ("published", "approved")
    assert "Validation report" in project.read(found["report"])


def test_with_backlog_md_the_stories_are_its_drafts(at):
    project, step = at("stories")
    project.configure(stories="backlog-md")
    product.approve(project, product.answer_all(project, step))
    assert ids(project, "list") == []
    assert project.json("coverage")["capabilities"][0]["stories"] == ["DRAFT-1"]
    assert "DRAFT-1 (waiting) Sign in" in project.ok("handoff", "draft-2").out
    changed = project.json("record", "supersede", "CAP-F-001", "--name", "Passkeys")
    assert changed["affected_stories"] == ["DRAFT-1"]
    draft = project.read("backlog/drafts/draft-1 - Sign-in.md")
    assert ("needs-review:superseded" in draft, "needs-approval" in draft) == (True, False)
    project.ok("superseded", "--archive")
    assert project.json("diff")["affected_stories"] == []
    assert (project.root / "backlog/archive/drafts/draft-1 - Sign-in.md").exists()

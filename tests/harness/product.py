"""Scripted answers that take a project from an idea to approved stories.

`discover` records CAP-F-001, CAP-F-002 and CAP-NF-001. `architect` then publishes DEC-001,
DEC-002, ENT-001, ENT-002, and the stories WORK-001 to WORK-003, each blocked by the one before.
"""

import json

IDEA = "A shared shopping list for households"
SCOPE = """# MVP scope

## The one thing
Everyone in a household sees the same list.

## In scope
- Signing in, and one list for each household

## Out of scope
- Recipes

## Core flows
1. Sign in, add milk, and see it on another phone.
"""


def risk(level):
    return {
        "name": "Habit",
        "level": level,
        "description": "People keep to paper.",
        "mitigation": "Make adding a thing one tap.",
    }


def capability(name, description, subtype="functional", **more):
    return {"name": name, "subtype": subtype, "description": description} | more


def decision(name, *serves, **more):
    said = {"description": f"We use {name.lower()}.", "rationale": "It is the simplest that works."}
    return {"name": name, "serves": list(serves)} | said | more


def entity(name, *decisions, **more):
    said = {"subtype": "component", "description": f"{name} owns its own data."}
    return {"name": name, "decisions": list(decisions)} | said | more


def story(title, *implements, **more):
    said = {"description": f"A member needs to {title.lower()}.", "implements": list(implements)}
    return {"title": title, "acceptance_criteria": [f"A member can {title.lower()}"]} | said | more


# By the gate that asks.
ANSWERS = {
    "idea_analysis": {
        "problem": "Two people buy the same milk.",
        "users": ["Households"],
        "value": "One list that is always current.",
    },
    "market_context": {
        "market": "Most households use paper or a chat.",
        "competitors": [{"name": "Paper", "strengths": "Free.", "gaps": "It stays at home."}],
        "differentiation": "Nothing but the list.",
    },
    "risk_assessment": {"risks": [risk("medium")]},
    "pivot_options": {
        "options": [
            {"name": "Chat bot", "description": "Live in the chat.", "trade_off": "Less control."},
            {"name": "Offices", "description": "Serve kitchens.", "trade_off": "Fewer users."},
        ]
    },
    "validation_summary": {
        "verdict": "go",
        "summary": "A small, real problem that is cheap to solve.",
        "reasons": ["The risk can be mitigated"],
    },
    "document_written": {"text": SCOPE},
    "document_reviewed": {"passed": True},
    "capability_model": {
        "capabilities": [
            capability("Accounts", "Users sign in with a password"),
            capability("Shared list", "Members add and remove things"),
            capability("Fast sync", "A change shows within a second", "non_functional"),
        ]
    },
    "architecture_decisions": {
        "decisions": [
            decision("Session cookies", "CAP-F-001"),
            decision("Server-sent events", "CAP-F-002", "CAP-NF-001"),
        ]
    },
    "component_boundaries": {
        "entities": [
            entity("Gatekeeper", "Session cookies"),
            entity("List service", "Server-sent events", depends_on=["Gatekeeper"]),
        ]
    },
    "story_generation": {
        "stories": [  # Not in dependency order.
            story(
                "See changes live",
                "CAP-NF-001",
                uses=["Server-sent events"],
                depends_on=["Edit the list"],
            ),
            story("Sign in", "CAP-F-001", uses=["Session cookies"], touches=["Gatekeeper"]),
            story(
                "Edit the list",
                "CAP-F-002",
                uses=["Server-sent events"],
                touches=["List service"],
                depends_on=["Sign in"],
            ),
        ]
    },
    "requirement_addition": {
        "summary": "Passkeys take the place of passwords.",
        "capabilities": [
            capability("Accounts", "Users sign in with a passkey", supersedes="CAP-F-001")
        ],
    },
}
# For the architect, once that change is approved.
AFTER_THE_CHANGE = {
    "architecture_decisions": {
        "decisions": [decision("WebAuthn", "CAP-F-001-v2", supersedes="DEC-001")]
    },
    "component_boundaries": {"entities": []},
    "story_generation": {
        "stories": [
            story("Use a passkey", "CAP-F-001-v2", uses=["WebAuthn"], replaces=["WORK-001"])
        ]
    },
}


def asked(project, step):
    """The request that a step waits for, as its file has it."""
    return json.loads(project.read(step["request"]["path"]))


def answer_all(project, step, *, until=None, **answers):
    """Answer and advance until the run ends, or waits for a person or for the gate `until`."""
    while step["state"] == "waiting":
        request = asked(project, step)
        if request["who"] == "person" or request["key"] == until:
            break
        project.ok(
            "respond", request["id"], "--text", json.dumps((ANSWERS | answers)[request["key"]])
        )
        step = project.json("advance", step["id"])
    return step


def approve(project, step):
    project.ok("approve", step["request"]["id"])
    return project.json("advance", step["id"])


def reject(project, step, reason):
    project.ok("reject", step["request"]["id"], "--reason", reason)
    return project.json("advance", step["id"])


def run(project, cycle, *inputs, approved=True, until=None, **answers):
    """Run a cycle, and return its last step. With `approved=False` it waits for the person."""
    step = project.json("run", cycle, *(word for pair in inputs for word in ("--input", pair)))
    assert step.get("state") == "waiting", step
    step = answer_all(project, step, until=until, **answers)
    return approve(project, step) if approved and not until else step


def discover(project, *inputs, **options):
    return run(project, "discovery", f"idea={IDEA}", *inputs, **options)


def architect(project, **options):
    return run(project, "architect", **options)


def change(project, kind="requirement_addition", **options):
    return run(project, "change", f"kind={kind}", "request=Drop the passwords", **options)


def to_approved_stories(project):
    discover(project)
    return architect(project)

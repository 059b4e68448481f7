import json

import pytest

from harness import client, product
from harness.client import bash
from harness.project import verdict

pytestmark = pytest.mark.needs("client")

# A document's own run is named too; the one to advance is in the `Next:` line.
CAPTURES = {"run": r"gatework advance (RUN-[0-9A-F]{8})"}
DISCOVERY = [
    *("idea_analysis", "market_context", "risk_assessment", "validation_summary"),
    *("document_written", "document_reviewed", "capability_model"),
]
ARCHITECT = ["architecture_decisions", "component_boundaries", "story_generation"]
ADVANCE = bash("gatework advance {{run}}")


def answering(gates, answers=product.ANSWERS):
    for gate in gates:
        yield bash(
            f"echo '{json.dumps(answers[gate])}' | gatework respond {{{{request}}}} --file -"
        )
        yield ADVANCE


def test_an_agent_goes_from_an_idea_to_stories_and_through_a_change(governed):
    def play(*turns, **script):
        return client.drive(
            governed, *turns, client.say("Over to you."), captures=CAPTURES, **script
        )

    def once_approved(*turns, **script):
        (request,) = governed.json("requests")["requests"]
        return play(ADVANCE, *turns, prompt=f"/approve {request['id']}", **script)

    play(bash(f"gatework run discovery --input idea='{product.IDEA}'"), *answering(DISCOVERY))
    seen = once_approved(
        bash("gatework run architect"), *answering(ARCHITECT), bash("gatework start WORK-001")
    )
    assert "waits for a person's approval" in seen.results[-1]

    close = bash("gatework close-work WORK-001 --observe none")
    once_approved(
        bash("gatework start WORK-001 --cycle quick"),
        client.write("src/sign_in.py", "def sign_in():\n    return True\n"),
        bash("gatework tick WORK-001 1"),
        close,
        client.agent(),
        close,
        bash("gatework run change --input kind=requirement_addition --input request=Passkeys"),
        *answering(["requirement_addition"]),
        subagents={"WORK-001": [client.say(verdict())]},
    )
    assert governed.json("coverage")["capabilities"][0]["status"] == "implemented"

    seen = once_approved(
        bash("gatework run architect"),
        bash("gatework requests {{request}} --json"),
        *answering(ARCHITECT, product.AFTER_THE_CHANGE),
    )
    assert json.loads(seen.results[2])["requests"][0]["context"]["diff"] == {
        "uncovered_capabilities": ["CAP-F-001-v2"],
        "affected_decisions": ["DEC-001"],
        "affected_entities": ["ENT-001"],
        "affected_stories": ["WORK-001"],
        "withdrawn_capabilities": [],
        "new_risks": [],
    }
    assert "gatework start WORK-002" in once_approved().results[0]
    assert "The diff is empty" in governed.ok("diff").out
    assert governed.json("coverage")["capabilities"][0]["stories"] == ["WORK-004"]
    assert governed.json("audit")["findings"] == []

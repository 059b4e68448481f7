"""What led to an architect run, for the `trigger` in its trail."""

from __future__ import annotations

from collections.abc import Iterator

from gatework.features.product import chains, diff, progress
from gatework.features.product.recording import BY_HAND
from gatework.features.product.staging import Staged
from gatework.support import prose
from gatework.support.sealed import Json

GENERATE = "superseded --generate"
# The triggers that gatework itself gives. They say who began a run, and not why.
_WITHOUT_CAUSE = ("person", "agent", "agent, through MCP", GENERATE)


def _by_hand(staged: Staged, found: Json) -> list[str]:
    """The records in the diff that no run wrote."""
    known = staged.chains
    older = [
        name
        for story in staged.existing
        for name in diff.outdated(known, story)
        if story.id in found["affected_stories"]
    ]
    names = [*found["uncovered_capabilities"], *found["withdrawn_capabilities"], *older]
    newest = (known.find(name) for name in dict.fromkeys(map(known.latest, names)))
    return [record.id for record in newest if chains.linked(record, "source") == [BY_HAND]]


def _causes(staged: Staged, frozen: Json) -> Iterator[str]:
    for run in progress.awaiting_architect(staged.project):
        kind = progress.load(staged.project, run).meta["inputs"].get("kind")
        yield f"{run.cycle} {run.id}" + (f" ({kind})" if run.cycle == progress.CHANGE else "")
    yield from (f"record {name}" for name in _by_hand(staged, frozen["diff"]))
    yield from (f"feedback {one['id']}" for one in frozen["feedback"])


def of(staged: Staged, frozen: Json) -> str:
    """The causes, then who began it. A trigger that someone gave stays as it is."""
    given = str(staged.run.meta.get("trigger", ""))
    if given not in _WITHOUT_CAUSE:
        return given
    causes = prose.some(list(_causes(staged, frozen)), 4) or "what an earlier run left in the diff"
    return f"{causes}, by {given}"

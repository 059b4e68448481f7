"""What a fresh session is told: the item, its notes and phase, and why the last attempt failed."""

from __future__ import annotations

import json

from gatework.checks import Context
from gatework.engine import routing
from gatework.evidence import requests
from gatework.features.loop.outcomes import Refusal
from gatework.service import guidance, results, wording
from gatework.support import prose
from gatework.work import notes
from gatework.work.item import Item

_MOST_OF_THE_ITEM, _MOST_OF_A_PART = 30_000, 8000  # characters


def _part(title: str, lines: list[str]) -> list[str]:
    return [f"## {title}\n" + prose.clip("\n".join(lines), _MOST_OF_A_PART)] if any(lines) else []


def _answers(item: Item) -> list[str]:
    """The latest that a person gave to each question."""
    given = {r.question.key: r for r in requests.of(item) if r.by == requests.PERSON}
    return [
        f"{request.question.prompt} {json.dumps(request.answer, ensure_ascii=False)}"
        for request in given.values()
    ]


def text(ctx: Context, refusal: Refusal | None) -> str:
    item, at = ctx.item, routing.here(ctx)
    boxes = [
        f"{n}. [{'x' if box.ticked else ' '}] {box.typed}"
        for n, box in enumerate(item.deliverables, 1)
    ]
    beside = [name for name in item.markdown_files() if item.folder / name != item.file]
    phase = [guidance.for_phase(ctx, at) if at else "", f"Next: {results.next_command(ctx)}"]
    parts = [
        f"Do the work item {item.id}: {item.title}",
        "You work unattended, so nobody can answer a question: decide, and note why. This folder "
        "is the item's own git worktree. Stay in it and on its branch, and push nothing. Only what "
        "git can commit here will land: no ignored file, nested repository or change in a "
        "submodule. The item is started already. Take or change no other; file what else you find "
        "with `gatework new`.",
        f"<item path={json.dumps(item.path)}>\n"
        f"{prose.clip(item.parts.body.strip(), _MOST_OF_THE_ITEM)}\n</item>",
        *_part("Also read", [item.project.relative(item.folder / name) for name in beside]),
        *_part("Deliverables, by number", boxes),
        *_part("Notes", notes.latest_lines(notes.read(item).intact, _MOST_OF_A_PART, 2000)),
        *_part("What a person answered", _answers(item)),
        *_part(f"Where it stands: {wording.place(item)}", phase),
        *_part(
            "Why the last attempt failed (its work is still here)",
            [str(refusal), *refusal.details] if refusal else [],
        ),
        "## How it ends\n"
        "The gates decide whether it is done, not your words. Tick only what you have seen work "
        f"(`gatework tick {item.id} N`), and run `{results.close_command(ctx)}`. Leave gatework's "
        "config as it is. If the item waits for a person, or for a review that you cannot start, "
        f'stop there. If it cannot be done, say why: `gatework pause {item.id} --reason "WHY"`.',
    ]
    return prose.printable("\n\n".join(parts)) + "\n"

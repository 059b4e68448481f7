"""What a person saw, which a form sends back with its action, and what has changed since."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from gatework.board.site import Visit
from gatework.evidence import requests, verdict
from gatework.support import prose
from gatework.support.errors import Refused
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Outline
from gatework.work.item import FILE, Item

# By the name of each part: its `value` if that is short enough to quote, or else its `print`.
Parts = Mapping[str, Mapping[str, str]]
TICKS = "Ticked deliverables"


class FormFingerprint:
    """As text, it is the value of a form's field `seen`."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def __or__(self, other: FormFingerprint) -> FormFingerprint:
        return FormFingerprint({**self.parts, **other.parts})

    def __str__(self) -> str:
        return json.dumps(self.parts)


def values(parts: Mapping[str, object]) -> FormFingerprint:
    return FormFingerprint({name: {"value": str(value)} for name, value in parts.items()})


def fingerprints(parts: Mapping[str, Any]) -> FormFingerprint:
    return FormFingerprint({name: {"print": fingerprint(value)} for name, value in parts.items()})


def _without_ticks(item: Item) -> str:
    data = bytearray(item.outline.data)
    for box in reversed(item.deliverables):
        data[slice(*box.mark)] = b" "
    return Outline(data.decode()).meaning()


def of_item(item: Item) -> FormFingerprint:
    """Where it stands, and what it says. A tick changes neither."""
    phase = f"{item.entry.get('phase') or item.node or 'none'}, step {len(item.history)}"
    texts = requests.bound_to_text(item)["text"] | {FILE: _without_ticks(item)}
    where = values({"Status": item.status, "Phase": phase})
    return where | fingerprints({f"The text of {name}": text for name, text in texts.items()})


def of_work(call: Visit, item: Item) -> FormFingerprint:
    """The item, its ticks, the code and the verdicts: what a close or a sign-off is about."""
    ticked = (str(n) for n, box in enumerate(item.deliverables, 1) if box.ticked)
    verdicts = [request.id for request in requests.of(item, verdict.KEY) if request.answered]
    counts = values({TICKS: ", ".join(ticked), "Verdicts": ", ".join(verdicts)})
    return of_item(item) | counts | fingerprints({"The code": call.code_digest})


def quoted(value: str) -> str:
    return f"“{prose.clip(prose.one_line(value), 200)}”" if value else "empty"


def _changes(then: Parts, now: Parts, ignoring: Sequence[str]) -> Iterator[str]:
    for name in {**now, **then}:
        old, new = then.get(name, {}), now.get(name, {})
        if old == new or name in ignoring:
            continue
        if "value" in old and "value" in new:
            yield f"{name}: was {quoted(str(old['value']))}, is now {quoted(new['value'])}."
        else:
            yield f"{prose.one_line(name)} has changed."


def _read(sent: str) -> Parts | None:
    try:
        parts = json.loads(sent)
    except (ValueError, RecursionError):
        return None
    is_ours = isinstance(parts, dict) and all(isinstance(one, dict) for one in parts.values())
    return parts if is_ours else None


def refusal(what: str, changes: Sequence[str]) -> Refused:
    return Refused(
        "changed",
        "\n".join([f"{what} has changed since you saw it, so nothing was done.", *changes]),
        "The page now shows it as it is. Look again, and then decide.",
    )


def require(
    call: Visit, what: str, now: Callable[[], FormFingerprint], ignoring: Sequence[str] = ()
) -> None:
    """Every form has `seen`. A script that posts without it acts on things as they are."""
    if "seen" not in call.given:
        return
    then = _read(call.given["seen"])
    changes = list(_changes(then, now().parts, ignoring)) if then is not None else []
    if changes or then is None:
        raise refusal(what, changes)

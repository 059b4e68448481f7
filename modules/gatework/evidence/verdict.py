"""The reviewer's verdict: its shape, finding it in a message, and what it amounts to."""

import contextlib
import json
import re
from typing import Any

from gatework.evidence import kept_answers, requests
from gatework.support import prose
from gatework.support.markdown import Box
from gatework.support.sealed import Json
from gatework.work.item import Item

KEY = kept_answers.REVIEW
SIGNED_OFF = "Signed off by a person."  # the reason, where they gave none
SHAPE = (
    '{"passed": true, "reason": "…", '
    '"deliverables": [{"n": 1, "met": true, "evidence": "src/parse.py:14"}]}'
)


def schema(count: int) -> Json:
    """One entry, with evidence, for each of `count` deliverables."""
    entry = {
        "type": "object",
        "required": ["n", "met", "evidence"],
        "properties": {
            "n": {"type": "integer", "minimum": 1, "maximum": count},
            "met": {"type": "boolean"},
            "evidence": {"type": "string", "pattern": r"\S"},
        },
    }
    return {
        "type": "object",
        "required": ["passed", "reason", "deliverables"],
        "properties": {
            "passed": {"type": "boolean"},
            "reason": {"type": "string"},
            "deliverables": {"type": "array", "items": entry},
        },
    }


def gaps(answer: Json, count: int) -> list[str]:
    """A pass needs an entry for every deliverable. A failure stands without."""
    missing = set(range(1, count + 1)) - {entry["n"] for entry in answer["deliverables"]}
    if answer["passed"] and missing and not unmet(answer):
        return [f"deliverables: no entry for {prose.some([str(n) for n in sorted(missing)])}"]
    return []


def unmet(answer: Json) -> list[str]:
    return [
        f"{entry['n']}. not met: {prose.clip(prose.one_line(entry['evidence']), 300)}"
        for entry in answer["deliverables"]
        if not entry["met"]
    ]


def passes(answer: Json) -> bool:
    return bool(answer["passed"]) and not unmet(answer)


def in_message(message: str) -> Any:
    """The object that the message ends with, a closing fence aside; None if it ends otherwise."""
    text = message[-200_000:].rstrip("` \t\r\n")
    for start in list(re.finditer(r'\{\s*"', text))[::-1][:2000]:
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text[start.start() :])
    return None


def given(item: Item) -> list[requests.Request]:
    """Every verdict on the item, oldest first."""
    return [request for request in requests.of(item, KEY) if request.state == requests.ANSWERED]


def standing(valid: list[requests.Request]) -> requests.Request | None:
    """Of the verdicts on the present evidence: a person's latest word, or else the first."""
    people = [request for request in valid if request.by == requests.PERSON]
    return people[-1] if people else next(iter(valid), None)


def by_deliverable(item: Item, review: requests.Request | None) -> list[tuple[Box, Json | None]]:
    """Each with what that review said of it. By text, since the list may have changed since."""
    said = {}
    if review:
        asked = {n["n"]: n["text"] for n in (review.question.context or {}).get("deliverables", [])}
        said = {asked.get(entry["n"]): entry for entry in review.answer["deliverables"]}
    return [(box, said.get(box.typed) or said.get(box.text)) for box in item.deliverables]


def sent_back(item: Item) -> list[requests.Request]:
    """A person's rejections since the last verdict that passed, whatever has changed since."""
    found: list[requests.Request] = []
    for request in given(item):
        if passes(request.answer):
            found = []
        elif request.by == requests.PERSON:
            found.append(request)
    return found


def author(request: requests.Request) -> str:
    """Who gave a verdict, to follow the word "by"."""
    if request.by != requests.PERSON:
        return f"the {request.by}".replace("-", " ")
    return request.name if request.name and request.name != request.by else "a person"


def comment_lines(request: requests.Request) -> list[str]:
    """What a person wrote with their verdict, as they broke its lines. There is at least one."""
    lines = prose.printable(request.answer["reason"]).split("\n")
    return [line.rstrip() for line in lines if line.strip()] or [""]


def last_failed(item: Item) -> requests.Request | None:
    """The item's latest review, if that failed."""
    return next((last for last in given(item)[-1:] if not passes(last.answer)), None)


def bare(answer: Json) -> Json:
    """A well-formed verdict without whatever else the reviewer put into it."""
    entries = [
        {key: one[key] for key in ("n", "met", "evidence")} for one in answer["deliverables"]
    ]
    return {"passed": answer["passed"], "reason": answer["reason"], "deliverables": entries}

"""Where an item's review stands: signed off, passed, rejected, failed or out of date."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from gatework.board.site import Visit
from gatework.evidence import requests, verdict
from gatework.evidence.requests import Request
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work.item import CLOSED, Item


class LatestVerdict(NamedTuple):
    request: Request
    changed: list[str]  # since the verdict; it holds while this is empty
    sent_back: list[Request]  # a person's rejections, until a later verdict passes

    @property
    def passed(self) -> bool:
        return verdict.passes(self.request.answer)

    @property
    def refuses(self) -> bool:
        """Whether it fails the work as it stands, so that Close would be refused."""
        return not (self.passed or self.changed)

    @property
    def words(self) -> str:
        by_person = self.request.by == requests.PERSON
        if self.passed and self.changed:
            return "Sign-off out of date" if by_person else "Review out of date"
        if self.passed:
            return "Signed off" if by_person else "Review passed"
        said = "Rejected" if by_person else "Review failed"
        return f"{said}, changed since" if self.changed else said

    @property
    def tone(self) -> str:
        if self.changed:
            return "waits"
        return "good" if self.passed else "bad"


def latest_verdict(call: Visit, item: Item) -> LatestVerdict | None:
    """The verdict that the gate goes by, or else the latest one."""
    sent_back = verdict.sent_back(item)
    given = [
        LatestVerdict(
            request, requests.changed_since(item, request.question.binding, call.code), sent_back
        )
        for request in verdict.given(item)
    ]
    valid = [one for one in given if not one.changed]
    people = [one for one in valid if one.request.by == requests.PERSON]
    return next(iter(people[-1:] or valid[:1] or given[-1:]), None)


def in_words(request: Request) -> Json:
    """What a verdict was, who gave it, and what they said beyond that."""
    passed, is_persons = verdict.passes(request.answer), request.by == requests.PERSON
    if is_persons:
        what = "Signed off" if passed else "Sent back"
    else:
        what = "Passed" if passed else "Failed"
    is_plain_sign_off = is_persons and request.answer["reason"] == verdict.SIGNED_OFF
    return {
        "id": request.id,
        "what": f"{what} by {verdict.author(request)}",
        "at": request.answered,
        "comment": "" if is_plain_sign_off else request.answer["reason"],
    }


def at_path(call: Visit, path: str) -> LatestVerdict | None:
    """For the item whose file that is. Most items have no request, and are not read."""
    folder = (call.project.root / path).parent
    if (folder / requests.FOLDER).is_dir():
        with contextlib.suppress(GateworkError):  # The item's own page names the fault.
            return latest_verdict(call, Item(call.project, folder))
    return None


def add_to(call: Visit, cards: Iterable[Json]) -> None:
    """Give `verdict` to the card of each open item that was reviewed."""
    for card in cards:
        if card["status"] not in CLOSED and not card["broken"]:
            card["verdict"] = at_path(call, card["path"])

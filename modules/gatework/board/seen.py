"""What a person saw, as a fingerprint that a form sends back with its action."""

from __future__ import annotations

from collections.abc import Callable

from gatework.board.site import Call
from gatework.evidence import bindings, requests, verdict
from gatework.support.errors import Refused
from gatework.support.hashing import fingerprint
from gatework.work.item import Item


def of_item(item: Item) -> str:
    """Where it stands, and what it says."""
    return fingerprint([len(item.history), item.status, bindings.to_text(item)])


def of_work(call: Call, item: Item) -> str:
    """The item, the code and the verdicts so far: what a close or a sign-off is about."""
    verdicts = [request.id for request in requests.of(item, verdict.KEY) if request.answered]
    return fingerprint([of_item(item), call.code_digest, verdicts])


def require(call: Call, what: str, now: Callable[[], str]) -> None:
    """Every form has `seen`. A script that posts without it acts on things as they are."""
    if "seen" in call.given and call.given["seen"] != now():
        raise Refused(
            "changed",
            f"{what} has changed since you saw it, so nothing was done.",
            "The page now shows it as it is. Look again, and then decide.",
        )

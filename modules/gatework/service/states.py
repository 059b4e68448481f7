"""Where an item stands, and the words for that. Every list, page and count takes them from here."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from gatework.config.project import Project
from gatework.evidence import requests, verdict
from gatework.git import tree
from gatework.service.opening import project_of
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import elsewhere, links
from gatework.work.elsewhere import Hold
from gatework.work.index import Row
from gatework.work.item import ACTIVE, COMPLETE, FILE, Item

GOOD, WAITS, BAD, ACCENT, PLAIN = "good", "waits", "bad", "accent", ""
SIGNED_OFF, REJECTED = "signed off", "rejected"


def _verdict_in_words(*, passed: bool, by_person: bool, is_outdated: bool) -> str:
    if passed and is_outdated:
        return "sign-off out of date" if by_person else "review out of date"
    if passed:
        return SIGNED_OFF if by_person else "review passed"
    said = REJECTED if by_person else "review failed"
    return f"{said}, changed since" if is_outdated else said


def review_of(item: Item, code: Callable[[], tree.Tree]) -> Json | None:
    """The verdict that the gate goes by, or else the latest one."""
    if not (given := verdict.given(item)):
        return None
    changes = {one.id: requests.changed_since(item, one.question.binding, code) for one in given}
    request = verdict.standing([one for one in given if not changes[one.id]]) or given[-1]
    changed = changes[request.id]
    passed, by_person = verdict.passes(request.answer), request.by == requests.PERSON
    return {
        "state": _verdict_in_words(passed=passed, by_person=by_person, is_outdated=bool(changed)),
        "request": request.id,
        "by": request.by,
        "passed": passed,
        "changed": changed,  # it holds while this is empty
        "sent_back": [
            {"by": verdict.author(one), "comment": one.answer["reason"]}
            for one in verdict.sent_back(item)
        ],
    }


class States:
    """What the index cannot know of open items: who holds them elsewhere, and what was answered."""

    def __init__(self, project: Project, code: Callable[[], tree.Tree] | None = None) -> None:
        """`code` gives the checkout's. It is read only if some item has a verdict."""
        self.project = project
        self._items: dict[str, Item] = {}  # by the row's path
        self._code = code or cache(partial(tree.read, project))

    @cached_property
    def holds(self) -> dict[str, Hold]:
        return elsewhere.holds(self.project)

    def hold_on(self, row: Row) -> Hold | None:
        return None if row.is_closed else self.holds.get(row.key)

    def at_its_work(self, row: Row) -> Item | None:
        """Read once, since to open another checkout is to load its config."""
        if row.path not in self._items:
            hold = self.hold_on(row)
            folder = (hold and hold.folder) or (self.project.root / row.path).parent
            with contextlib.suppress(GateworkError):  # The item's own page names the fault.
                self._items[row.path] = Item(project_of(self.project, folder), folder)
        return self._items.get(row.path)

    def work(self, row: Row) -> Json | None:
        """The phase and the ticks that it has where its work is, if that is elsewhere in reach."""
        if not ((hold := self.hold_on(row)) and hold.folder and (item := self.at_its_work(row))):
            return None
        ticks = {"done": item.ticked, "total": len(item.deliverables)}
        return {"node": item.node, "phase": item.entry.get("phase"), "deliverables": ticks}

    @cached_property
    def _with_requests(self) -> set[str]:
        folders = requests.folders_with_some(self.project.active)
        return {self.project.relative(folder / FILE) for folder in folders}

    def may_have_requests(self, row: Row) -> bool:
        """Most items have none, and are not read."""
        is_listed = row.path in self._with_requests or row.key in self.holds
        return is_listed and not (row.is_closed or row.is_broken)

    def answers(self, row: Row) -> Json:
        """`review`, and in `asks` the kind of each request that waits."""
        item = self.at_its_work(row) if self.may_have_requests(row) else None
        if item:
            is_here = item.project is self.project
            code = self._code if is_here else cache(partial(tree.read, item.project))
            with contextlib.suppress(GateworkError):
                asks = [request.question.kind for request in requests.waiting(item)]
                return {"review": review_of(item, code), "asks": asks}
        return {"review": None, "asks": []}


# The functions below take an item's summary, as `queries.summaries` gives it.


def is_out_of_reach(summary: Json) -> bool:
    """Whether this checkout's copy says nothing of how far the work is."""
    hold = summary["elsewhere"]
    return bool(hold and not hold["work"] and (hold["is_finished"] or not summary["phase"]))


def as_worked(summary: Json) -> Json:
    """With the phase and the ticks of its work, in place of this checkout's."""
    work: Json | None = (summary["elsewhere"] or {}).get("work")
    return summary | work if work else summary


def where(summary: Json) -> str:
    if is_out_of_reach(summary):
        return str(summary["elsewhere"]["state"])
    worked = as_worked(summary)
    return "/".join(filter(None, (worked["node"], worked["phase"])))


def ticks(summary: Json) -> str:
    boxes = as_worked(summary)["deliverables"]
    return "" if is_out_of_reach(summary) else "{done}/{total}".format(**boxes)


def is_signed_off(summary: Json) -> bool:
    return bool(summary["review"] and summary["review"]["state"] == SIGNED_OFF)


def is_ready_to_close(summary: Json) -> bool:
    """Whether a verdict has passed the whole work as it stands."""
    review, boxes = summary["review"], summary["deliverables"]
    has_passed = review and review["passed"] and not review["changed"]
    return bool(has_passed and boxes["done"] == boxes["total"] and not summary["elsewhere"])


def in_a_word(summary: Json) -> str | None:
    """What an open item is counted as, if it is more than just open."""
    if hold := summary["elsewhere"]:
        return str(hold["state"])
    if summary["status"] != ACTIVE:
        return str(summary["status"]).lower()
    review = summary["review"]
    return review["state"] if review and not review["changed"] else None


class Remark(NamedTuple):
    text: str
    tone: str = PLAIN


def _with_date(status: str, until: str | None) -> str:
    return f"{status} until {until}" if until else status


def _of_status(summary: Json) -> Iterator[Remark]:
    boxes = summary["deliverables"]
    if summary["status"] != ACTIVE:
        yield Remark(_with_date(summary["status"], summary["deferred_until"]))
    if summary["status"] == COMPLETE and not summary["cycle"]:
        if boxes["done"] < boxes["total"]:
            yield Remark("closed with open boxes", WAITS)
        elif not (boxes["total"] or summary["children"]["total"]):
            yield Remark("no deliverables", WAITS)


def _of_answers(summary: Json) -> Iterator[Remark]:
    if hold := summary["elsewhere"]:
        tone = WAITS if hold["waits"] else GOOD if hold["is_finished"] else ACCENT
        yield Remark(hold["remark"], tone)
    if review := summary["review"]:
        yield remark_on_review(review)
    if summary["asks"]:
        is_review = summary["asks"] == [verdict.KEY]
        yield Remark("waits for a review" if is_review else "waits for an answer", ACCENT)


def remark_on_review(review: Json) -> Remark:
    return Remark(
        review["state"], WAITS if review["changed"] else GOOD if review["passed"] else BAD
    )


def _of_family(summary: Json) -> Iterator[Remark]:
    if summary["children"]["total"]:
        yield Remark("{done} of {total} children done".format(**summary["children"]))
    if broken := summary["unreadable_children"]:
        yield Remark(f"{prose.some(broken)} cannot be read", BAD)
    if above := summary["held_back_by"]:
        why = summary["held_back_as"]
        yield Remark(
            f"waits with {above}, which is {_with_date(why['status'], why['until'])}", WAITS
        )


def _of_obstacles(summary: Json) -> Iterator[Remark]:
    hold, labels = summary["elsewhere"] or {}, summary["labels"]
    is_blocked = summary["waits_for"] and not hold.get("is_finished")
    is_superseded = links.NEEDS_REVIEW in map(str.casefold, labels)
    for applies, text, tone in (
        (summary["claimed_by"], f"claimed by {summary['claimed_by']} in another clone", ACCENT),
        (is_blocked, f"blocked by {', '.join(summary['waits_for'])}", BAD),
        (summary["tripped"], "blocked by the circuit breaker", BAD),
        (summary["holder"], f"held by session {(summary['holder'] or '')[:8]}", GOOD),
        (links.NEEDS_APPROVAL in labels, "waits for approval", WAITS),
        (summary["withdrawn"], "its capability is withdrawn", BAD),
        (is_superseded, "rests on a superseded record", WAITS),
        (summary["crashed"], "crashed: its session is gone", BAD),
        (summary["interrupted"] and not summary["crashed"], "interrupted", WAITS),
        (summary["paused"], f"paused: {summary['paused']}", WAITS),
        (summary["stale"] and not hold, f"stale: {summary['stale_days']} days", WAITS),
    ):
        if applies:
            yield Remark(text, tone)


def remarks(summary: Json) -> list[Remark]:
    """What stands out about an item, in a few words each. Any status but `active` comes first."""
    parts = (_of_status, _of_answers, _of_family, _of_obstacles)
    return [remark for part in parts for remark in part(summary)]


def remarks_as_text(summary: Json) -> list[str]:
    """With the address of its pull request, which a page has as a link."""
    url = (summary["elsewhere"] or {}).get("url")
    return [*(remark.text for remark in remarks(summary)), *([url] if url else [])]

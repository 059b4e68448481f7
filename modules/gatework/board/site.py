"""What every page and action is given, and what it gives back."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from gatework.board.events import EventStream
from gatework.board.project_watcher import Watcher
from gatework.checks import Context, Mode
from gatework.engine import gates
from gatework.engine.gates import GateReport
from gatework.evidence import requests
from gatework.evidence.requests import Request
from gatework.git import tree
from gatework.service.states import States
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work.item import Item
from gatework.work.schedule import Schedule
from gatework.work.sessions import Caller


class Site:
    def __init__(self, watcher: Watcher, caller: Caller) -> None:
        self.watcher, self.caller, self.events = watcher, caller, EventStream()


class Visit:
    """One visit. It reads the project afresh, so the board keeps no state that could go stale."""

    def __init__(
        self, site: Site, path: Mapping[str, str], given: Mapping[str, str], *, has_token: bool
    ) -> None:
        self.has_token = has_token
        self._others: dict[Path, Visit] = {}
        self.project, self.rows = site.watcher.look()
        self.code = cache(partial(tree.read, self.project))  # read once for all of a page
        self.caller, self.path = site.caller, path
        self.given = given  # the query of a page; the fields of an action

    @cached_property
    def waiting(self) -> list[Request]:
        return requests.all_waiting(self.project)

    @cached_property
    def states(self) -> States:
        return States(self.project, self.code)

    @cached_property
    def schedule(self) -> Schedule:
        """Parents and children, worked out once for all the parts of a page."""
        return Schedule(self.rows)

    def about(self, item: Item) -> Visit:
        """The same visit, with the code of the item's own checkout, which may be elsewhere."""
        if item.project.root == self.project.root:
            return self
        if (root := item.project.root) not in self._others:
            other = self._others[root] = copy.copy(self)
            other.project, other._others = item.project, {}
            other.code = cache(partial(tree.read, item.project))
            vars(other).pop("code_digest", None)
        return self._others[root]

    def look_at(self, item: Item) -> Context:
        """For evaluating its gates as they last ended. It runs nothing."""
        ctx = gates.context(item, self.caller, Mode.LOOK)
        ctx.shows_failures, ctx.read_code = True, self.about(item).code
        if item.project.root == self.project.root:
            ctx.rows = self.rows
        return ctx

    def readable(self, report: GateReport) -> GateReport:
        """What a command printed is only for a reader who has the token."""
        if self.has_token:
            return report
        lines = [line._replace(found=line.found._replace(output=())) for line in report.lines]
        return report._replace(lines=lines)

    @cached_property
    def code_digest(self) -> str:
        return tree.digest(self.code().without(tree.byproducts(self.project)))


class Page(NamedTuple):
    template: str
    values: Json
    status: int = 200


class Insert(NamedTuple):
    """What a feature adds to a page of the core, as HTML from its own template."""

    button: str = ""  # in the page's row of buttons
    section: str = ""
    line_notes: Mapping[tuple[str, int], str] = {}


class Concern(NamedTuple):
    """A finding that a person should know of before they vouch for the work."""

    text: str
    details: Sequence[str] = ()  # such as the tests that it is about
    reason: str | None = None  # the author's, for leaving it so
    is_serious: bool = False  # it would stop an agent's close, and a sign-off clears it

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.text, prose.some(list(self.details), 10)]))


class Fault(NamedTuple):
    """What is wrong with a field of a form; with no name, with the whole."""

    name: str
    label: str
    message: str
    # Where the stored value changed under the field: the words on the buttons that settle it.
    keep: str = ""
    discard: str = ""


class Notice(NamedTuple):
    """What an action did, or why it did not."""

    headline: str
    tone: str = "good"  # or waits, bad, accent
    lines: Sequence[str] = ()
    report: GateReport = GateReport()
    for_agent: str = ""  # a line to give an agent
    link: tuple[str, str] | None = None  # address and text
    faults: Sequence[Fault] = ()
    folder: str = ""  # of the item that `report` is about
    is_taken: bool = False  # what the form held is stored, though the tone is bad

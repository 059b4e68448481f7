"""What every page and action is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from gatework.board.pulse import Pulse
from gatework.board.watching import Watcher
from gatework.engine.gates import Report
from gatework.work import requests
from gatework.work.evidence import Json
from gatework.work.requests import Request
from gatework.work.sessions import Caller


class Site:
    def __init__(self, watcher: Watcher, caller: Caller) -> None:
        self.watcher, self.caller, self.pulse = watcher, caller, Pulse()


class Call:
    """One visit. It reads the project afresh, so the board keeps no state that could go stale."""

    def __init__(self, site: Site, path: Mapping[str, str], given: Mapping[str, str]) -> None:
        self.project, self.rows = site.watcher.look()
        self.caller, self.path = site.caller, path
        self.given = given  # the query of a page; the fields of an action

    @cached_property
    def waiting(self) -> list[Request]:
        return requests.all_waiting(self.project)


class Page(NamedTuple):
    template: str
    values: Json
    status: int = 200


class Notice(NamedTuple):
    """What an action did, or why it did not."""

    headline: str
    tone: str = "good"  # or waits, bad
    lines: Sequence[str] = ()
    report: Report = Report()
    for_agent: str = ""  # a line to give an agent
    link: tuple[str, str] | None = None  # address and text

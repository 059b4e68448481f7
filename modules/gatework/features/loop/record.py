"""`evidence/loop.json`: an item's attempts, and what the next one must know."""

from __future__ import annotations

from gatework.features.loop.outcomes import Refusal
from gatework.support import clock, files, sealed
from gatework.support.sealed import Json
from gatework.work.item import EVIDENCE, Item

FILE = f"{EVIDENCE}/loop.json"
# How an attempt ended.
ENDED = "ended"  # by itself, with whatever exit code
TIMED_OUT, FLOODED, CRASHED = "timed-out", "flooded", "crashed"
CUT_SHORT = "cut-short"  # through no fault of its own, so it does not count
BROKE_DOWN = (TIMED_OUT, FLOODED, CRASHED)


class Record:
    """The loop holds it in memory while it has the item, so no agent's edit to the file counts."""

    def __init__(self, values: Json | None = None) -> None:
        values = values or {}
        self.attempts: list[Json] = values.get("attempts", [])
        self.counted_from: int = values.get("counted_from", 0)  # the limit is on those from here
        self.conflicts: list[str] = values.get("conflicts", [])
        self.refusal = Refusal(**values["refusal"]) if values.get("refusal") else None

    @classmethod
    def of(cls, item: Item) -> Record:
        return cls(item.read_evidence(FILE))

    def save(self, item: Item) -> None:
        values = {"attempts": self.attempts, "counted_from": self.counted_from}
        values |= {"conflicts": self.conflicts} if self.conflicts else {}
        values |= {"refusal": self.refusal._asdict()} if self.refusal else {}
        files.write(item.folder / FILE, sealed.render(values), sync=False)

    def begin_attempt(self, agent: str) -> Json:
        """It stays cut short unless the caller lives to say otherwise."""
        attempt = {"at": clock.now(), "agent": agent, "end": CUT_SHORT, "seconds": 0, "cost": None}
        self.attempts.append(attempt)
        return attempt

    def count_afresh(self) -> None:
        self.counted_from = len(self.attempts)

    @property
    def counted(self) -> int:
        return sum(one["end"] != CUT_SHORT for one in self.attempts[self.counted_from :])

    @property
    def last_broke_down(self) -> bool:
        ends = [one["end"] for one in self.attempts if one["end"] != CUT_SHORT]
        return bool(ends) and ends[-1] in BROKE_DOWN

    @property
    def seconds(self) -> float:
        return round(float(sum(one["seconds"] for one in self.attempts)), 1)

    @property
    def cost(self) -> float | None:
        known = [one["cost"] for one in self.attempts if one["cost"] is not None]
        return round(float(sum(known)), 6) if known else None

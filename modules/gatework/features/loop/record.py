"""`evidence/loop.json`: an item's attempts, and what the next one must know."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from gatework.checks import commands
from gatework.features.loop.outcomes import Refusal
from gatework.running.supervisor import CRASHED, CUT_SHORT, FLOODED, TIMED_OUT
from gatework.support import clock, files, sealed
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work.item import EVIDENCE, Item
from gatework.work.notes import Note

FILE = f"{EVIDENCE}/loop.json"
# An attempt ends as its program does, and one that was cut short does not count. Or else:
WRECKED = "wrecked"  # it destroyed its worktree
BROKE_DOWN = (TIMED_OUT, FLOODED, CRASHED, WRECKED)


def marks_of(notes: Iterable[Note]) -> list[str]:
    """What tells people's notes apart, without their words."""
    return sorted({fingerprint([note.at, note.text])[:12] for note in notes if note.is_persons})


def for_closing_record(item: Item) -> dict[str, Json]:
    """The attempts, without what only a next one would be told."""
    if (stored := item.read_evidence(FILE)) is None:
        return {}
    attempts = list(map(sealed.without_empty, stored.get("attempts", ())))
    short = {"attempts": attempts, "counted_from": stored.get("counted_from") or None}
    short["notes"] = stored.get("notes")
    return {FILE: sealed.without_empty(short)}


class AttemptLog:
    """The loop holds it in memory while it has the item, so no agent's edit to the file counts."""

    def __init__(self, log: Path, values: Json | None = None) -> None:
        """`log` is a file that git does not see, for what a refusal quotes."""
        values, self._log = values or {}, log
        self.attempts: list[Json] = values.get("attempts", [])
        self.counted_from: int = values.get("counted_from", 0)  # the limit is on those from here
        self.conflicts: list[str] = values.get("conflicts", [])
        self.notes: list[str] = values.get("notes", [])  # that an agent was given: see `marks_of`
        self.base: str | None = values.get("base")  # the target's commit that the work was put on
        self.refusal = self._in_full(values["refusal"]) if values.get("refusal") else None

    def _in_full(self, stored: Json) -> Refusal:
        kept = self._log.read_text("utf-8", "replace").splitlines() if self._log.exists() else []
        is_its_log = kept[:1] == [stored["summary"]]
        details = kept[1:] if is_its_log else stored["details"]
        return Refusal(stored["summary"], details, has_output=is_its_log)

    def read_from(self, item: Item) -> AttemptLog:
        return AttemptLog(self._log, item.read_evidence(FILE))

    def save(self, item: Item) -> None:
        values = {"attempts": self.attempts, "counted_from": self.counted_from}
        values |= sealed.without_empty(
            {"conflicts": self.conflicts, "notes": self.notes, "base": self.base}
        )
        if refusal := self.refusal:
            lines = filter(None, (refusal.summary, refusal.quoted, *refusal.details))
            commands.write_log(self._log, lines)
            values |= {"refusal": {"summary": refusal.summary, "details": []}}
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
        known = [one["cost"] for one in self.attempts if one.get("cost") is not None]
        return round(float(sum(known)), 6) if known else None

"""Fields that start from a stored value: what the person changed, and whether others did too.

The browser leaves out such a field if it is untouched. With one that is not, it sends `was.NAME`:
the value that the person began from. A script that sends none begins from the present value.
"""

from collections.abc import Mapping, Sequence

from gatework.board.form_fingerprint import quoted
from gatework.board.site import Fault, Notice
from gatework.support import prose
from gatework.teams import merging_lines
from gatework.teams.merging_lines import Lines


class Faulty(Exception):
    """A form was not taken, because of these fields."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        self.notice = Notice("Nothing was saved. Correct it, and try again.", "bad", faults=faults)


def _as_sent(text: str) -> str:
    """A browser changes line ends and control characters."""
    return prose.printable(text).strip()


def _within(ours: Lines, theirs: Lines) -> Lines | None:
    return theirs if f"\n{''.join(ours)}" in f"\n{''.join(theirs)}" else None


class StoredField:
    def __init__(self, given: Mapping[str, str], name: str, present: str) -> None:
        self.name, self.present = name, _as_sent(present)
        self.was = _as_sent(given.get(f"was.{name}", present))
        self.typed = _as_sent(given[name]) if name in given else self.was

    @property
    def is_changed(self) -> bool:
        """By the person, to something that is not stored yet."""
        return self.typed not in (self.was, self.present)

    @property
    def is_outdated(self) -> bool:
        """Whether the stored value has changed since the person began."""
        return self.was != self.present

    def holds_the_present_text(self) -> bool:
        """Whether the typed text has each change that was made to the stored one meanwhile."""
        was, present, typed = (f"{text}\n" for text in (self.was, self.present, self.typed))
        return merging_lines.merge(was, present, typed, "\n", _within) == (typed, True)

    def clashes(self, label: str) -> list[Fault]:
        """For a field with one value, of which only one side's can stand."""
        if not (self.is_changed and self.is_outdated):
            return []
        message = f"It has been changed meanwhile, and is now {quoted(self.present)}."
        return [Fault(self.name, label, message, keep="Keep mine", discard="Take theirs")]

"""Is this item held elsewhere? A driver, such as `gatework loop`, works in checkouts of its own."""

from pathlib import Path
from typing import NamedTuple, Protocol

from gatework.config import registry
from gatework.config.project import Project
from gatework.support.errors import Refused
from gatework.support.sealed import Json
from gatework.work import ids

NOTED = "given a note"


class Hold(NamedTuple):
    """A driver has an item's work. The texts are its own words."""

    by: str  # the driver's name, which is also that of its command
    branch: str
    worktree: str | None
    state: str  # in one word
    remark: str  # in one line
    account: list[str]  # the rest, for the item's own page
    reason: str  # why it was left to a person
    next: str  # the command with which a person goes on
    waits: bool  # for a person, before the driver can go on
    is_finished: bool  # its gates have passed, and it waits to be merged
    is_closed: bool  # there, on a branch that this one has not merged
    folder: Path | None  # the item's folder there, while its requests can be answered
    details: Json  # for the item's JSON, under the driver's name
    url: str | None = None  # of the pull request that has the work

    def to_json(self) -> Json:
        return {
            key: value for key, value in self._asdict().items() if key not in ("folder", "details")
        }


class Driver(Protocol):
    """A plug-in's `drivers` are functions that give one for a project."""

    log: Path  # it changes whenever a hold does, so that the board can follow

    def holds(self) -> dict[str, Hold]:
        """By the key of each item's ID. Empty in one of its own checkouts."""

    def owns_checkout(self) -> bool: ...

    def note_answer(self, name: str, what: str) -> None:
        """A person has acted on an item that is held there. `what` follows "it was"."""


def drivers(project: Project) -> dict[str, Driver]:
    return {name: make(project) for name, make in registry.every(project.config, "driver").items()}


def holds(project: Project) -> dict[str, Hold]:
    return {key: hold for one in drivers(project).values() for key, hold in one.holds().items()}


def hold_on(project: Project, name: str) -> Hold | None:
    return holds(project).get(ids.key(name))


def owner(project: Project) -> str | None:
    """The name of the driver whose own checkout this is."""
    return next((name for name, one in drivers(project).items() if one.owns_checkout()), None)


def require_merged(project: Project, name: str) -> None:
    """To change the open copy of an item that is closed elsewhere could only end in a conflict."""
    if (hold := hold_on(project, name)) and hold.is_closed:
        message = f"{name} is closed on {hold.branch}, which this branch has not merged."
        raise Refused("landed", message, hold.next)


def waiting_folders(project: Project) -> list[Path]:
    """Those items ask from there, and not from their copies here."""
    return [hold.folder for hold in holds(project).values() if hold.folder]


def note_answer(project: Project, name: str, what: str) -> None:
    if (hold := hold_on(project, name)) and not hold.is_closed:
        drivers(project)[hold.by].note_answer(name, what)

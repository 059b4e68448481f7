"""What a session has changed: in its present turn, and in all.

A turn begins with its first edit or shell call, and lasts until the agent is let stop. What changes
between two turns is other people's doing, and belongs to the session's base.
"""

from collections.abc import Collection
from typing import NamedTuple

from gatework.config.project import Project
from gatework.git import change, tree, uncommitted
from gatework.git.change import Change
from gatework.git.command import Git
from gatework.support import cache, files
from gatework.support.fields import Moment
from gatework.work import sessions


class Turn(NamedTuple):
    changed: list[str]  # the files that the session changed in it
    moment: Moment  # when it began
    before: tree.Tree  # the code as it was then
    now: tree.Tree


class _Edits(NamedTuple):
    """Of the turns that have ended. Each version is a mode and a blob ID, or None for no file."""

    began: dict[str, object] | None = None  # the moment of the first
    before: dict[str, str | None] = {}  # noqa: RUF012 - each file without the session's edits
    left: dict[str, str | None] = {}  # noqa: RUF012 - and as the session left it

    @classmethod
    def of(cls, project: Project, session: str) -> "_Edits":
        found = cache.load(str(project.root), sessions.cache_name(session, "edits"))
        return cls(*found) if isinstance(found, tuple) else cls()

    def save(self, project: Project, session: str) -> None:
        cache.save(str(project.root), sessions.cache_name(session, "edits"), tuple(self))

    def with_versions(self, before: dict[str, str | None], left: dict[str, str | None]) -> "_Edits":
        """A file that is as it was is no longer part of the change."""
        paths = [path for path in left if before[path] != left[path]]
        return _Edits(
            self.began if paths else None,
            {path: before[path] for path in paths},
            {path: left[path] for path in paths},
        )

    def with_turn(self, turn: Turn) -> "_Edits":
        before = {path: turn.before.files.get(path) for path in turn.changed} | self.before
        left = self.left | {path: turn.now.files.get(path) for path in turn.changed}
        return self._replace(began=self.began or turn.moment.stored()).with_versions(before, left)

    def with_others_edits(self, project: Project, now: tree.Files) -> "_Edits":
        before = {
            path: old
            if now.get(path) == self.left[path]
            else uncommitted.with_later_edit(project, old, self.left[path], now.get(path))
            for path, old in self.before.items()
        }
        return self.with_versions(before, {path: now.get(path) for path in self.left})


def begin_turn(project: Project, session: str, edited: Collection[str] | None = ()) -> None:
    """`edited` has the files that the turn has changed already. None: any may be among them."""
    code, edits = tree.read(project), _Edits.of(project, session)
    known = {} if edited is None else dict(code.files)
    if edited:
        git = Git(project.root)
        earlier = {**tree.at(git, git.head(), *edited), **edits.left}
        known = {path: blob for path, blob in known.items() if path not in edited}
        known |= {path: blob for path in edited if (blob := earlier.get(path))}
    uncommitted.keep(project, code.unstaged)
    cache.save(str(project.root), sessions.cache_name(session, "turn"), known)
    if edits.left and edited is not None:
        edits.with_others_edits(project, known).save(project, session)


def current_turn(project: Project, session: str) -> Turn | None:
    """None if the session has used no edit or shell tool since it last stopped, and outside git."""
    start = sessions.state_of(project, session).turn
    if start is None or start.moment is None:
        return None
    saved = cache.load(str(project.root), sessions.cache_name(session, "turn"))
    before = tree.Tree(saved if isinstance(saved, dict) else {}, frozenset())
    now = tree.read(project)
    found = change.of_turn(project, start.moment, start.moves, before, now)
    return Turn(found.own, start.moment, before, now)


def end_turn(project: Project, session: str, turn: Turn | None) -> None:
    if turn and turn.changed:
        uncommitted.keep(project, turn.now.unstaged.intersection(turn.changed))
        _Edits.of(project, session).with_turn(turn).save(project, session)
    files.remove(project.state / "cache" / sessions.cache_name(session, "turn"))


def forget(project: Project, session: str) -> None:
    """Its work so far is finished, and is the base of what it does next."""
    files.remove(project.state / "cache" / sessions.cache_name(session, "edits"))


def whole(project: Project, session: str, turn: Turn | None) -> Change | None:
    """All that the session has changed, with that turn. None outside git."""
    edits = _Edits.of(project, session)
    if turn:  # A checkout or a pull in it may have replaced what the session had left.
        edits = edits.with_turn(turn).with_others_edits(project, turn.now.files)
    began = Moment.load(edits.began) if edits.began else None
    if turn and began and began.commit == Git(project.root).head():  # No need to ask git again.
        new = sorted(turn.now.untracked.intersection(edits.before))
        return Change(began.commit, sorted(edits.before), new, [], before=edits.before)
    found = change.since(project, began)
    if found is None:
        return None
    untracked = [path for path in found.untracked if path in edits.before]
    return Change(found.base, sorted(edits.before), untracked, [], before=edits.before)

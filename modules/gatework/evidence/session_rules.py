"""The config that a session is held to: as it stood at its start, with others' changes since.

So an agent gains nothing by editing the gates, and a person's edit or a pull applies at once.
"""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from gatework.config.model import Config, Table
from gatework.config.project import Project
from gatework.evidence import gate_config
from gatework.support import cache, layout, worktrees
from gatework.work import sessions

HELD = "The gates count as they stood before this session edited them."
_TABLES = ("gates", "settings", "thresholds", "events")


class _Rules(NamedTuple):
    held: Table  # the tables that it is held to
    seen: Table  # the whole config, as a hook last saw it

    @classmethod
    def at(cls, root: Path, session: str) -> "_Rules | None":
        found = cache.load(str(root), sessions.cache_name(session, "rules"))
        return cls(*found) if isinstance(found, tuple) else None

    def save(self, project: Project, session: str) -> None:
        cache.save(str(project.root), sessions.cache_name(session, "rules"), tuple(self))

    def following(self, now: Table) -> "_Rules":
        """With each entry that has changed since it was last seen."""
        held = {name: dict(table) for name, table in self.held.items()}
        for name, table in held.items():
            was, new = self.seen[name], now[name]
            for key in was.keys() - new.keys():
                table.pop(key, None)
            table.update({key: value for key, value in new.items() if was.get(key) != value})
        return _Rules(held, now)

    def laid_over(self, now: Table) -> Config:
        """A gate that the agent has added can be tried. No older one names it."""
        return Config.load(now | self.held | {"gates": now["gates"] | self.held["gates"]})


def fix(project: Project, session: str, *, is_new_here: bool) -> None:
    """Once for a session. One that walks in from another worktree brings its own edits along."""
    if _Rules.at(project.root, session):
        return
    now = project.config.stored()
    rules = _Rules({name: now[name] for name in _TABLES}, now)
    for root in worktrees.siblings(project.root) if is_new_here else ():
        if there := _Rules.at(root, session):
            rules = there.following(now)
    rules.save(project, session)


def follow(project: Project, session: str, is_own: Callable[[str], bool]) -> None:
    """Take note of changes to the config. `is_own` tells whether one to a file is the agent's."""
    now, folder = project.config.stored(), project.config_folder or "config"
    if (rules := _Rules.at(project.root, session)) is None:
        fix(project, session, is_new_here=False)
    elif rules.seen != now:
        names = {
            name for name, _ in rules.seen["fingerprints"].items() ^ now["fingerprints"].items()
        }
        by_agent = any(is_own(f"{folder}/{name}") for name in names)
        (rules._replace(seen=now) if by_agent else rules.following(now)).save(project, session)
    with sessions.editing(project, session) as state:  # For an item that it takes later.
        present, was = gate_config.fingerprints(project), state.config
        state.config, before = present, dict(state.config_before)
        for path in {path for path, _ in present.items() ^ was.items()} if was is not None else ():
            if is_own(path):
                before.setdefault(path, was.get(path) if was else None)
            else:
                before.pop(path, None)
        state.config_before = before


def follow_quarantine(
    before: Project, after: Project, added: Collection[str], removed: Collection[str]
) -> None:
    """A person's command holds for every session, even one whose agent is at work just now."""
    was, now = gate_config.fingerprints(before), gate_config.fingerprints(after)
    for session in sessions.names_here(after):
        if rules := _Rules.at(after.root, session):
            kept = (test for test in rules.held["settings"]["quarantine"] if test not in removed)
            held = rules.held["settings"] | {"quarantine": sorted({*kept, *added})}
            is_current = rules.seen == before.config.stored()
            seen = after.config.stored() if is_current else rules.seen
            _Rules(rules.held | {"settings": held}, seen).save(after, session)
        with sessions.editing(after, session) as state:
            if state.config == was:
                state.config = now


def applied(project: Project, session: str) -> Project:
    """The project with the config that the session is held to."""
    if (rules := _Rules.at(project.root, session)) is None:
        return project
    now = project.config.stored()
    if sessions.state_of(project, session).turn is None:
        rules = rules.following(now)
    return Project(project.root, project.config_folder, rules.laid_over(now))


def were_edited(project: Project, session: str) -> bool:
    """Whether the files say something other than what the session is held to."""
    rules = _Rules.at(project.root, session)
    return rules is not None and any(rules.held[name] != rules.seen[name] for name in _TABLES)


def last_sound(root: Path, session: str) -> Project | None:
    """For a project whose config has stopped loading."""
    rules = _Rules.at(root, session)
    return rules and Project(root, layout.config_folder(str(root)), rules.laid_over(rules.seen))

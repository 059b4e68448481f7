"""Around a Bash call: notice owned keys and evidence that the command changed, and say so."""

import contextlib
from pathlib import Path

from gatework.agents.interface import Reply
from gatework.config.project import Project
from gatework.evidence import ledgers
from gatework.evidence.ledgers import Ledger
from gatework.git.command import Git
from gatework.hooks import relevance, shell_words
from gatework.hooks.call import Call
from gatework.support.errors import BadFile, Refused
from gatework.support.hashing import fingerprint
from gatework.work import claims, ids, index, sessions
from gatework.work.item import Item
from gatework.work.session_state import ItemSnapshot

_GIT_VERBS = {
    *("checkout", "switch", "restore", "reset", "stash", "clean", "pull", "merge", "rebase"),
    *("cherry-pick", "revert", "am", "bisect"),
}
_MOST_WATCHED = 200


def _snapshot(item: Item) -> ItemSnapshot:
    ledger = ledgers.read(item)
    return ItemSnapshot(
        folder=item.project.relative(item.folder),
        owned=fingerprint(item.owned),
        closed=item.is_closed,
        ticked=item.ticked,
        promised=[box.typed for box in item.deliverables],
        ledger=ledger.stored() if item.was_started and not ledger.damaged else None,
        signs=[message for _, message in ledgers.signs_of_tampering(item)],
    )


def _named_items(call: Call) -> list[Path]:
    """The items that the command could reach: those it names, or all open ones for a wildcard."""
    project, command = call.project, call.event.command or ""
    here = Path(call.event.cwd)
    words = (project.relative(project.work), "WORK.md", "evidence", "active/", "archive")
    if not any(word in command for word in words) and not here.is_relative_to(project.work):
        return []
    keys = ids.keys_in(f"{here.name} {command}")
    rows = index.items(project)
    named = [row for row in rows if row.key in keys] or [r for r in rows if not r.is_closed]
    return [(project.root / row.path).parent for row in named[-_MOST_WATCHED:]]


def _items(project: Project, folders: list[Path]) -> list[Item]:
    """Each item, also if its folder went to the archive or came back."""
    found = {}
    for folder in folders:
        for place in (folder, project.archive / folder.name, project.active / folder.name):
            with contextlib.suppress(BadFile):
                found[place] = Item(project, place)
                break
    return list(found.values())


def _other_words(call: Call) -> str:
    commands = shell_words.commands(call.event.command or "")
    return " ".join(word for words in commands if words[0] != "git" for word in words)


def _only_git_wrote(call: Call) -> bool:
    commands = shell_words.commands(call.event.command or "")
    by_git = any(words[0] == "git" and _GIT_VERBS & set(words) for words in commands)
    return by_git and not any(word in _other_words(call) for word in ("WORK.md", "evidence"))


def _is_gits_doing(call: Call, item: Item) -> bool:
    if _only_git_wrote(call):
        return True
    committed = Git(call.project.root).ask("show", f"HEAD:./{item.path}")
    with contextlib.suppress(BadFile):
        same = Item(call.project, item.folder, f"{committed}\n").owned == item.owned
        return (
            same and not ledgers.broken_seals(item.folder) and "evidence" not in _other_words(call)
        )
    return False


def _what_changed(call: Call, item: Item, before: ItemSnapshot | None) -> list[str]:
    project, now = call.project, _snapshot(item)
    found = [sign for sign in now.signs if not before or sign not in before.signs]
    ours = now.owned == sessions.last_written(project, item.id)
    if before and not (item.is_closed and item.closing_record):
        if before.ledger is not None and not item.was_started:
            found.append("lost its evidence; evidence/work.json is now put back")
        if not found and before.owned != now.owned and not ours:
            found.append("had its status or history changed")
        if not found and item.is_archived and before.folder != now.folder:
            found.append("was moved to the archive")
    if not found or _is_gits_doing(call, item):
        return []
    if before and now.ledger is None and not (before.closed and before.ledger is None):
        with project.lock():  # With a ledger and no closing record, it does not count as closed.
            ledgers.save(item, Ledger.load(before.ledger) if before.ledger else Ledger(agent=True))
    return found


def _claim_for_ticks(call: Call, item: Item, before: ItemSnapshot) -> None:
    """A tick counts the same whichever tool made it. One that git brought is someone else's."""
    if item.is_closed or item.is_run or _only_git_wrote(call):
        return
    boxes = "".join(f"- [ ] {text}\n" for text in before.promised)
    earlier = Item(item.project, item.folder, f"{item.parts.head}## Deliverables\n{boxes}")
    from gatework.service import edits

    with contextlib.suppress(Refused):  # Another live session holds it.
        edits.claim_by_ticking(earlier, call.caller)


def _warning(item: Item, changes: list[str]) -> str:
    astray = item.is_archived or item.written_status != item.status
    undo = f"Run `gatework reopen {item.id}`" if astray else "Put it back as it was"
    return (
        f"gatework: after that command, {item.id} {'; '.join(changes)}."
        + " Only gatework may make such a change."
        + ("" if item.is_closed else " The item does not count as closed.")
        + f" {undo}; it closes only through `gatework close-work {item.id}`."
    )


def handle(call: Call) -> Reply | None:
    project, warnings = call.project, []
    state = sessions.state_of(project, call.session)
    known = state.shell
    folders = [project.root / folder for folder in state.held] + _named_items(call)
    if call.event.name != "PreToolUse":
        folders += (project.root / before.folder for before in known.values())
        for item in _items(project, folders):
            if changes := _what_changed(call, item, known.get(item.id)):
                warnings.append(_warning(item.reread(), changes))
                if not item.is_run:
                    claims.remember(item, call.session)
            elif (before := known.get(item.id)) and item.ticked > before.ticked:
                _claim_for_ticks(call, item, before)
        folders = []
    with sessions.editing(project, call.session) as state:
        folders += (project.root / folder for folder in state.held)
        state.watch = relevance.watch(str(project.root), state.held)
        state.shell = {item.id: _snapshot(item) for item in _items(project, folders)}
    said = "\n".join(warnings)
    return Reply(context=said, message=said) if warnings else None

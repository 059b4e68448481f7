"""What Stop did in this clone: turns checked, agents sent back, and what they then mended."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from gatework.config.project import Project
from gatework.support import worktrees
from gatework.support.sealed import Json
from gatework.work import sessions

_FILE = "turns.jsonl"


def _places(project: Project) -> list[Path]:
    """Where the clone has several worktrees, it is in git's folder, so that it outlives each."""
    clone = worktrees.clone_folder(project.root)
    return [folder / _FILE for folder in (project.state, clone) if folder]


def _add(project: Project, **entry: object) -> None:
    folder = worktrees.shared_folder(project.root)
    if folder is None or worktrees.is_read_only(folder):
        folder = project.state_path()
    with contextlib.suppress(OSError):  # A figure is not worth a warning.
        folder.mkdir(exist_ok=True)
        with open(folder / _FILE, "a", encoding="utf-8") as file:
            file.write(f"{json.dumps(entry)}\n")


def note_check(project: Project, seconds: float, *, is_first_of_its_turn: bool) -> None:
    _add(project, checked=int(is_first_of_its_turn), seconds=round(seconds, 2))


def note_send_back(project: Project, session: str, causes: Sequence[str]) -> None:
    _add(project, sent_back=causes)
    with sessions.editing(project, session) as state:
        state.unmended = [*state.unmended, causes]


def note_mended(project: Project, session: str, is_mended: Callable[[str], bool]) -> None:
    """A send-back is mended once all of its causes are."""
    if not sessions.state_of(project, session).unmended:
        return
    with sessions.editing(project, session) as state:
        mended = [causes for causes in state.unmended if all(map(is_mended, causes))]
        state.unmended = [causes for causes in state.unmended if causes not in mended]
    for causes in mended:
        _add(project, mended=causes)


def figures(project: Project) -> Json:
    totals, seconds = Counter[str](), 0.0
    by_cause = {"sent_back": Counter[str](), "mended": Counter[str]()}
    for place in filter(Path.is_file, _places(project)):
        for line in place.read_bytes().splitlines():
            with contextlib.suppress(ValueError, TypeError, AttributeError):  # It was cut off.
                entry = json.loads(line)
                totals["checked"] += entry.get("checked", 0)
                seconds += entry.get("seconds", 0)
                for key in by_cause.keys() & entry.keys():
                    by_cause[key].update(map(str, entry[key]))
                    totals[key] += 1
    return {key: totals[key] for key in ("checked", "sent_back", "mended")} | {
        "seconds_waited": round(seconds, 1),
        "causes": [
            {"cause": cause, "sent_back": count, "mended": by_cause["mended"][cause]}
            for cause, count in by_cause["sent_back"].most_common()
        ],
    }

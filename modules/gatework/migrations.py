"""Bringing what older releases stored to today's form. No other code knows those forms.

Config and evidence are migrated in memory as they are read. `upgrade` also writes back the config,
and the evidence of open work.
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gatework import agents
from gatework.config.project import Project
from gatework.git import history
from gatework.git.command import Git
from gatework.running import copying
from gatework.running.leftovers import Leftovers
from gatework.support import files, frontmatter, sealed
from gatework.support.errors import BadFile
from gatework.support.sealed import Json

_LEDGER, _CLOSING, _DIFF = "evidence/work.json", "evidence/closing.json", "evidence/diff.json"
_THRESHOLDS = "thresholds.yaml"


def _ledger(project: Project, folder: Path, ledger: Json) -> Json:
    """At first it listed the shipped gate config too, where the project had no such file."""
    config = ledger.get("config")
    if config is None or config.get("own_files"):
        return ledger
    git = Git(project.root)
    own = {
        path: fingerprint
        for path, fingerprint in config["files"].items()
        if (project.root / path).exists() or history.has(git, f"{config['commit']}:./{path}")
    }
    return ledger | {"config": config | {"files": own, "own_files": True}}


def _closing_record(project: Project, folder: Path, record: Json) -> Json:
    """At first it did not name the commit that its diff starts from. The ledger has that."""
    if "files" not in record or "base" in record:
        return record
    ledger = sealed.read(folder / _LEDGER) or {}
    began = ledger.get("since") or ledger.get("began") or ledger.get("started") or {}
    return record | {"base": began.get("commit")}


def _architects_diff(project: Project, folder: Path, diff: Json) -> Json:
    """At first it did not list the runs that it came after. They had ended when it began."""
    if "after" in diff:
        return diff
    label = project.relative(folder / "WORK.md")
    meta, _ = frontmatter.read(files.read_text(folder / "WORK.md", label), label)
    records = filter(None, map(sealed.read, sorted(project.runs.glob(f"*/{_CLOSING}"))))
    return diff | {"after": [one["id"] for one in records if one["at"] <= str(meta.get("created"))]}


def _findings(project: Project, folder: Path, values: Json) -> Json:
    """At first, silenced tests were an `unproven` that named them."""

    def today(one: Json) -> Json:
        return (
            one | {"code": "tests-silenced"}
            if one["code"] == "unproven" and one.get("tests")
            else one
        )

    lists = values.keys() & {"findings", "explanations"}
    return values | {key: list(map(today, values[key])) for key in lists}


_OF_EVIDENCE: dict[str, Callable[[Project, Path, Json], Json]] = {
    _LEDGER: _ledger,
    _CLOSING: _closing_record,
    _DIFF: _architects_diff,
    "evidence/proof.json": _findings,
    "evidence/explanations.json": _findings,
}


def evidence(project: Project, folder: Path, name: str, values: Json) -> Json:
    """Today's form of a sealed file, which is `name` in the folder of an item or run."""
    return _OF_EVIDENCE[name](project, folder, values) if name in _OF_EVIDENCE else values


def outdated_evidence(project: Project) -> Iterator[tuple[str, str]]:
    """The path and new text of each file that `upgrade` rewrites. Closed work stays as it is."""
    for folder in (*project.active.glob("*/"), *project.runs.glob("*/")):
        for name in () if (folder / _CLOSING).exists() else _OF_EVIDENCE:
            with contextlib.suppress(BadFile):  # `audit` names it.
                stored = sealed.read(folder / name)
                if stored and (today := evidence(project, folder, name, stored)) != stored:
                    yield project.relative(folder / name), sealed.render(today)


def config(name: str, values: Any) -> Any:
    """Today's form of a config file's values. At first, Stop went by the agent's words."""
    if name != _THRESHOLDS or not isinstance(values, dict):
        return values
    if not isinstance(stop := values.get("stop"), dict):
        return values
    kept = {k: value for k, value in stop.items() if k not in ("done_patterns", "hedge_patterns")}
    when = {"when": "unfinished"} if stop.get("when") == "done-claimed" else {}
    return values | {"stop": kept | when}


def unmoved_worktrees(project: Project, pattern: str) -> list[Path]:
    """0.1.0 had the loop's worktrees inside the checkout: the folders there that match."""
    return sorted((project.root / agents.DEFAULT.worktrees_folder).glob(pattern))


def move_worktree(old: Path, new: Path) -> None:
    """Its dependencies name its old place, so they go, and the next set-up brings new ones."""
    import shutil

    for path in Leftovers(old).dependencies():
        copying.remove(old / path)
    new.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(old, new)

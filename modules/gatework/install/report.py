"""A plan in words, and what a new project should know."""

from __future__ import annotations

import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gatework.config.project import Project
from gatework.install import hook_commands, merging
from gatework.install.plan import Plan

_VERBS = {"created": "create", "changed": "change", "removed": "remove"}
_GROUPS = ("config/gatework/", "config/", ".claude/skills/", ".claude/agents/")
_MOST_NAMED = 6
# A file, what it must hold, and the command that this suggests.
_TEST_SIGNS = (
    ("justfile", b"\ntest", "just test"),
    ("Makefile", b"\ntest:", "make test"),
    ("package.json", b'"test":', "npm test"),
    ("Cargo.toml", b"", "cargo test"),
    ("go.mod", b"", "go test ./..."),
    ("pytest.ini", b"", "pytest"),
    ("pyproject.toml", b"pytest", "pytest"),
)


def values(plan: Plan, *, dry_run: bool) -> dict[str, Any]:
    kept = [{"path": name, "reason": why} for name, why in plan.kept.items()]
    return {"dry_run": dry_run, **plan.changes(), "kept": kept, "notes": plan.notes}


def _grouped(names: list[str]) -> list[str]:
    """Many files in one of gatework's folders are named by the folder."""
    groups = defaultdict(list)
    for name in names:
        groups[next((group for group in _GROUPS if name.startswith(group)), name)].append(name)
    return [
        said
        for group, some in groups.items()
        for said in (some if len(some) <= _MOST_NAMED else [f"{group} ({len(some)} files)"])
    ]


def lines(plan: Plan, done: str, nothing: str, *, dry_run: bool) -> list[str]:
    """Call it before the plan is applied."""
    rows = [
        (_VERBS[verb] if dry_run else verb, name)
        for verb, names in plan.changes().items()
        for name in _grouped(names)
    ]
    rows += [("change" if dry_run else "changed", f"git config {merging.KEY}")] * bool(plan.git)
    first = nothing if not rows else "A dry run. It would:" if dry_run else done
    for why in dict.fromkeys(plan.kept.values()):
        names = [name for name in plan.kept if plan.kept[name] == why]
        shown = _grouped(names) if "before" in why else names
        rows += [("keep" if dry_run else "kept", f"{name} ({why})") for name in shown]
    return [first, *(f"  {verb:<7}  {what}" for verb, what in rows), *plan.notes]


def _likely_test_command(root: Path) -> str | None:
    for name, sign, command in _TEST_SIGNS:
        if (root / name).is_file():
            held = b"\n" + (root / name).read_bytes()
            if sign in held and b"no test specified" not in held:  # npm's placeholder
                return command
    return None


def advice(project: Project, *, hooks: bool) -> Iterator[str]:
    settings, git = project.config.settings, merging.clone(project.root)
    if hooks and not shutil.which(hook_commands.PROGRAM):
        yield (
            f"Warning: {hook_commands.PROGRAM} is not on PATH, so the hooks will do nothing. "
            + hook_commands.HOW_TO_INSTALL
        )
    if not settings.get("test_command"):
        likely = shlex.quote(_likely_test_command(project.root) or "CMD")
        yield f"Closing runs no tests until you name them: gatework init --test-command {likely}"
    if git is None:
        yield "This is not a git repository. After `git init`, run `gatework init` again."
    elif git.ask("remote") and not settings["team"]["reserve"]:
        yield (
            "If others work here too, `team: {reserve: true}` in "
            f"{project.config_folder}/gatework.yaml keeps clones from taking the same ID or item."
        )

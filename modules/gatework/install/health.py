"""`doctor`'s examinations. Each yields its findings, and writes nothing."""

from __future__ import annotations

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import gatework
from gatework.config import load, skills
from gatework.engine.catalog import discover
from gatework.install import (
    copies,
    hook_commands,
    lifecycle,
    manifest,
    merging,
    probe,
    recipe,
    settings,
)
from gatework.install.plan import Plan
from gatework.support import files, layout, prose, shell
from gatework.support.errors import GateworkError, Problem
from gatework.support.git import Git
from gatework.work import sessions

LOCAL_SETTINGS = ".claude/settings.local.json"
UNREGISTERED = (
    "No gatework hook is registered in this project. "
    "`gatework init` adds them, or the plugin does; doctor cannot see whether that is enabled."
)
UNSEEN = (
    "The hooks have not seen this Claude Code session. "
    "Start Claude Code again, from the project's root."
)


class Finding(NamedTuple):
    code: str
    path: str | None
    message: str
    fix: str


class Note(NamedTuple):
    """Neither sound nor a fault: a project may leave its hooks to the plugin."""

    text: str


class Examined(NamedTuple):
    name: str
    summary: str  # what was seen to be sound
    findings: list[Finding]
    notes: list[str]


# An examination yields findings, notes, and text for what it saw to be sound.
Seen = Iterator[Finding | Note | str]


def _of_problem(code: str, problem: Problem) -> Finding:
    return Finding(code, problem.path, str(problem), f"Correct {problem.path}.")


def _init_again(plan: Plan) -> str:
    return "gatework init" + " --no-hooks" * (plan.installed and not plan.manifest.commands)


def _programs(root: Path) -> Seen:
    yield Git(root).run("--version").strip().replace("version ", "")
    shell.bash()
    yield "bash"
    for name in ("gatework", hook_commands.PROGRAM):
        if not shutil.which(name):
            yield Finding(
                "not-on-path", None, f"{name} is not on PATH.", hook_commands.HOW_TO_INSTALL
            )
    if path := shutil.which("gatework"):
        said = "".join(shell.run("gatework --version", root, probe.TIMEOUT).tail(1))
        if not said.endswith(f" {gatework.__version__}"):
            message = f"This is gatework {gatework.__version__}, but {path} says: {said}"
            yield Finding("other-version", None, message, hook_commands.HOW_TO_REINSTALL)
    yield f"gatework {gatework.__version__}"


def _install(root: Path) -> Seen:
    plan = Plan(root)
    if not plan.installed:
        yield Finding("not-installed", manifest.PATH, "`init` has not run here.", "gatework init")
        return
    lifecycle.require_current(plan)
    outdated = copies.sync(plan, copies.config_folder(root), upgrade=False)
    if outdated or plan.manifest.version != gatework.__version__:
        which = f" Out of date: {prose.some(outdated)}." * bool(outdated)
        message = f"The project's files are from gatework {plan.manifest.version}.{which}"
        yield Finding("outdated", manifest.PATH, message, "gatework upgrade")
    elif missing := [name for name in plan.texts if name.startswith(".claude/")]:
        # Absent config means the shipped default, but Claude Code reads only what is here.
        yield Finding(
            "missing-file", missing[0], f"Missing: {prose.some(missing)}.", _init_again(plan)
        )
    if any(name.lower().endswith("justfile") for name in plan.manifest.lines) and (
        old := recipe.too_old()
    ):
        yield Finding("old-just", None, f"The close-work recipe {old}.", "Upgrade just.")
    edited = sum(why == copies.EDITED for why in plan.kept.values())
    yield f"{prose.count(len(plan.manifest.files), 'file')}, {edited} edited here"


def _git(root: Path) -> Seen:
    if not layout.repository_top(str(root)):
        yield Finding("no-repository", None, "This is not a git repository.", "git init")
        return
    (git := Git(root)).run("rev-parse", "--git-dir")
    if not git.ask("config", "--get", merging.KEY):
        message = "This clone lacks the merge driver, so git merges items as plain text."
        yield Finding("no-merge-driver", None, message, _init_again(Plan(root)))
    yield "the merge driver is set"


def _config(root: Path) -> Seen:
    config, problems = load.validate(root, layout.config_folder(str(root)), discover())
    yield from (_of_problem("bad-config", problem) for problem in problems)
    yield f"{prose.count(len(config.cycles), 'cycle')}, {prose.count(len(config.gates), 'gate')}"
    if not config.settings.get("test_command"):
        yield "no test_command, so closing runs no tests"


def _skills(root: Path) -> Seen:
    yield from (_of_problem("bad-skill", problem) for problem in skills.problems(root))
    yield "each one's frontmatter parses"


def _registered(root: Path) -> Seen:
    plan = Plan(root)
    for name in (settings.PATH, LOCAL_SETTINGS):
        if _settings(root, name).get("disableAllHooks") is True:
            message = f"disableAllHooks in {name} switches every hook off."
            yield Finding("hooks-off", name, message, f"Remove it from {name}.")
    events = Counter(event for event, _ in _commands(root, settings.PATH, LOCAL_SETTINGS))
    if twice := [event for event, count in events.items() if count > 1]:
        message = f"Two gatework hooks are registered for {prose.some(twice)}."
        fix = f"Keep one for each event, in {settings.PATH} or {LOCAL_SETTINGS}."
        yield Finding("hook-twice", settings.PATH, message, fix)
    if not events and not plan.manifest.commands:
        yield Note(UNREGISTERED)
        return
    try:
        project = lifecycle.as_planned(plan, copies.config_folder(root))
    except GateworkError:
        yield "not compared with hook-handlers.yaml until the config is sound"
        return
    if plan.manifest.commands:
        settings.sync(plan, lifecycle.hook_entries(project))
    if settings.PATH in plan.texts:
        message = f"The hooks in {settings.PATH} are not those that hook-handlers.yaml needs."
        yield Finding("hooks-out-of-date", settings.PATH, message, "gatework init")
    yield f"{prose.count(len(events), 'event')}, as hook-handlers.yaml needs"


def _settings(root: Path, name: str) -> dict[str, object]:
    there = (root / name).exists()
    return settings.parse(files.read_text(root / name, name) if there else None, name)


def _commands(root: Path, *names: str) -> list[tuple[str, str]]:
    """Events and commands. Claude Code runs a command once, however often it is registered."""
    found = (hook for name in names for hook in settings.registered(_settings(root, name)))
    return list(dict.fromkeys((hook.event, hook.command) for hook in found))


def _hooks(root: Path) -> Seen:
    own = _commands(root, settings.PATH, LOCAL_SETTINGS)
    hooks = own or [("SessionStart", hook_commands.command("SessionStart", plugin=True))]
    failed = defaultdict(list)
    for (event, _), fault in zip(hooks, probe.faults(root, hooks), strict=True):
        if fault:
            failed[fault].append(event)
    for fault, events in failed.items():
        fix = hook_commands.HOW_TO_REINSTALL
        if any(event in events and not hook_commands.is_usual(event, c) for event, c in hooks):
            fix = "Mend the command in the settings, or delete it and run `gatework init`."
        yield Finding("hook-fails", settings.PATH, f"{prose.some(events)}: {fault}", fix)
    if own:
        yield f"{len(own)} ran and answered"
    elif not failed:
        yield Note("None to run here. The command that they would call works.")


_EXAMINATIONS: dict[str, Callable[[Path], Seen]] = {
    "programs": _programs,
    "install": _install,
    "git": _git,
    "config": _config,
    "skills": _skills,
    "settings": _registered,
    "hooks": _hooks,
}


def is_unseen(root: Path) -> bool:
    """Whether this runs in a session that began before `init`, or in a subfolder."""
    if not os.environ.get("CLAUDE_CODE_SESSION_ID"):
        return False
    try:
        return sessions.caller(lifecycle.with_defaults(root)).unseen
    except sessions.Unreadable:
        return False


def examine(root: Path) -> list[Examined]:
    """An error ends one examination only, and is reported once."""
    results: list[Examined] = []
    reported: set[Finding] = set()
    for name, examination in _EXAMINATIONS.items():
        seen: list[Finding | Note | str] = []
        try:
            seen.extend(examination(root))
        except GateworkError as error:
            path = error.problems[0].path if error.problems else None
            seen.append(Finding(error.code, path, error.message, error.fix))
        findings = [found for found in seen if isinstance(found, Finding)]
        if not findings or not reported.issuperset(findings):
            summary = ", ".join(text for text in seen if isinstance(text, str))
            fresh = [found for found in findings if found not in reported]
            notes = [note.text for note in seen if isinstance(note, Note)]
            results.append(Examined(name, summary, fresh, notes))
        reported.update(findings)
    return results

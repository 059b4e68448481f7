"""`doctor`'s examinations. Each yields its findings, and writes nothing."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gatework
from gatework import agents
from gatework.checks.repository import ignored_by_git
from gatework.config import load, skills
from gatework.engine.plugins import discover
from gatework.git.command import Git
from gatework.install import (
    copies,
    git_faults,
    hook_commands,
    hook_health,
    installer,
    manifest,
    merge_driver,
    probe,
    recipe,
    report,
    test_command,
)
from gatework.install.findings import Finding, Note, Seen
from gatework.install.plan import Plan
from gatework.support import layout, prose, shell
from gatework.support.errors import GateworkError, Problem
from gatework.work import sessions

UNSEEN = (
    "The hooks have not seen this agent's session. Start its client again, from the project's root."
)


class Examined(NamedTuple):
    name: str
    summary: str  # what was seen to be sound
    findings: list[Finding]
    notes: list[str]


def _of_problem(code: str, problem: Problem) -> Finding:
    fix = f"Correct {problem.path}." if problem.line else "Mend or uninstall that package."
    return Finding(code, problem.path, str(problem), fix)


def _init_again(plan: Plan) -> str:
    has_no_hooks = plan.installed and not plan.manifest.commands
    return "gatework init --no-hooks" if has_no_hooks else "gatework init"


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
    outdated = copies.sync(plan, copies.config_folder(root), upgrade=False)
    if outdated or plan.manifest.version != gatework.__version__:
        which = f" Out of date: {prose.some(outdated)}." if outdated else ""
        message = f"The project's files are from gatework {plan.manifest.version}.{which}"
        yield Finding("outdated", manifest.PATH, message, "gatework upgrade")
    elif missing := [name for name in plan.texts if not name.startswith("config/")]:
        # Absent config means the shipped default, but a client reads only what is here.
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
    if not git.ask("config", "--get", merge_driver.KEY):
        message = "This clone lacks the merge driver, so git merges items as plain text."
        yield Finding("no-merge-driver", None, message, _init_again(Plan(root)))
    with contextlib.suppress(GateworkError):  # The config's own examination reports that.
        project = installer.as_planned(Plan(root), copies.config_folder(root))
        if warning := ignored_by_git(project):
            fix = f"Add `!{project.relative(project.work)}/**` at the end of .gitignore."
            yield Finding("work-ignored", ".gitignore", f"{warning}.", fix)
        yield from (Finding(f.code, None, f.message, f.fix) for f in git_faults.find(project))
    yield "the merge driver is set"


def _config(root: Path) -> Seen:
    config, problems = load.validate(root, layout.config_folder(str(root)), discover(), strict=True)
    yield from (_of_problem("bad-config", problem) for problem in problems)
    yield f"{prose.count(len(config.cycles), 'cycle')}, {prose.count(len(config.gates), 'gate')}"
    if not problems:
        yield from test_command.examine(root, config, f"{copies.config_folder(root)}/gatework.yaml")
    if not problems and (plan := Plan(root)).installed:
        off = report.switched_off(config, copies.config_folder(root), plan.manifest)
        yield from (Note(f"Off: {line}") for line in off)


def _skills(root: Path) -> Seen:
    yield from (
        _of_problem("bad-skill", problem)
        for problem in skills.problems(root, agents.instruction_files())
    )
    yield "each one's frontmatter parses"


_EXAMINATIONS: dict[str, Callable[[Path], Seen]] = {
    "programs": _programs,
    "install": _install,
    "git": _git,
    "config": _config,
    "skills": _skills,
    "settings": hook_health.registered,
    "hooks": hook_health.answering,
}


def is_unseen(root: Path) -> bool:
    """Whether this runs in a session that began before `init`, or in a subfolder."""
    if not agents.session_in_environment():
        return False
    try:
        return sessions.caller(installer.with_defaults(root)).unseen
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

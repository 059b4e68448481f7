"""`doctor`'s examinations. Each yields its findings, and writes nothing."""

import contextlib
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import gatework
from gatework import agents
from gatework.checks.repository import ignored_by_git
from gatework.config import validation
from gatework.config.model import Config
from gatework.config.project import Project
from gatework.engine.plugins import discover
from gatework.git.command import Git
from gatework.git.remote import Unreachable
from gatework.install import (
    copies,
    hook_commands,
    hook_health,
    installer,
    manifest,
    merge_driver,
    recipe,
    report,
)
from gatework.install.hook_health import Fault, Remark, Seen
from gatework.install.plan import Plan
from gatework.support import layout, prose, shell
from gatework.support.errors import GateworkError, Problem
from gatework.teams import reservations
from gatework.work import sessions


def git_faults(project: Project) -> Iterator[GateworkError]:
    git = Git(project.root)
    if git.ask("config", "--local", "--get", merge_driver.KEY) in merge_driver.EARLIER:
        yield GateworkError(
            "old-merge-driver",
            "This clone's merge driver hides the other side's edits if git cannot find gatework.",
            "gatework upgrade",
        )
    if cause := git.too_old():
        yield GateworkError("old-git", f"{cause}.", "Upgrade git.")
    elif project.config.settings.team.reserve:
        try:
            reservations.try_out(project)
        except Unreachable as failure:
            message = f"{failure}: IDs and claims hold in this clone only."
            yield GateworkError("cannot-reserve", message, failure.fix)


# `doctor`'s look at the test command: whether its programs are there. It runs no test.

_ASSIGNMENT = re.compile(r"\w+=")
_PLAIN_WORD = re.compile(r"[\w./][\w./+ -]*")
# After one of these, only running the command would tell where its programs come from.
_BEYOND_READING = {"source", ".", "export", "eval", "pushd", "if", "for", "while", "case"}
_CAN_RUN = 'found=$(command -v -- "$1") && { [[ $found != */* ]] || [[ -x $found ]]; }'
_HAS_MODULE = """\
"$1" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$2"
"""


def _simple_commands(script: str) -> Iterator[list[str]]:
    """The words of each command on the first line, up to an `||` or a group."""
    lexer = shlex.shlex(script.partition("\n")[0], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    try:
        for word in [*lexer, ";"]:
            if word in ("||", "(") or word.startswith("PATH="):
                return
            if word in ("&&", ";", "|"):
                yield from filter(None, [words])
                words = []
            elif words or not _ASSIGNMENT.match(word):
                words.append(word)
    except ValueError:  # A quote that goes on in the next line.
        return


def _lack(words: list[str], folder: Path, *, is_first: bool) -> str | None:
    def holds(script: str, *args: str) -> bool:
        return shell.run(script, folder, hook_health.PROBE_TIMEOUT, args=args).code == 0

    program, argument, module = [*words, "", ""][:3]
    if (is_first or "/" not in program) and not holds(_CAN_RUN, program):
        return program  # An earlier command may well build a later one.
    is_script = program in ("bash", "sh") and _PLAIN_WORD.fullmatch(argument)
    if is_first and is_script and not (folder / argument).exists():
        return argument
    is_module = is_first and "python" in program and argument == "-m"
    if is_module and not holds(_HAS_MODULE, program, module.partition(".")[0]):
        return f"the Python module {module}"
    return None


def missing_program(script: str, folder: Path) -> str | None:
    """What the command needs and cannot run, as far as its words tell."""
    is_first = True
    for words in _simple_commands(script):
        if words[0] in _BEYOND_READING or not _PLAIN_WORD.fullmatch(words[0]):
            break
        if words[0] != "cd":
            if lacking := _lack(words, folder, is_first=is_first):
                return lacking
            is_first = False
        elif len(words) == 2 and (folder / words[1]).is_dir():
            folder /= words[1]
        else:
            break
    return None


def examine_test_command(root: Path, config: Config, path: str) -> Seen:
    """`path` is that of gatework.yaml."""
    settings = config.settings
    if not config.has_tests:
        yield Remark(
            "No test_command is set, so items close with no test run. To set one: "
            "gatework init --test-command CMD"
        )
    commands = {"test_command": settings.test_command, "stop_command": settings.stop_command}
    for key, script in commands.items():
        if lacking := missing_program(script, root):
            message = f"{key} cannot run: {lacking} is missing, or not executable."
            fix = f"Install it or activate its environment, or correct {key} in {path}."
            yield Fault("tests-cannot-run", path, message, fix)


UNSEEN = (
    "The hooks have not seen this agent's session. Start its client again, from the project's root."
)


class Examined(NamedTuple):
    name: str
    summary: str  # what was seen to be sound
    findings: list[Fault]
    notes: list[str]


def _of_problem(code: str, problem: Problem) -> Fault:
    fix = f"Correct {problem.path}." if problem.line else "Mend or uninstall that package."
    return Fault(code, problem.path, str(problem), fix)


def _init_again(plan: Plan) -> str:
    has_no_hooks = plan.installed and not plan.manifest.commands
    return "gatework init --no-hooks" if has_no_hooks else "gatework init"


def _programs(root: Path) -> Seen:
    yield Git(root).run("--version").strip().replace("version ", "")
    shell.bash()
    yield "bash"
    for name in ("gatework", hook_commands.PROGRAM):
        if not shutil.which(name):
            yield Fault(
                "not-on-path", None, f"{name} is not on PATH.", hook_commands.HOW_TO_INSTALL
            )
    if path := shutil.which("gatework"):
        said = "".join(shell.run("gatework --version", root, hook_health.PROBE_TIMEOUT).tail(1))
        if not said.endswith(f" {gatework.__version__}"):
            message = f"This is gatework {gatework.__version__}, but {path} says: {said}"
            yield Fault("other-version", None, message, hook_commands.HOW_TO_REINSTALL)
    yield f"gatework {gatework.__version__}"


def _install(root: Path) -> Seen:
    plan = Plan(root)
    if not plan.installed:
        yield Fault("not-installed", manifest.PATH, "`init` has not run here.", "gatework init")
        return
    outdated = copies.sync(plan, copies.config_folder(root), upgrade=False)
    if outdated or plan.manifest.version != gatework.__version__:
        which = f" Out of date: {prose.some(outdated)}." if outdated else ""
        message = f"The project's files are from gatework {plan.manifest.version}.{which}"
        yield Fault("outdated", manifest.PATH, message, "gatework upgrade")
    elif missing := [name for name in plan.texts if not name.startswith("config/")]:
        # Absent config means the shipped default, but a client reads only what is here.
        yield Fault(
            "missing-file", missing[0], f"Missing: {prose.some(missing)}.", _init_again(plan)
        )
    if any(name.lower().endswith("justfile") for name in plan.manifest.lines) and (
        old := recipe.too_old()
    ):
        yield Fault("old-just", None, f"The close-work recipe {old}.", "Upgrade just.")
    edited = sum(why == copies.EDITED for why in plan.kept.values())
    yield f"{prose.count(len(plan.manifest.files), 'file')}, {edited} edited here"


def _git(root: Path) -> Seen:
    if not layout.repository_top(str(root)):
        yield Fault("no-repository", None, "This is not a git repository.", "git init")
        return
    (git := Git(root)).run("rev-parse", "--git-dir")
    if not git.ask("config", "--get", merge_driver.KEY):
        message = "This clone lacks the merge driver, so git merges items as plain text."
        yield Fault("no-merge-driver", None, message, _init_again(Plan(root)))
    with contextlib.suppress(GateworkError):  # The config's own examination reports that.
        project = installer.as_planned(Plan(root), copies.config_folder(root))
        if warning := ignored_by_git(project):
            fix = f"Add `!{project.relative(project.work)}/**` at the end of .gitignore."
            yield Fault("work-ignored", ".gitignore", f"{warning}.", fix)
        yield from (Fault(f.code, None, f.message, f.fix) for f in git_faults(project))
    yield "the merge driver is set"


def _config(root: Path) -> Seen:
    config, problems = validation.validate(
        root, layout.config_folder(str(root)), discover(), strict=True
    )
    yield from (_of_problem("bad-config", problem) for problem in problems)
    yield f"{prose.count(len(config.cycles), 'cycle')}, {prose.count(len(config.gates), 'gate')}"
    if not problems:
        yield from examine_test_command(root, config, f"{copies.config_folder(root)}/gatework.yaml")
    if not problems and (plan := Plan(root)).installed:
        off = report.switched_off(config, copies.config_folder(root), plan.manifest)
        yield from (Remark(f"Off: {line}") for line in off)


def _skills(root: Path) -> Seen:
    yield from (
        _of_problem("bad-skill", problem)
        for problem in validation.skill_problems(root, agents.instruction_files())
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
    reported: set[Fault] = set()
    for name, examination in _EXAMINATIONS.items():
        seen: list[Fault | Remark | str] = []
        try:
            seen.extend(examination(root))
        except GateworkError as error:
            path = error.problems[0].path if error.problems else None
            seen.append(Fault(error.code, path, error.message, error.fix))
        findings = [found for found in seen if isinstance(found, Fault)]
        if not findings or not reported.issuperset(findings):
            summary = ", ".join(text for text in seen if isinstance(text, str))
            fresh = [found for found in findings if found not in reported]
            notes = [note.text for note in seen if isinstance(note, Remark)]
            results.append(Examined(name, summary, fresh, notes))
        reported.update(findings)
    return results

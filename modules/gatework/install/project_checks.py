"""Finding a project's tests, linters and type checkers, and writing them as gates."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gatework.checks.context import Busy
from gatework.checks.jobs import FILES
from gatework.config.model import CHECKS_PASS, Table
from gatework.git import file_kinds
from gatework.git.command import Git, names
from gatework.install import linters
from gatework.install.linters import GO, JAVASCRIPT, MANIFESTS, PYTHON, RUST
from gatework.running import execution, runners
from gatework.running.result_store import Job
from gatework.running.results import place_text
from gatework.running.runners import signs
from gatework.running.runners.signs import Sign
from gatework.support import prose, yaml_write

SHIPPED_LINE = f"  {CHECKS_PASS}: {{all: [tests_pass, change_proven]}}"
_TESTS, _ANY = "tests", "any"
_LANGUAGES = {"pytest": PYTHON, "unittest": PYTHON, "go": GO, "cargo": RUST}
_LANGUAGES |= {"just": _ANY, "make": _ANY}  # Any other is JavaScript.
_NO_PACKAGES = {"examples", "example", "docs", "doc", "templates", "third_party"}
_DEEPEST, _SECONDS_TO_TRY = 4, 120
_CARGO_WORKSPACE = Sign("Cargo.toml", r"^\[workspace\]")


class Found(NamedTuple):
    folder: str  # of its package, from the root; empty for the root
    role: str  # tests, lint or types
    tool: str
    language: str
    command: str
    paths: Sequence[str] = ()
    fault: str = ""  # why it is left as a comment
    example: str = ""  # of what it printed then

    @property
    def place(self) -> str:
        return f" in {self.folder}" if self.folder else ""


class Chosen(NamedTuple):
    test_command: str | None
    lines: list[str]  # for gates.yaml, in place of SHIPPED_LINE
    notes: list[str]


def _packages(root: Path) -> dict[str, set[str]]:
    """The languages of each folder that has a manifest. The root is always one, and is first."""
    wanted = [f":(glob)**/{name}" for name in MANIFESTS]
    listed = Git(root).ask("ls-files", "-z", "--cached", "--others", "--exclude-standard", *wanted)
    on_disk = (
        p.relative_to(root).as_posix()
        for n in MANIFESTS
        for g in (n, f"*/{n}")
        for p in root.glob(g)
    )
    is_test, found = file_kinds.FileKinds([], []).is_test_side, {"": set[str]()}
    for path in sorted(map(PurePosixPath, on_disk if listed is None else names(listed))):
        folders = path.parts[:-1]
        is_sample = _NO_PACKAGES.intersection(folders) or is_test("/".join([*folders, "file"]))
        is_hidden = any(name.startswith((".", "{")) for name in folders)
        if not (
            is_sample or is_hidden or file_kinds.is_generated(str(path)) or len(folders) > _DEEPEST
        ):
            found.setdefault("/".join(folders), set()).add(MANIFESTS[path.name])
    return dict(sorted(found.items()))


def _covers(root: Path, outer: Found, inner: Found) -> bool:
    """Whether a command of a package that lies around the other does that one's job too."""
    way = inner.folder.removeprefix(f"{outer.folder}/")
    if (
        outer.role != inner.role
        or inner.folder == outer.folder
        or (outer.folder and way == inner.folder)
    ):
        return False
    folder = root / outer.folder
    if outer.language == RUST == inner.language:
        return _CARGO_WORKSPACE.is_in(folder)
    if outer.role != _TESTS:
        return outer.tool == inner.tool and any(
            one.covers_below for one in linters.ALL if one.name == outer.tool
        )
    if outer.language == _ANY:
        return signs.has_any(
            folder, [Sign(name, re.escape(way)) for name in ("[Jj]ustfile", "[Mm]akefile")]
        )
    if outer.language == JAVASCRIPT == inner.language:
        runs_all = (
            r'"test"\s*:.*(\s(-r|--recursive|-ws|--workspaces)\b|workspaces|turbo|lerna|\bnx\b)'
        )
        return Sign("package.json", runs_all).is_in(folder)
    chooses = [Sign(name, r"^testpaths\b") for name in ("*.ini", "pyproject.toml", "setup.cfg")]
    return outer.language == PYTHON == inner.language and not signs.has_any(folder, chooses)


def _in_package(root: Path, folder: str) -> Iterator[Found]:
    for tool, command in runners.usual_commands(root / folder).items():
        yield Found(folder, _TESTS, tool, _LANGUAGES.get(tool, JAVASCRIPT), command)
    for one in linters.ALL:
        if signs.has_any(root / folder, one.signs):
            command = one.command(root / folder)
            yield Found(folder, one.role, one.name, one.language, command, one.paths)


def _tried(root: Path, found: Found, busy: Busy) -> Found:
    """A linter that fails today would hold up every change."""
    job = Job(found.command.replace(FILES, "."), timeout=_SECONDS_TO_TRY, cwd=found.folder)
    with busy(job.command):
        result = execution.execute(job, root)
    if result.passed:
        return found
    fault = "fails today" if result.said_no else result.cause(job.timeout)
    places = [place_text(place) for place in result.places]
    return found._replace(fault=fault, example="".join(places[:1] or result.output[-1:]))


def _names(every: Sequence[Found], taken: set[str]) -> list[str]:
    """Such as lint, or web_types. Where two would be the same, the tools' names tell them apart."""

    def name(found: Found, word: str) -> str:
        return re.sub(r"\W+", "_", f"{found.folder} {word}".strip().lower())

    counts, chosen = Counter(name(one, one.role) for one in every), list[str]()
    for one in every:
        is_plain = counts[name(one, one.role)] == 1 and (one.folder or one.role != _TESTS)
        own = name(one, one.role if is_plain else f"{one.tool}_{one.role}")
        while own in taken or own in chosen:
            own += "_too"
        chosen.append(own)
    return chosen


def _gate(found: Found, packages: dict[str, set[str]]) -> Table:
    """Packages of one language may use each other, so a change to any runs the checks of all."""
    gate: Table = {"check": "tests" if found.role == _TESTS else "command", "run": found.command}
    gate |= {"cwd": found.folder} if found.folder else {}
    if found.paths:
        return gate | {"paths": list(found.paths)}
    languages = packages[found.folder] if found.language == _ANY else {found.language}
    related = [folder for folder, own in packages.items() if own & languages]
    if found.folder in related and "" not in related:
        gate["when"] = {"check": "changed", "paths": related}
    return gate


def find(root: Path, taken: set[str], busy: Busy | None, *, has_test_command: bool) -> Chosen:
    """`taken` has the names of the gates that there are. With no `busy`, nothing is tried."""
    packages, every = _packages(root), list[Found]()
    for found in (one for folder in packages for one in _in_package(root, folder)):
        if not any(_covers(root, outer, found) for outer in every if not outer.fault):
            every.append(_tried(root, found, busy) if busy and found.role != _TESTS else found)
    own_tests = [one for one in every if one.role == _TESTS and not one.folder]
    every = [one for one in every if one not in (own_tests if has_test_command else own_tests[:1])]
    every.sort(key=lambda one: one.role == _TESTS)  # The quick ones go first.
    named = dict(zip(_names(every, taken), every, strict=True))
    used = [name for name, one in named.items() if not one.fault]
    lines = [f"  {CHECKS_PASS}: {{all: {yaml_write.flow([*used, 'tests_pass', 'change_proven'])}}}"]
    notes = []
    for name, one in named.items():
        line = yaml_write.pair(name, _gate(one, packages))
        what = f"`{prose.one_line(one.command)}`{one.place}"
        if one.fault:
            lines += [
                f"  # This one {one.fault}. Once it passes, name it in {CHECKS_PASS}:",
                f"  # {line}",
            ]
            notes.append(f"  ✗ {name}: {what} {one.fault}, so it is there as a comment")
            notes += [f"      {prose.clip(one.example, 160)}"] if one.example else []
        else:
            lines.append(f"  {line}")
            notes.append(f"  ✓ {name}: {what}")
    command = own_tests[0].command if own_tests and not has_test_command else None
    return Chosen(command, lines if named else [], notes)

"""Giving a fresh worktree what git does not: ignored files, dependencies, and its own code."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path

from gatework import agents
from gatework.config.project import Project
from gatework.features.loop import outcomes
from gatework.features.loop.outcomes import Interrupted, Parked
from gatework.features.loop.worktree import SET_UP, Worktree
from gatework.features.proof import copying
from gatework.git import tree
from gatework.git.command import Git
from gatework.support import layout, shell
from gatework.support.errors import GateworkError

_TIMEOUT = 1800  # seconds
_COMMAND_START = re.compile(r"\s*(?P<program>[\w./][\w./-]*)(?: -m (?P<module>\w+))?(?:\s|$)")
_FINDS_MODULE = """\
"$1" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$2"
"""


def files_to_copy(home: Project) -> list[str]:
    """What `loop.copy` names. Git must ignore each, or a secret could end up in a commit."""
    found, git = [], Git(home.root)
    own = (layout.STATE, agents.DEFAULT.worktrees_folder, ".git")
    for pattern in home.config.settings["loop"].get("copy", []):
        if os.path.isabs(pattern) or ".." in Path(pattern).parts:
            message = f"loop.copy has '{pattern}', which is outside the project."
            raise GateworkError("bad-config", message, "Copy it with loop.setup.")
        matches = glob.glob(pattern, root_dir=home.root, recursive=True, include_hidden=True)
        for path in map(Path, matches):
            if any(path.is_relative_to(one) or Path(one).is_relative_to(path) for one in own):
                continue
            if git.ask("check-ignore", "--quiet", "--", str(path)) is not None:
                found.append(str(path))
            elif not git.ask("ls-files", "--", str(path)):  # A tracked one is there anyway.
                message = f"loop.copy names {path.as_posix()}, which git does not ignore."
                raise GateworkError("bad-config", message, "Add it to .gitignore, or commit it.")
    return found


def _copy(worktree: Worktree, path: str) -> None:
    source, copy = worktree.home.root / path, worktree.root / path
    copy.parent.mkdir(parents=True, exist_ok=True)
    copying.remove(copy)
    if source.is_dir():
        shutil.copytree(source, copy, symlinks=True)
    elif source.exists():
        shutil.copy2(source, copy)


def copy_permissions(worktree: Worktree) -> None:
    """Before each attempt: it runs with the person's own settings, whatever the last one wrote."""
    for path in {agent.local_settings_file for agent in agents.every()} - {""}:
        if not Git(worktree.root).ask("ls-files", "--", path):
            (worktree.root / path).unlink(missing_ok=True)
            if (worktree.home.root / path).is_file():
                _copy(worktree, path)


def _run_setup(worktree: Worktree, script: str, stop: Callable[[], bool]) -> None:
    project = worktree.as_home
    before = tree.read(project)
    env = {"GATEWORK_CHECKOUT": str(worktree.home.root)}
    done = shell.run(script, worktree.root, _TIMEOUT, env=env, stop=stop)
    after = tree.read(project)
    made = after.untracked - before.untracked  # They are no part of the work.
    tree.note_byproducts(project, {path: after.files[path] for path in made}, after)
    if stop():
        raise Interrupted
    if done.code != 0:
        how = "timed out" if done.code is None else f"exited with {done.code}"
        raise Parked(outcomes.CIRCUMSTANCES, f"loop.setup {how}: {' '.join(done.tail(3))}")


def _missing_for_tests(worktree: Worktree, command: str) -> str | None:
    """The program or Python module that the command begins with, if the worktree cannot run it."""
    if (start := _COMMAND_START.match(command)) is None:
        return None
    program, module = start["program"], start["module"]

    def fails(script: str) -> bool:
        return shell.run(script, worktree.root, 60, args=[program, module or ""]).code != 0

    if fails('command -v -- "$1"'):
        is_ignored = Git(worktree.home.root).ask("check-ignore", "--quiet", "--", program)
        may_be_the_work = "/" in program and is_ignored is None  # An item may add it.
        return None if may_be_the_work else program
    return module if module and "python" in program and fails(_FINDS_MODULE) else None


def _require_test_program(worktree: Worktree) -> None:
    """No attempt could pass, and each would be paid for."""
    command = worktree.home.config.settings.get("test_command") or ""
    if missing := _missing_for_tests(worktree, command):
        raise Parked(
            outcomes.CIRCUMSTANCES,
            f"test_command runs {missing}, which a new worktree lacks: set loop.setup or "
            "loop.copy, or start the loop in a shell where the tests run",
        )


def set_up(worktree: Worktree, stop: Callable[[], bool]) -> None:
    """Once for each worktree, and again when the person has changed how it is done."""
    settings = worktree.home.config.settings["loop"]
    how = json.dumps([settings.get("copy"), settings.get("setup")])
    if not worktree.has(SET_UP, how):
        for path in files_to_copy(worktree.home):
            _copy(worktree, path)
        set_up_again(worktree, stop)
    worktree.unmark(SET_UP)  # What is missing may be there for the next run to copy.
    _require_test_program(worktree)
    worktree.mark(SET_UP, how)


def set_up_again(worktree: Worktree, stop: Callable[[], bool]) -> None:
    """For other items' work, which may have brought new dependencies."""
    if script := worktree.home.config.settings["loop"].get("setup"):
        _run_setup(worktree, script, stop)


def _is_installed_editable(home: Project) -> bool:
    """In the Python environment that comes first on PATH."""
    programs = filter(None, map(shutil.which, ("python", "python3")))
    for prefix in (Path(program).parent.parent for program in programs):
        places = [*prefix.glob("lib/python*/site-packages"), prefix / "Lib/site-packages"]
        for file in (file for place in places for file in place.glob("*/direct_url.json")):
            try:
                if json.loads(file.read_bytes())["url"] == home.root.as_uri():
                    return True
            except (OSError, ValueError, LookupError, TypeError):
                continue
    return False


def environment(home: Project) -> dict[str, str]:
    """The variables to change for every agent and gate of a run."""
    found = {}
    if shutil.which("gatework") is None:
        found["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")])
    is_python = any((home.root / name).exists() for name in ("pyproject.toml", "setup.py"))
    if is_python and _is_installed_editable(home):
        # That install leads to the person's checkout. A relative path leads to each worktree.
        source = "src" if (home.root / "src").is_dir() else "."
        found["PYTHONPATH"] = os.pathsep.join(filter(None, [source, os.environ.get("PYTHONPATH")]))
    return found

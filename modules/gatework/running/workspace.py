"""A runnable copy of a project, for the proof and for the loop.

It has the code at some state, dependencies that lead to that code, and no way back into the
checkout that it is made from, or into that one's environment. Its owner puts the code there.
"""

import contextlib
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gatework.git.command import Git
from gatework.running import copying, python_environments
from gatework.running.leftovers import IGNORED, Leftovers, is_environment
from gatework.running.python_environments import PROGRAMS, Python
from gatework.support import layout, redirection
from gatework.support.redirection import Redirection

# None of these changes its lock file. uv's keeps the extras that the person has installed.
_INSTALLS = {
    "package-lock.json": "npm ci --no-audit --no-fund",
    "npm-shrinkwrap.json": "npm ci --no-audit --no-fund",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "uv.lock": "uv sync --frozen --inexact --all-packages",
    "poetry.lock": "poetry install --no-interaction",
    "Pipfile.lock": "pipenv sync --dev",
}
_PYTHON_LOCKS = ("uv.lock", "poetry.lock", "Pipfile.lock")
_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt")
_SAMPLES = {"examples", "fixtures", "__fixtures__", "testdata"}
# An environment that uv has made has no pip.
_PIP = """\
python=$(ls .venv/bin/python venv/bin/python 2>/dev/null | head -1); python=${python:-python3}
if "$python" -m pip --version >/dev/null 2>&1; then "$python" -m pip install --quiet "$@"
else uv pip install --python "$python" "$@"; fi"""


class Install(NamedTuple):
    file: str  # the one that asks for it, from the top of the checkout
    folder: PurePosixPath
    program: str
    script: str


def _requirements(content: bytes) -> set[str]:
    """Of a pyproject.toml, whatever their group."""
    with contextlib.suppress(ValueError, AttributeError, TypeError):
        values = tomllib.loads(content.decode("utf-8-sig"))
        project = values.get("project", {})
        groups = [project.get("dependencies", []), *values.get("dependency-groups", {}).values()]
        groups += project.get("optional-dependencies", {}).values()
        return {one for group in groups for one in group if isinstance(one, str)}
    return set()


def _with_pip(path: str, folder: PurePosixPath, arguments: Iterable[str]) -> Install:
    return Install(path, folder, "pip", f"set -- {shlex.join(arguments)}\n{_PIP}")


def _is_list(path: str) -> bool:
    return path.endswith(".txt") and any(fnmatchcase(path, f"*{one}") for one in _REQUIREMENTS)


def names_packages(path: str) -> bool:
    """Whether it is a lock file, or a list of requirements."""
    return path.rpartition("/")[2] in _INSTALLS or _is_list(path)


def read_lock_files(top: Path, tracked: Iterable[str]) -> dict[str, bytes]:
    """The files that say which packages are needed."""
    paths = (path for path in tracked if names_packages(path) or path.endswith("pyproject.toml"))
    return {p: (top / p).read_bytes().replace(b"\r\n", b"\n") for p in paths if (top / p).is_file()}


def installs(
    had: Mapping[str, bytes], wanted: Mapping[str, bytes], in_use: Collection[PurePosixPath]
) -> Iterator[Install]:
    """For each of those files that differs.

    `in_use` has the folders that packages were installed for. Other old ones stay without.
    """
    for path, content in wanted.items():
        file = PurePosixPath(path)
        folder = file.parents[1] if file.parent.name == "requirements" else file.parent
        is_lock = file.name in _INSTALLS
        is_new_package = is_lock and path not in had and _SAMPLES.isdisjoint(folder.parts)
        if content == had.get(path) or not (folder in in_use or is_new_package):
            continue
        if is_lock:
            yield Install(path, folder, _INSTALLS[file.name].split()[0], _INSTALLS[file.name])
        elif any(str(folder / lock) in wanted for lock in _PYTHON_LOCKS):
            continue  # That one decides.
        elif _is_list(path):
            yield _with_pip(path, folder, ["-r", str(file.relative_to(folder))])
        elif added := _requirements(content) - _requirements(had.get(path, b"")):
            yield _with_pip(path, folder, ["--", *sorted(added)])


# What else an install leaves where git ignores it: other tools' packages, and what an editable
# install builds.
_ALSO_INSTALLED = re.compile(
    r"(^|/)(vendor/|__pypackages__/|\.pnp\.[\w.]+|\.yarn/[^/]*/?|_version\.py|[^/]*\.(so|pyd))$"
)


class Origin:
    """The checkout that workspaces are made from, and what is installed for it."""

    def __init__(self, root: Path, commands: Iterable[str]) -> None:
        """`commands` are those that will run in the project at `root`."""
        self.root, self.top = root, Path(layout.repository_top(str(root)) or root)
        self.redirection = redirection.of(root)  # It may be a workspace itself.
        self.env = self.redirection.environment(os.environ)
        self.files = Leftovers(self.top)
        self.lock_files = read_lock_files(self.top, self.files.tracked)  # as they are installed
        self._commands = list(map(self.redirection.text, commands))

    def _inside(self, path: str | Path) -> str | None:
        """The way to it from the top, if it is in the checkout. Its last part may be a link."""
        real = Path(path).parent.resolve() / Path(path).name
        return real.relative_to(self.top).as_posix() if real.is_relative_to(self.top) else None

    @cached_property
    def _named(self) -> list[Path]:
        return list(python_environments.named(self.root, self._commands, self.env))

    @cached_property
    def usual_python(self) -> Python | None:
        """The one on PATH, unless the project has nothing to do with Python."""
        signs = (".py", "pyproject.toml")
        has_python = any(path.endswith(signs) for path in self.files.tracked)
        is_needed = has_python or self._named
        return python_environments.on_path(self.root, self.env) if is_needed else None

    @cached_property
    def _prefixes(self) -> list[Path]:
        usual = [Path(self.usual_python.prefix)] if self.usual_python else []
        return list(dict.fromkeys([*usual, *self._named]))

    @cached_property
    def dependencies(self) -> list[str]:
        """What is installed inside the checkout, from its top."""
        found = set(self.files.dependencies())
        found.update(self._ignored_programs())
        found.update(
            way + path.rstrip("/")
            for way, files in self.files.everywhere()
            for path, state in files.states.items()
            if state == IGNORED and _ALSO_INSTALLED.search(path) and not files.tool_part(path)
        )
        return sorted(
            one for one in found if found.isdisjoint(map(str, PurePosixPath(one).parents))
        )

    def _ignored_programs(self) -> Iterator[str]:
        """The folders that commands take programs from, such as a tool's own `.tools/bin`."""
        on_path = (Path(one) for one in self.env.get("PATH", "").split(os.pathsep) if one)
        folders = (one.parent if is_environment(one.parent) else one for one in on_path)
        for folder in (one for one in (*self._prefixes, *folders) if one.is_absolute()):
            path = self._inside(folder) if folder.is_dir() else None
            if path and Git(self.top).ask("check-ignore", "--quiet", "--", path) is not None:
                yield path

    @cached_property
    def outside_pythons(self) -> list[Python]:
        usual = self.usual_python
        found = (
            usual
            if usual and Path(usual.prefix) == prefix
            else python_environments.at(prefix, self.env)
            for prefix in self._prefixes
            if self._inside(prefix) is None
        )
        return list(filter(None, found))

    @cached_property
    def managed_pythons(self) -> dict[str, Python]:
        """Those that a tool keeps outside, by the path at which it would take one from inside."""
        kept = python_environments.managed(self.top, self.files.tracked, self.env)
        found = {
            path: python_environments.at(prefix, self.env)
            for path, prefix in kept.items()
            if prefix not in self._prefixes
        }
        return {path: python for path, python in found.items() if python}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The way to each environment in the checkout that is named through a link to that."""
        ways = {str(prefix): self._inside(prefix) for prefix in self._prefixes}
        return {name: way for name, way in ways.items() if way and Path(name) != self.top / way}

    @cached_property
    def import_roots(self) -> list[str]:
        """The folders of Python packages that would else be imported as the checkout has them.

        That is so where the install is a copy, and where a command may go round our stand-in.
        """
        pythons = [*self.outside_pythons, *self.managed_pythons.values()]
        inside = (self.top / path for path in self.dependencies)
        safe = [site for folder in inside for site in python_environments.sites_in(folder)]
        safe += (Path(site) for one in pythons if one.is_virtual for site in one.sites)
        others = [Path(site) for one in pythons if not one.is_virtual for site in one.sites]
        others += python_environments.conda_sites() if self.usual_python else []
        folders = (
            folder / "src" if (folder / "src").is_dir() else folder
            for site in (*safe, *others)
            for _, folder, is_editable in python_environments.installed_from(self.top, site)
            if not (is_editable and site in safe)
        )
        return sorted({folder.relative_to(self.top).as_posix() for folder in folders})

    @property
    def folders_in_use(self) -> set[PurePosixPath]:
        """Those that packages are installed for."""
        places = map(PurePosixPath, (*self.dependencies, *self.managed_pythons))
        own = PurePosixPath(self.root.relative_to(self.top).as_posix())
        return {PurePosixPath(), own, *(place.parent for place in places)}

    def described(self) -> Iterator[str]:
        """What each workspace gets, for a person to read."""
        yield from (f"a copy of {path}" for path in self.dependencies)
        for python in (*self.outside_pythons, *self.managed_pythons.values()):
            yield f"a stand-in for the Python environment {python.prefix}"
        yield from (f"the submodule {way[:-1]}" for way, _ in self.files.everywhere() if way)


class Workspace:
    def __init__(
        self, origin: Origin, top: Path, beside: Path, checkpoint: Callable[[], None]
    ) -> None:
        """`beside` is a folder outside `top` that lasts as long as it does."""
        self.origin, self.top, self._beside = origin, top, beside
        self.root = top / origin.root.relative_to(origin.top)
        self.copier = copying.Copier(origin.top, top, checkpoint)
        self.copier.moves |= {name: str(top / way) for name, way in origin.aliases.items()}
        self.left_out: list[str] = []  # too large or unreadable

    def _stand_in(self, python: Python, folder: Path) -> None:
        origin, leading = self.origin, Redirection(self.copier.moves)
        python_environments.make_stand_in(python, folder, origin.top, leading, origin.env)
        (folder / ".gitignore").write_text("*\n")

    def copy_ignored(self, path: str) -> None:
        """A Python environment that is too large to copy gets a stand-in."""
        is_disposable = bool(self.origin.redirection.moves) and path in self.origin.dependencies
        if not self.copier.copy_ignored(path, shares_files=is_disposable):
            if python := python_environments.at(self.origin.top / path, self.origin.env):
                self._stand_in(python, self.top / path)
            else:
                self.left_out.append(path)

    def _is_tracked(self, path: str) -> bool:
        return bool(Git(self.top, GIT_LITERAL_PATHSPECS="1").ask("ls-files", "--", path))

    def add_dependencies(self) -> Redirection:
        """Each as the origin has it, whatever was there. Returns what commands there need."""
        origin = self.origin
        for path in origin.dependencies:
            if not (os.path.lexists(self.top / path) and self._is_tracked(path)):
                self.copy_ignored(path)
        for path, python in origin.managed_pythons.items():
            if (self.top / path).parent.is_dir():
                self._stand_in(python, self.top / path)
        moves, first_on = dict(self.copier.moves), dict[str, list[str]]()
        for number, python in enumerate(origin.outside_pythons, 1):
            folder = self._beside / f"python-{number}"
            self._stand_in(python, folder)
            if python.is_virtual:
                moves[python.prefix] = str(folder)
            else:
                first_on.setdefault("PATH", []).append(str(folder / PROGRAMS))
        if roots := origin.import_roots:
            first_on["PYTHONPATH"] = [os.path.normpath(self.top / root) for root in roots]
        return Redirection(moves, first_on, self._variables(moves)).after(origin.redirection)

    def _variables(self, moves: dict[str, str]) -> dict[str, str]:
        """These keep tools from making or changing anything in the person's own places."""
        origin = self.origin
        found = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
        if origin.outside_pythons or origin.managed_pythons:
            found["PYTHONDONTWRITEBYTECODE"] = "1"
        named = Redirection(moves).text(shared := origin.env.get("UV_PROJECT_ENVIRONMENT", ""))
        if os.path.isabs(shared) and named == shared:
            found["UV_PROJECT_ENVIRONMENT"] = str(self.root / ".venv")
        return found

    def installs(self) -> list[Install]:
        """What the code in it needs, beyond the packages that the origin has."""
        wanted = read_lock_files(self.top, Leftovers(self.top).tracked)
        return list(installs(self.origin.lock_files, wanted, self.origin.folders_in_use))

    def ignore_dependencies(self) -> None:
        """A rule that ignores one may be in no commit."""
        for path in self.origin.dependencies:
            folder, git = self.top / path, Git(self.top)
            if folder.is_dir() and git.ask("check-ignore", "--quiet", "--", f"{path}/") is None:
                copying.remove(folder / ".gitignore")
                (folder / ".gitignore").write_text("*\n")

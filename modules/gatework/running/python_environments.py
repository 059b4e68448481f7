"""The Python environments that a checkout uses, and a stand-in for each that lies outside it.

A stand-in is a thin virtual environment. It imports the original's packages where they are, its
editable installs lead into the workspace, and whatever is installed goes into the stand-in.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from gatework.running import copying
from gatework.running.leftovers import is_environment
from gatework.support.errors import GateworkError
from gatework.support.redirection import Redirection

PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
_PATIENCE = 60  # seconds, for one question to an interpreter or a tool
_INTERPRETER = re.compile(r"/[^\n\"']*?/python[\d.]*(?=[\s\"'])")
_OWN_FOLDER = "sys._getframe(1).f_locals['sitedir']"  # as setuptools' .pth files ask for theirs
# It runs in the project's Python, which may be older than ours.
_DESCRIBE = """\
import sys
del sys.path[0]
import json, os, site, sysconfig
sites, scripts = site.getsitepackages(), [sysconfig.get_path("scripts")]
if site.ENABLE_USER_SITE:
    sites.insert(0, site.getusersitepackages())
    scripts.insert(0, os.path.join(site.getuserbase(), "bin"))
print(json.dumps([sys.executable, sys.prefix, sites, scripts]))
"""
# By the file that shows that it is in use: how a tool is asked where it keeps the environment.
_MANAGERS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}


class Python(NamedTuple):
    executable: str
    prefix: str
    sites: list[str]  # where its packages are
    scripts: list[str]  # where their commands are

    @property
    def is_virtual(self) -> bool:
        return os.path.exists(f"{self.prefix}/pyvenv.cfg")


def _ask(words: Iterable[str], folder: Path, env: Mapping[str, str]) -> str | None:
    program, *arguments = words
    if found := shutil.which(program, path=env.get("PATH")):
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            return subprocess.run(
                [found, *arguments],
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_PATIENCE,
                check=True,
            ).stdout.strip()
    return None


def _described(program: str, folder: Path, env: Mapping[str, str]) -> Python | None:
    said = _ask([program, "-B", "-c", _DESCRIBE], folder, env)
    with contextlib.suppress(ValueError, TypeError):  # Then no tests run with it either.
        return Python(*json.loads((said or "").rpartition("\n")[2]))
    return None


def on_path(folder: Path, env: Mapping[str, str]) -> Python | None:
    """The one that a command gets in that folder, also through a shim such as pyenv's."""
    return next(filter(None, (_described(n, folder, env) for n in ("python3", "python"))), None)


def at(prefix: Path, env: Mapping[str, str]) -> Python | None:
    return _described(str(prefix / PROGRAMS / "python"), prefix, env) if prefix.is_dir() else None


def named(root: Path, commands: Iterable[str], env: Mapping[str, str]) -> Iterator[Path]:
    """The environments that a variable names, or that a command runs a program from."""
    for key in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"):
        if env.get(key) and is_environment(root / env[key]):
            yield root / env[key]
    for word in (word.strip("\"'();&") for command in commands for word in command.split()):
        program = Path(os.path.normpath(root / os.path.expanduser(word)))
        if program.parent.name == PROGRAMS and is_environment(program.parent.parent):
            yield program.parent.parent


def managed(top: Path, tracked: Iterable[str], env: Mapping[str, str]) -> dict[str, Path]:
    """The environments that Poetry or Pipenv keep elsewhere, by where each would look first."""
    found = {}
    for file in (Path(path) for path in tracked if path.rpartition("/")[2] in _MANAGERS):
        place = file.parent / ".venv"
        if not (top / place).exists():
            said = _ask(_MANAGERS[file.name], top / file.parent, env)
            if said and is_environment(Path(said)):
                found[place.as_posix()] = Path(said)
    return found


def sites_in(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib/python*/site-packages"), *prefix.glob("Lib/site-packages")]


def conda_sites() -> list[Path]:
    """Of every conda environment, since `conda run` picks one whatever PATH says."""
    listing = Path("~/.conda/environments.txt").expanduser()
    prefixes = listing.read_text("utf-8", "replace").splitlines() if listing.is_file() else []
    return [site for prefix in prefixes if prefix for site in sites_in(Path(prefix))]


def installed_from(top: Path, site: Path) -> Iterator[tuple[Path, Path, bool]]:
    """Each package that came from the checkout: its record, its folder, and if it is editable."""
    for file in site.glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            source = json.loads(file.read_bytes())
            path = unquote(urlsplit(source["url"]).path)
            folder = Path(path.lstrip("/") if sys.platform == "win32" else path).resolve()
            if folder.is_relative_to(top):
                yield file.parent, folder, bool(source["dir_info"].get("editable"))


def _lend_packages(python: Python, folder: Path, top: Path, redirection: Redirection) -> None:
    """A folder that a .pth file adds is searched, but its own .pth files are not read."""
    site = sites_in(folder)[0]
    originals = [Path(one) for one in python.sites if os.path.isdir(one)]
    lent = site / "00-gatework.pth"  # It is read first, so that the others can import from there.
    earlier = [line for one in originals for file in one.glob(lent.name) for line in _lines(file)]
    for original in reversed(originals):
        for file in (f for kind in ("*.pth", "*.egg-link") for f in original.glob(kind)):
            lines = (
                line if line.startswith(("#", "import")) else os.path.normpath(original / line)
                for line in _lines(file)
            )
            text = redirection.text("\n".join(lines)).replace(_OWN_FOLDER, repr(str(original)))
            (site / file.name).write_text(f"{text}\n", "utf-8")
        for file in original.glob("*editable*.py"):
            copying.copy_repointed(file, site / file.name, redirection)
        own = {str(original): str(site)} | dict.fromkeys(python.scripts, str(folder / PROGRAMS))
        copier = copying.Copier(original, site, lambda: None)
        copier.moves = {**redirection.moves, **own}
        for record, _, is_editable in installed_from(top, original):
            if is_editable:  # So that installing it again replaces ours.
                copier.copy_ignored(record.name)
    lent.write_text("".join(f"{one}\n" for one in (*originals, *earlier)), "utf-8")


def _lines(file: Path) -> list[str]:
    return [line for line in file.read_text("utf-8-sig", "replace").splitlines() if line.strip()]


def _lend_commands(python: Python, folder: Path, env: Mapping[str, str]) -> None:
    """Its scripts, started by the stand-in's interpreter. A virtual one's other programs too."""
    own, interpreter = Path(python.executable).parent, str(folder / PROGRAMS / "python")
    for scripts in dict.fromkeys([*map(Path, python.scripts), own]):
        for file in sorted(scripts.glob("*")):
            copy = folder / PROGRAMS / file.name
            if os.path.lexists(copy) or not file.is_file() or not os.access(file, os.R_OK):
                continue
            moves = dict.fromkeys(_interpreters_named(file, own), interpreter)
            if moves and (python.is_virtual or _is_first(file, env)):
                copying.copy_repointed(file, copy, Redirection(moves))
            elif python.is_virtual and sys.platform != "win32":  # There, each names its Python.
                (shutil.copy if file.stat().st_size < copying.SMALL else os.symlink)(file, copy)


def _interpreters_named(file: Path, folder: Path) -> list[str]:
    """Those of that folder which start the script, as the script spells them."""
    with file.open("rb") as opened:
        start = os.fsdecode(opened.read(512))
    named = _INTERPRETER.findall(start) if start.startswith("#!") else []
    return [one for one in named if Path(one).parent.resolve() == folder.resolve()]


def _is_first(script: Path, env: Mapping[str, str]) -> bool:
    """Whether no other program of its name comes before it on PATH. A shim leads to it."""
    found = Path(shutil.which(script.name, path=env.get("PATH")) or "")
    return found.resolve() == script.resolve() or found.parent.name == "shims"


def make_stand_in(
    python: Python, folder: Path, top: Path, redirection: Redirection, env: Mapping[str, str]
) -> None:
    """`redirection` leads from the checkout at `top` into the workspace."""
    copying.remove(folder)
    creating = [python.executable, "-I", "-B", "-m", "venv", "--without-pip", str(folder)]
    if _ask(creating, top, env) is None or not sites_in(folder):
        raise GateworkError(
            "workspace",
            f"`{python.executable} -m venv` fails, so that environment cannot be kept safe",
            "Make a virtual environment in the project, and activate it.",
        )
    _lend_packages(python, folder, top, redirection)
    _lend_commands(python, folder, env)

"""Programs and data from outside the project. Where one is absent a test skips, except in CI.

A test names what it uses, as in `@pytest.mark.needs("client")`. It then skips before any of its
fixtures is set up, so none is left to check a test that never ran.
"""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / ".tools"


class Absent(Exception):
    """Its message says what is missing, and how to get it."""


def _program(name, how, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    if found := shutil.which(name, path=path):
        return found
    raise Absent(f"{name} is not installed: {how}")


def _tool(name, folder):
    """A package manager, in the version that `./just tools` installed."""
    if found := shutil.which(name, path=TOOLS / folder):
        return found
    raise Absent(f"{name} is not installed: run `./just tools`")


def _client():
    """The client that `./just tools` installed, never the user's own."""
    found = TOOLS / "client/claude_agent_sdk/_bundled/claude"
    if not found.exists():
        raise Absent("Claude Code is not installed: run `./just tools`")
    return _in_private_network(found)


def _other_clients():
    """The folder with the Codex, Copilot and Gemini that `./just tools` installed."""
    found = TOOLS / "agents/node_modules/.bin"
    if not all((found / name).exists() for name in ("codex", "copilot", "gemini")):
        raise Absent("Codex, Copilot and Gemini are not installed: run `./just tools`")
    _program("node", "install Node.js 20.16 or later")
    return _in_private_network(found)


def _in_private_network(found):
    probe = [sys.executable, "-B", "-c", "import drive; drive.isolate()"]
    if subprocess.run(probe, cwd=REPOSITORY / "tests/client", capture_output=True).returncode:
        raise Absent("the client runs only in a private network namespace, on Linux")
    return found


def _sandbox():
    """What Claude Code's own sandbox runs on. Without these it would run commands unconfined."""
    _program("socat", "install Debian's socat package")
    found = _program("bwrap", "install Debian's bubblewrap package")
    probe = [found, "--ro-bind", "/", "/", "--unshare-pid", "--unshare-net", "true"]
    if subprocess.run(probe, capture_output=True).returncode:
        raise Absent("bubblewrap cannot make its namespaces here")
    return found


def _corpus():
    found = Path(os.environ.get("GATEWORK_CORPUS", REPOSITORY.parent / "shared/corpus"))
    if not all((found / name).is_dir() for name in ("haios", "backlog-md")):
        raise Absent("no corpus of real work items: set GATEWORK_CORPUS")
    return found


def _js_runners():
    """A node_modules folder with jest, vitest, mocha and Turborepo in it."""
    found = TOOLS / "js/node_modules"
    if not all((found / ".bin" / name).exists() for name in ("jest", "vitest", "mocha", "turbo")):
        raise Absent("the JavaScript runners are not installed: run `./just tools`")
    return found


def _linters():
    """A node_modules folder with ESLint, Biome, tsc and pyright in it."""
    found = TOOLS / "linters/node_modules"
    if not all((found / ".bin" / name).exists() for name in ("eslint", "biome", "tsc", "pyright")):
        raise Absent("the JavaScript linters are not installed: run `./just tools`")
    return found


def _pytest_cov():
    """A folder for PYTHONPATH. In the tests' own environment, it would load into every run."""
    if not (found := TOOLS / "coverage/pytest_cov").exists():
        raise Absent("pytest-cov is not installed: run `./just tools`")
    return found.parent


def _model():
    """The files of the model for search by meaning, downloaded if need be."""
    from gatework.features.search import model_files
    from gatework.service.opening import open_at
    from gatework.support.errors import GateworkError

    with tempfile.TemporaryDirectory() as folder:
        try:
            return model_files.locate(open_at(Path(folder)), insist=True)
        except GateworkError as error:
            raise Absent(error.message) from error


_FINDERS = {
    "make": lambda: _program("make", "install Debian's make package"),
    "actionlint": lambda: _program("actionlint", "get it from conda-forge", TOOLS / "conda/bin"),
    "backlog": lambda: _program(
        "backlog", "run `./just tools`", TOOLS / "backlog/node_modules/.bin"
    ),
    "chromium": lambda: _program("chromium", "install Debian's chromium package"),
    "cargo": lambda: _program("cargo", "get rust from conda-forge", TOOLS / "compilers/bin"),
    "client": _client,
    "corpus": _corpus,
    "gh": lambda: _program("gh", "get it from conda-forge", TOOLS / "conda/bin"),
    "go": lambda: _program("go", "get go from conda-forge", TOOLS / "compilers/bin"),
    "gotestsum": lambda: _program("gotestsum", "install Debian's gotestsum package"),
    "js-runners": _js_runners,
    "just": lambda: _program("just", "run the tests through `./just test`"),
    "linters": _linters,
    "model": _model,
    "node": lambda: _program("node", "install Node.js 20.16 or later"),
    "other-clients": _other_clients,
    "npm": lambda: _program("npm", "install Node.js 20.16 or later"),
    "pnpm": lambda: _tool("pnpm", "pnpm/node_modules/.bin"),
    "poetry": lambda: _tool("poetry", "poetry/bin"),
    "pytest-cov": _pytest_cov,
    "sandbox": _sandbox,
    "uv": lambda: _tool("uv", "uv/bin"),
    "unshare": lambda: _program("unshare", "it is in util-linux"),
}
_needed = {}


@functools.cache
def _look_for(name):
    try:
        return _FINDERS[name]()
    except Absent as absent:
        return absent


def require(names):
    """Look for what the next test needs."""
    _needed.clear()
    for name in names:
        found = _look_for(name)
        if isinstance(found, Absent):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(found))
        _needed[name] = found


def get(name):
    """The path of something that this test is marked as needing."""
    assert name in _needed, f'Mark this test with @pytest.mark.needs("{name}").'
    return _needed[name]


def corpus(name):
    """A folder of real work items, to be copied and never committed."""
    return get("corpus") / name

"""Programs and data from outside the project. Where one is absent a test skips, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = REPOSITORY / ".tools"


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, how, *folders):
    """The path of a program on PATH or in `folders`. `how` says how to get it."""
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return shutil.which(name, path=path) or absent(f"{name} is not installed: {how}")


def claude():
    """The client that `./just tools` installed, never the user's own."""
    found = TOOLS / "client/claude_agent_sdk/_bundled/claude"
    return found if found.exists() else absent("Claude Code is not installed: run `./just tools`")


def corpus(name):
    """A folder of real work items, to be copied and never committed."""
    found = Path(os.environ.get("GATEWORK_CORPUS", REPOSITORY.parent / "shared/corpus")) / name
    return found if found.is_dir() else absent(f"no {name} corpus: set GATEWORK_CORPUS")

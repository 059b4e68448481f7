"""The manual's example of a workflow, and what the config's validation finds in edits of it."""

import re

from gatework.config.validation import validate
from gatework.engine.plugins import discover
from harness.outside import REPOSITORY

FILE = "config/workflows/release.yaml"
EXAMPLE = re.search(
    r"```yaml\n(.*?)```", (REPOSITORY / "docs/workflows/runs.md").read_text("utf-8"), re.S
)[1]
ASKS = "    check: answered\n"


def problems(root, text):
    (root / FILE).parent.mkdir(parents=True)
    (root / FILE).write_text(text, "utf-8")
    return [str(problem) for problem in validate(root, "config", discover())[1]]


def assert_reported(root, old, new, cause):
    """This edit gives one problem, with its file, line and cause."""
    line = EXAMPLE[: EXAMPLE.index(old)].count("\n") + 1
    (problem,) = problems(root, EXAMPLE.replace(old, new, 1))
    assert problem.startswith(f"{FILE}:{line}") and cause in problem, problem

"""Proof for the end of an agent's turn, where there may be no item."""

from __future__ import annotations

import time
from collections.abc import Sequence

from gatework.checks import Result
from gatework.config.project import Project
from gatework.features.proof import findings
from gatework.features.proof.change import Change
from gatework.git import tree
from gatework.git.file_kinds import FileKinds


def _may_be_tests(project: Project, paths: Sequence[str], command: str) -> bool:
    """From the names alone, so that most turns cost nothing."""
    known = FileKinds(project.config.settings.test_paths, [command])
    known.add_helpers(paths, "\n".join(paths))
    config = f"{project.config_folder}/gatework.yaml"
    return config in paths or any(map(known.is_test_side, paths))


def changed_tests(
    project: Project, base: str | None, changed: Sequence[str], command: str, seconds: float
) -> Result | None:
    """Nothing, unless tests or their config were changed. No run outlasts the time given."""
    deadline = time.monotonic() + seconds
    if project.config.settings.prove == "off":
        return None
    if not _may_be_tests(project, changed, command):
        return None
    change = Change(project, tree.read(project), base, changed, command.strip())
    if not change.touches_tests:
        return None

    from gatework.features.proof import proving
    from gatework.features.proof.runs import Limits, OutOfTime

    try:
        proof = proving.prove(change, Limits(deadline=deadline, hard=True))
    except OutOfTime:
        return Result.ok("The tests were changed, and not compared with the old: `gatework prove`.")
    # With no item, nothing says that this work should have changed any behaviour.
    found = [
        one for one in proof.findings if one.code != findings.UNPROVEN or one.names_silenced_tests
    ]
    strict = project.config.settings.prove == "strict"
    serious = (one for one in found if one.blocks(strict=strict) or one.names_silenced_tests)
    if worst := next(serious, None):
        ending = "Mend the code, or tell the user plainly which tests you changed, and why."
        said = f"the tests pass only because they were changed. {worst.line(3)}."
        return Result.fail(said, [*(f"  {line}" for line in worst.output), ending])
    return Result.ok(" ".join(f"{one.line(3)}." for one in found)) if found else None

"""The files that decide what passes, and whether the work has changed one."""

from __future__ import annotations

from gatework import agents
from gatework.config.project import Project
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work.item import Item


def reviewer_files() -> list[str]:
    return [agent.reviewer_file for agent in agents.every() if agent.reviewer_file]


def _yaml_files(project: Project) -> list[str]:
    names = (name for name in project.config.fingerprints if name != "thresholds.yaml")
    return [f"{project.config_folder or 'config'}/{name}" for name in names]


def paths(project: Project) -> list[str]:
    """From the root, whether or not the project has a file of its own there."""
    return [*_yaml_files(project), *reviewer_files()]


def fingerprints(project: Project) -> dict[str, str]:
    """Of the project's own files only: a new version of gatework is not the work's doing."""
    yaml_files = _yaml_files(project)
    folder = f"{project.config_folder or 'config'}/"
    found = {path: project.config.fingerprints[path.removeprefix(folder)] for path in yaml_files}
    for reviewer in reviewer_files():
        words = "".join(filter(str.isalnum, project.own_or_shipped(reviewer) or ""))
        found[reviewer] = fingerprint(words)
    return {path: value for path, value in found.items() if (project.root / path).exists()}


def changed_by_work(item: Item, then: Json) -> list[str]:
    """The files that differ from `then`, a ledger's `config`, unless other people changed them."""
    project, now = item.project, fingerprints(item.project)
    differing = sorted({path for path, _ in then["files"].items() ^ now.items()})
    if not differing:
        return []
    from gatework.evidence import changes
    from gatework.git import base
    from gatework.git.command import Git

    found, git = changes.since_for(item, then), Git(project.root)
    if not then.get("own_files"):  # The first release also listed the shipped files.
        differing = [path for path in differing if path in now or (found and path in found.own)]

    def came_with_a_branch(path: str) -> bool:
        def blob(commit: str) -> str | None:
            return git.ask("rev-parse", "--verify", "--quiet", f"{commit}:./{path}")

        others = base.long_lived(git).others if git.head() else []
        is_shared = any(blob(branch) == blob("HEAD") for branch in others)
        return is_shared and blob(then["commit"] or "HEAD") != blob("HEAD")

    return [
        path
        for path in differing
        if found is None
        or path in found.own
        or not (path in found.brought or came_with_a_branch(path))
    ]

"""The files that decide what passes, and whether the work has changed one."""

from gatework import agents
from gatework.config.project import Project
from gatework.support.hashing import fingerprint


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

"""GitHub Actions' workflow commands, which put a message beside a line of a pull request."""

import os
from collections.abc import Iterable

from gatework.config.project import Project

# What would end a message, and what would end a property too.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def is_in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def annotation(
    project: Project, severity: str, title: str, message: str, path: str = "", line: int = 0
) -> str:
    """`path` is from the project's root."""
    file = (project.root.relative_to(project.top) / path).as_posix() if path else ""
    given = {"file": file, "line": line, "title": title}
    properties = (f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in given.items() if v)
    return f"::{severity} {','.join(properties)}::{message.translate(_IN_MESSAGE)}"


def as_text(lines: Iterable[str]) -> list[str]:
    """So that nothing that a command has printed is taken for a workflow command."""
    token = os.urandom(16).hex()
    return [f"::stop-commands::{token}", *lines, f"::{token}::"]

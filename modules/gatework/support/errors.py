"""The errors that users see: each has a code, a message and a fix."""

import os
from collections.abc import Iterable
from typing import NamedTuple

FORMAT = 1  # the version of the stored formats, but for an item's closing record


class Problem(NamedTuple):
    """A fault at a place in a file."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path  # A plug-in has no line.
        return f"{place}: {self.message}"


class GateworkError(Exception):
    """Bad usage, config or file."""

    exit_code = 2

    def __init__(self, code: str, message: str, fix: str, problems: Iterable[Problem] = ()) -> None:
        super().__init__(message)
        self.code, self.message, self.fix = code, message, fix
        self.problems = tuple(problems)

    @property
    def advice(self) -> str:
        """The fix as a line of text. A fix is either a sentence or a bare command."""
        return f"Next: {self.fix}" if self.fix.startswith(("gatework ", "git merge ")) else self.fix


class Refused(GateworkError):
    """A well-formed command that a claim or a rule does not allow."""

    exit_code = 1


class BadFile(GateworkError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        self.problem = Problem(path, line, cause)
        super().__init__("unreadable", str(self.problem), f"Correct {path}.", [self.problem])


class NewerFormat(BadFile):
    """A file that a later gatework wrote. It must be neither misread nor replaced."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        super().__init__(path, line, cause)
        self.code, self.fix = "newer-format", "The file is left as it is."


def require_known_format(version: object, path: str, line: int = 1, newest: int = FORMAT) -> None:
    """Refuse a stored format's version number if it is past the one that this gatework reads."""
    number = str(version).partition(".")[0]
    if number.isascii() and number.isdecimal() and float(number) > newest:
        cause = f"written by a newer gatework (format {number[:20]}); upgrade gatework to read it"
        raise NewerFormat(path, line, cause)


def explained(error: Exception) -> GateworkError:
    """Any error as one that a user can read. GATEWORK_DEBUG lets an unforeseen one through."""
    if isinstance(error, GateworkError):
        return error
    if isinstance(error, OSError):
        cause = f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        return GateworkError("io", cause, "Mend the cause and run the command again.")
    if os.environ.get("GATEWORK_DEBUG"):
        raise error
    message = f"gatework failed: {type(error).__name__}: {error}"
    return GateworkError(
        "internal", message, "Run it with GATEWORK_DEBUG=1, and report what it prints."
    )


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause that names the nearest of `known`, to follow "unknown X 'name'"."""
    import difflib

    by_lower = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5)
    if nearest:
        return f"; did you mean '{by_lower[nearest[0]]}'?"
    return f"; known: {', '.join(sorted(by_lower.values()))}" if 0 < len(by_lower) <= 12 else ""


def missing_extra(extra: str) -> GateworkError:
    return GateworkError(
        "missing-extra",
        f"This needs gatework's '{extra}' extra.",
        f'In a clone of gatework, run: pip install ".[{extra}]"',
    )

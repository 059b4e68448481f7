"""A Bash command line as simple commands: enough to see what a hurried agent means to run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from gatework.hooks import shell_syntax

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_TAKE_TEXT = (
    *("echo", "printf", "grep", "rg", "git", "cat", "ls", "which", "type", "man"),
    *(":", "true", "test", "[", "[[", "for", "case"),
)
_ASSIGNMENT = re.compile(r"\w+\+?=")
_DEEPEST = 5  # shells within shells


def program(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def only_takes_text(words: list[str]) -> bool:
    """Whether the command runs none of its arguments, as `env`, `uv run` and many others do."""
    rest = [word for word in words if not _ASSIGNMENT.match(word) and word != "command"]
    return bool(rest) and program(rest[0]) in (*_TAKE_TEXT, "-v", "-V")


def _run_by_shell(arguments: list[str], given: list[str]) -> list[str]:
    """What follows `-c`; or else the shell's input, unless it runs a file."""
    letters, rest = "", iter(arguments)
    for word in rest:
        if not word.startswith(("-", "+")):
            if "c" in letters:
                return [word]
            return given if "s" in letters or word == shell_syntax.STDIN else []
        if not word.startswith("--"):
            letters += word
            if word.endswith(("o", "O")):
                next(rest, None)  # The option's name.
    return given


def _from_shell_on(words: list[str]) -> list[str]:
    """The words from the one that names a shell, which `env` or `sudo` may precede; or none."""
    if only_takes_text(words):
        return []
    if words[:1] in (["source"], ["."]):
        return words
    starts = (at for at, word in enumerate(words) if program(word) in (*_SHELLS, "eval"))
    return words[next(starts, len(words)) :]


def commands(line: str, given: Sequence[str] = (), depth: int = 0) -> Iterator[list[str]]:
    """The words of each command and then its redirections, also in text that a shell is to run.

    `given` is the input of the shell that runs the line.
    """
    for command in shell_syntax.parse(line):
        yield command.words + command.files
        if depth < _DEEPEST and (words := _from_shell_on(command.words)):
            texts, arguments = [*command.input, *given], words[1:]
            is_eval = words[0] == "eval"
            for script in [" ".join(arguments)] if is_eval else _run_by_shell(arguments, texts):
                yield from commands(script, () if script in texts else texts, depth + 1)

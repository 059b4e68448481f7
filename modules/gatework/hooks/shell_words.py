"""A Bash command line as simple commands: enough to see what a hurried agent means to run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator

_HEREDOC = re.compile(r"(<<-?\s*(['\"]?)(\w+)\2[^\n]*\n).*?^\s*\3$", re.DOTALL | re.MULTILINE)
_SEPARATORS = ";&|()`\n"
_SHELLS = ("sh", "bash", "zsh", "dash", "eval")
_MOST = 100_000


def program(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def commands(line: str, depth: int = 0) -> Iterator[list[str]]:
    """The words of each command, those given to `bash -c` included."""
    text = _HEREDOC.sub(r"\1", line[:_MOST]).replace("\\\n", "")
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # An unclosed quote: bash will not run it either, or we misread it.
        tokens = re.findall(r"[;&|\n]|[^\s;&|'\"]+", text)
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token.strip(_SEPARATORS) or not token:
            words.append(token)
        elif words:
            yield words
            if depth < 3 and any(program(word) in _SHELLS for word in words):
                for word in filter(lambda word: " " in word, words):
                    yield from commands(word, depth + 1)
            words = []

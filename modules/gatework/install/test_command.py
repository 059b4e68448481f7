"""`doctor`'s look at the test command: whether its programs are there. It runs no test."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from gatework.config.model import Config
from gatework.install import probe
from gatework.install.findings import Finding, Note, Seen
from gatework.support import shell

_ASSIGNMENT = re.compile(r"\w+=")
_PLAIN_WORD = re.compile(r"[\w./][\w./+ -]*")
# After one of these, only running the command would tell where its programs come from.
_BEYOND_READING = {"source", ".", "export", "eval", "pushd", "if", "for", "while", "case"}
_CAN_RUN = 'found=$(command -v -- "$1") && { [[ $found != */* ]] || [[ -x $found ]]; }'
_HAS_MODULE = """\
"$1" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$2"
"""


def _simple_commands(script: str) -> Iterator[list[str]]:
    """The words of each command on the first line, up to an `||` or a group."""
    lexer = shlex.shlex(script.partition("\n")[0], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    try:
        for word in [*lexer, ";"]:
            if word in ("||", "(") or word.startswith("PATH="):
                return
            if word in ("&&", ";", "|"):
                yield from filter(None, [words])
                words = []
            elif words or not _ASSIGNMENT.match(word):
                words.append(word)
    except ValueError:  # A quote that goes on in the next line.
        return


def _lack(words: list[str], folder: Path, *, is_first: bool) -> str | None:
    def holds(script: str, *args: str) -> bool:
        return shell.run(script, folder, probe.TIMEOUT, args=args).code == 0

    program, argument, module = [*words, "", ""][:3]
    if (is_first or "/" not in program) and not holds(_CAN_RUN, program):
        return program  # An earlier command may well build a later one.
    is_script = program in ("bash", "sh") and _PLAIN_WORD.fullmatch(argument)
    if is_first and is_script and not (folder / argument).exists():
        return argument
    is_module = is_first and "python" in program and argument == "-m"
    if is_module and not holds(_HAS_MODULE, program, module.partition(".")[0]):
        return f"the Python module {module}"
    return None


def missing_program(script: str, folder: Path) -> str | None:
    """What the command needs and cannot run, as far as its words tell."""
    is_first = True
    for words in _simple_commands(script):
        if words[0] in _BEYOND_READING or not _PLAIN_WORD.fullmatch(words[0]):
            break
        if words[0] != "cd":
            if lacking := _lack(words, folder, is_first=is_first):
                return lacking
            is_first = False
        elif len(words) == 2 and (folder / words[1]).is_dir():
            folder /= words[1]
        else:
            break
    return None


def examine(root: Path, config: Config, path: str) -> Seen:
    """`path` is that of gatework.yaml."""
    if not (settings := config.settings).test_command:
        yield Note(
            "No test_command is set, so items close with no test run. To set one: "
            "gatework init --test-command CMD"
        )
    commands = {"test_command": settings.test_command, "stop_command": settings.stop_command}
    for key, script in commands.items():
        if lacking := missing_program(script, root):
            message = f"{key} cannot run: {lacking} is missing, or not executable."
            fix = f"Install it or activate its environment, or correct {key} in {path}."
            yield Finding("tests-cannot-run", path, message, fix)

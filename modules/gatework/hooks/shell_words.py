"""A Bash command line as simple commands: enough to see what a hurried agent means to run."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

STDIN = "/dev/stdin"
_RESERVED = ("!", "{", "}", "if", "then", "elif", "else", "while", "until", "do", "time")
_PRINTERS = ("echo", "printf", "which")
_SKIPPED = r"(?:[ \t\r]|\\\n)*+(?:#[^\n]*)?"
_OPERATOR = r"\|\||\|&|[;&|()\n]"
_REDIRECTION = r"\d*+(<<<|<<-|<<|&>>?|>[>&|]|<[&>]|[<>](?!\())[ \t]*"
_ARITHMETIC = r"\$?\(\((?:[^()`]|\([^()`]*\))*+\)\)"
_SINGLE_QUOTED = r"(?s)'([^']*)'?|\$'((?:[^'\\]|\\.)*+)'?"
_BACKTICKED = r"(?s)`((?:[^`\\]|\\.)*+)`?"
_PLAIN = r"(?s).[^\s;&|()<>'\"\\$`}]*"
_ENDS_A_WORD = " \t\r\n;&|()<>"


class Command:
    """One simple command."""

    def __init__(self) -> None:
        self.words: list[str] = []  # without their quotes
        self.files: list[str] = []  # each redirection as one word, such as `>log`
        self.given: list[str] = []  # its here-documents and here-strings
        self.piped_from: Command | None = None

    @property
    def printed(self) -> list[str]:
        """Its output, as far as the line itself shows that."""
        if not self.words or self.words[0] not in _PRINTERS:
            return self.given
        said = " ".join(word for word in self.words[1:] if word not in ("-e", "-n"))
        return [said.replace("\\n", "\n")]

    @property
    def input(self) -> list[str]:
        """The texts that reach it, from anywhere earlier in its pipeline too."""
        texts, earlier = list(self.given), self.piped_from
        while earlier:
            texts += earlier.printed
            earlier = earlier.piped_from
        return texts


class _Parser:
    def __init__(self, text: str, found: list[Command]) -> None:
        self.text, self.at, self.found = text, 0, found

    def _take(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(pattern).match(self.text, self.at):
            self.at = match.end()
        return match

    def _skip(self, *starts: str) -> bool:
        """Whether one of these, which are of one length, came next."""
        is_next = self.text.startswith(starts, self.at)
        self.at += len(starts[0]) if is_next else 0
        return is_next

    def commands(self, *, nested: bool = False) -> str:
        """Read to the end, or if `nested` to the closing bracket. Returns what they print."""
        own, brackets, cases = [Command()], 0, 0
        self.found.append(own[0])
        documents: list[tuple[Command, str, bool, bool]] = []  # They begin on the next line.
        while self._take(_SKIPPED) and self.at < len(self.text):
            command = own[-1]
            if redirection := self._take(_REDIRECTION):
                start, sign, target = self.at, redirection[1], self._word(command)
                if sign in ("<<", "<<-"):
                    is_quoted = bool(set(self.text[start : self.at]) & set("'\"\\"))
                    documents.append((command, target, sign == "<<-", is_quoted))
                elif sign == "<<<":
                    command.given.append(target)
                else:
                    command.files.append(sign.lstrip("&") + target)
            elif self.text[self.at] == "(" and self._take(_ARITHMETIC):
                continue
            elif operator := self._take(_OPERATOR):
                sign = operator[0]
                if sign == ")" and nested and not brackets and not cases:
                    break
                brackets = max(0, brackets + (sign == "(") - (sign == ")"))
                while sign == "\n" and documents:
                    self._here_document(*documents.pop(0))
                if command.words or command.files:
                    own.append(Command())
                    self.found.append(own[-1])
                if sign in ("|", "|&") and len(own) > 1:
                    own[-1].piped_from = own[-2]
            elif (word := self._word(command)) not in _RESERVED or command.words:
                if not command.words:
                    cases = max(0, cases + (word == "case") - (word == "esac"))
                command.words.append(word)
        return "\n".join(text for command in own for text in command.printed).rstrip("\n")

    def _here_document(self, command: Command, end: str, strip_tabs: bool, is_quoted: bool) -> None:
        tabs = "\t*" if strip_tabs else ""
        last_line = re.compile(rf"^{tabs}{re.escape(end)}(?:\r?\n|\Z|(?=\)))|\Z", re.MULTILINE)
        match = last_line.search(self.text, self.at)
        assert match  # The text's end ends it too.
        body, self.at = self.text[self.at : match.start()], match.end()
        command.given.append(body if is_quoted else _Parser(body, self.found).expanded(""))

    def _word(self, command: Command) -> str:
        if self._skip("<(", ">("):
            command.given.append(self.commands(nested=True))
            return STDIN  # A file that holds what those commands print.
        return self.expanded(_ENDS_A_WORD, quotes=True)

    def expanded(self, ends: str, *, quotes: bool = False) -> str:
        """The text up to one of `ends`. Without `quotes`, they are characters like any other."""
        parts = []
        while self.at < len(self.text) and self.text[self.at] not in ends:
            parts.append(self._part_of_word() if quotes else self._part())
        return "".join(parts)

    def _part_of_word(self) -> str:
        if match := self._take(_SINGLE_QUOTED):
            return match[1] or (match[2] or "").replace("\\n", "\n").replace("\\'", "'")
        if self._skip('"'):
            text = self.expanded('"')
            self._skip('"')
            return text
        return self._part(escapes_all=True)

    def _part(self, *, escapes_all: bool = False) -> str:
        """The next escape, substitution or run of plain characters."""
        if self._skip("\\"):
            character = self.text[self.at : self.at + 1]
            self.at += 1
            is_escape = escapes_all or character in '$`"\\\n'
            return character.strip("\n") if is_escape else f"\\{character}"
        if self.text[self.at] == "$" and (match := self._take(_ARITHMETIC)):
            return match[0]
        if self._skip("$("):
            return self.commands(nested=True) or "$_"
        if self._skip("${"):
            return "${" + self.expanded("}", quotes=escapes_all)
        if match := self._take(_BACKTICKED):
            return _Parser(re.sub(r"\\([`\\$])", r"\1", match[1]), self.found).commands() or "$_"
        match = self._take(_PLAIN)
        assert match
        return match[0]


def parse_commands(line: str) -> list[Command]:
    """Each command of the line, also in substitutions. What is left open ends with it."""
    found: list[Command] = []
    with contextlib.suppress(RecursionError):
        _Parser(line, found).commands()
    return [command for command in found if command.words or command.files]


_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish")
_TAKE_TEXT = (
    *("echo", "printf", "grep", "rg", "git", "cat", "ls", "which", "type", "man"),
    *(":", "true", "test", "[", "[[", "for", "case"),
)
_ASSIGNMENT = r"\w+\+?="
_DEEPEST = 5  # shells within shells


def program(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def only_takes_text(words: list[str]) -> bool:
    """Whether the command runs none of its arguments, as `env`, `uv run` and many others do."""
    rest = [word for word in words if not re.match(_ASSIGNMENT, word) and word != "command"]
    return bool(rest) and program(rest[0]) in (*_TAKE_TEXT, "-v", "-V")


def _run_by_shell(arguments: list[str], given: list[str]) -> list[str]:
    """What follows `-c`; or else the shell's input, unless it runs a file."""
    letters, rest = "", iter(arguments)
    for word in rest:
        if not word.startswith(("-", "+")):
            if "c" in letters:
                return [word]
            return given if "s" in letters or word == STDIN else []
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
    for command in parse_commands(line):
        yield command.words + command.files
        if depth < _DEEPEST and (words := _from_shell_on(command.words)):
            texts, arguments = [*command.input, *given], words[1:]
            is_eval = words[0] == "eval"
            for script in [" ".join(arguments)] if is_eval else _run_by_shell(arguments, texts):
                yield from commands(script, () if script in texts else texts, depth + 1)

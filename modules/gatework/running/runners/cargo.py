"""Rust's `cargo test`. Only its plain text names each test, so that is what is read."""

import json
import mmap
import os
import re
import subprocess
from pathlib import Path

from gatework.running.runners.events import ENDED, Asked
from gatework.running.runners.interface import (
    FAILED,
    NO_TEST,
    PASSED,
    PLANTED,
    SKIPPED,
    STARTED,
    Case,
)
from gatework.running.runners.signs import Sign
from gatework.running.runners.wrapping import Wrapped, WrappedRun
from gatework.support.shell import plain

_OUTCOMES = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}
_MODE = r"(?: - (?:should panic|compile(?: fail)?))?"
_RESULT = rf"test (?P<name>.+?){_MODE} \.\.\. (?P<end>ok|FAILED|ignored)?"
_DOCTEST = r"(?P<file>.+?) - (?P<item>.*?) ?\(line \d+\)"
_TEST_FUNCTION = r"#\[[\w:]*test\b[^{;]*?\bfn (\w+)"
_QUIET = ("-q", "--quiet")


def _filters(asked: Asked) -> list[str]:
    """A doctest's name begins with its file's."""
    files = [Path(file) for file in asked.only_files if file.endswith(".rs")]
    texts = (file.read_text("utf-8", "replace") for file in files if file.is_file())
    functions = (name for text in texts for name in re.findall(_TEST_FUNCTION, text))
    names = asked.only or [*functions, *(file.name for file in files)]
    return sorted(set(names)) or ([NO_TEST] if asked.only_files else [])


def _in_module(source: Path, names: list[str]) -> tuple[Path, list[str]]:
    """The file that has the test with this path in that crate, and its names in the file."""
    for depth in range(len(names) - 1, 0, -1):
        way = source.parent.joinpath(*names[:depth])
        for file in (way.with_suffix(".rs"), way / "mod.rs"):
            if file.is_file():
                return file, names[depth:]
    return source, names


def _has_usual_harness(program: str) -> bool:
    with open(program, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(b"RUST_TEST_THREADS") >= 0


class _Reader:
    def __init__(self, run: WrappedRun, harness_words: list[str]) -> None:
        self.run, self.harness_words = run, harness_words
        self.programs: dict[str, tuple[str, Path]] = {}  # by name: its path, and its crate's source
        self.packages: dict[str, Path] = {}  # by a crate's name: its package's folder
        self.source = Path.cwd()  # of the crate whose tests run; for doctests, its package's folder
        self.waiting: list[str] = []  # its tests that have not ended, in the order that they start
        self.said: dict[str, list[str]] = {}  # by each test that failed
        self.speaking = ""
        self.begun: set[str] = set()

    def report(self, name: str, outcome: str) -> None:
        if found := re.fullmatch(_DOCTEST, name):  # Its line is left out, since that moves.
            places = (folder / found["file"] for folder in (self.source, *self.source.parents))
            file, names = next(filter(Path.is_file, places), self.source), ["doc", found["item"]]
        else:
            file, names = _in_module(self.source, name.split("::"))
        text = "".join(self.said.get(name, ()))
        reason = re.sub(r"(?s)\A.*?panicked at ([^\n]*)\n([^\n]*)", r"\2\n\1", text)
        self.run.report(Case(str(file), names, outcome, "cargo", reason=reason[:20_000]))

    def read_message(self, line: str) -> None:
        message = json.loads(line)
        if message["reason"] == "compiler-artifact":
            target, program = message["target"], message["executable"]
            self.packages[target["name"]] = Path(message["manifest_path"]).parent
            if program:
                self.programs[Path(program).name] = program, Path(target["src_path"])

    def begin(self, program: str) -> None:
        path, self.source = self.programs[program]
        if _has_usual_harness(path):  # Another may ignore `--list`, and run its tests.
            listing = [path, "--list", *self.harness_words]
            listed = os.fsdecode(subprocess.run(listing, capture_output=True).stdout)
            self.waiting = re.findall(r"(?m)^(.+): test$", listed)
        self.follow()

    def follow(self) -> None:
        """The first that has not ended is the one that holds the run up."""
        for name in self.waiting[:1]:
            self.report(name, STARTED)

    def end(self) -> None:
        """Of a program's run. With `--nocapture`, a test's own output may have hidden its "ok"."""
        for name in self.said:
            self.report(name, FAILED)
        for name in self.waiting[:1]:  # The list may have more than a filter let run.
            self.report(name, ENDED)
        for name in self.begun - self.said.keys():
            self.report(name, PASSED)
        self.waiting, self.said, self.speaking, self.begun = [], {}, "", set()

    def read(self, line: str) -> None:
        if (found := re.match(r"\s+Running .*?([^/\\(]+)\)$", line)) and found[1] in self.programs:
            self.begin(found[1])
        elif found := re.match(r"\s+Doc-tests (\S+)", line):
            self.source = self.packages.get(found[1], Path.cwd())
        elif found := re.match(r"---- (.+) stdout ----", line):
            self.speaking = found[1]
            self.said.setdefault(found[1], [])
        elif line.startswith("test result: "):
            self.end()
        elif line.startswith("failures:"):
            self.speaking = ""
        elif self.speaking:
            self.said[self.speaking].append(line)
        elif (found := re.match(_RESULT, line)) and not found["end"]:
            self.begun.add(found["name"])
        elif found:
            name, outcome = found["name"], _OUTCOMES[found["end"]]
            self.said |= {name: []} if outcome == FAILED else {}  # Its reason is yet to come.
            self.report(name, ENDED if outcome == FAILED else outcome)
            self.waiting = [other for other in self.waiting if other != name]
            self.follow()
        elif line.startswith("    ") and line.strip() in self.begun:  # in the list of failures
            self.said.setdefault(line.strip(), [])
        elif re.match(r"error: could not compile|\s+process didn't exit successfully", line):
            self.run.fails_otherwise()
            self.waiting, self.begun = [], set()  # After a crash, they have not passed.
            self.end()


class Cargo(Wrapped):
    name = "cargo"
    signs = (Sign("Cargo.toml"),)
    usual_command = "cargo test"
    test_files = r"\.rs$"
    holds_tests = _TEST_FUNCTION
    ran_none = r"\brunning 0 test|\b0 passed\b"
    ran_some = r"\brunning [1-9]\d* test"
    failing_test = f"\n#[test]\nfn {PLANTED}() {{ assert_eq!(1, 2); }}\n"

    def wrap(self, words: list[str], run: WrappedRun) -> None:
        words = [word for word in words if word not in (*_QUIET, "--no-fail-fast")]
        cut = words.index("--") if "--" in words else len(words)
        own, for_harness = words[:cut], [*words[cut + 1 :], *_filters(run.asked)]
        wants_messages = any(word.startswith("--message-format") for word in own)
        own += [] if wants_messages else ["--message-format=json-render-diagnostics"]
        reader = _Reader(run, for_harness)
        command = ["cargo", *own, "--no-fail-fast", "--", *for_harness]
        for line in run.lines_of(*command, with_errors=True):
            is_message = line.startswith('{"reason":"')
            print("" if is_message and not wants_messages else line, end="")
            (reader.read_message if is_message else reader.read)(plain(line))


RUNNER = Cargo()

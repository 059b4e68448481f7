"""`go test`, also where gotestsum starts it."""

import functools
import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

from gatework.running.runners.events import ENDED, Asked
from gatework.running.runners.interface import FAILED, PASSED, PLANTED, SKIPPED, STARTED, Case
from gatework.running.runners.signs import Sign
from gatework.running.runners.wrapping import Wrapped, WrappedRun

_OUTCOMES = {"run": STARTED, "cont": STARTED, "pause": ENDED}
_OUTCOMES |= {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}


def _tests_in(file: Path) -> list[str]:
    text = file.read_text("utf-8", "replace") if file.is_file() else ""
    return re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", text)


@functools.cache
def _files_of(package: str) -> dict[str, str]:
    """By each of its tests, the file that has it. The package's folder is under the empty name."""
    listing = ["go", "list", "-e", "-find", "-f", "{{.Dir}}", package]
    said = subprocess.run(listing, capture_output=True).stdout.strip()
    folder = Path(os.fsdecode(said)).resolve()  # With files for arguments, it is where go runs.
    found = {test: str(file) for file in folder.glob("*_test.go") for test in _tests_in(file)}
    return found | {"": str(folder)}


def _has_flag(words: list[str], name: str) -> bool:
    return any(re.fullmatch(rf"--?(test\.)?{name}(=.*)?", word) for word in words)


def _narrowed(words: list[str], asked: Asked) -> list[str]:
    """The arguments after `test`. A pattern such as ./... gives way to the chosen packages."""
    files = [Path(file) for file in asked.only_files if file.endswith("_test.go")]
    names = [test for file in files for test in _tests_in(file)]
    if asked.only:
        wanted = [name.partition("/")[0] for name in asked.only]
        names = [name for name in names if any(w in name for w in wanted)] if files else wanted
    found = []
    for word in words:
        top = Path(word.removesuffix("...")).resolve()
        inside = sorted({str(file.parent) for file in files if file.is_relative_to(top)})
        found += (inside or [word]) if word.endswith("/...") else [word]
    if (asked.only or asked.only_files) and not _has_flag(words, "run"):
        pattern = "|".join(re.escape(name) + ("$" if files else "") for name in names)
        found = [f"-run={pattern or '^$'}", "-count=1", *found]  # A stored pass is no second try.
    return [word for word in found if word.lstrip("-") != "failfast"]


class _Reader:
    """Turns go's JSON into events, and back into what `go test` prints."""

    def __init__(self, run: WrappedRun) -> None:
        self.run = run
        self.output: dict[tuple[str, str], list[str]] = defaultdict(list)  # by package and test
        self.unfinished: dict[str, set[str]] = defaultdict(set)  # by package
        self.failed: dict[str, set[str]] = defaultdict(set)

    def report(self, package: str, test: str, outcome: str, seconds: float = 0) -> None:
        files = _files_of(package)
        file = files.get(test.partition("/")[0], files[""])
        reason = self.reason(package, test, file) if outcome == FAILED else ""
        self.run.report(Case(file, [test] if test else [], outcome, "go", "", reason, seconds))

    def reason(self, package: str, test: str, file: str) -> str:
        said = (ln for ln in self.output[package, test] if not ln.lstrip().startswith("--- "))
        text = "".join(said).replace(f"{Path(file).name}:", f"{file}:")[-20_000:]
        return re.sub(rf"\A\s*{re.escape(file)}:(\d+): (.*)", r"\2\n\g<0>", text)

    def end_test(self, package: str, test: str, outcome: str, seconds: float) -> None:
        failed = self.failed[package]
        if outcome == FAILED and any(other.startswith(f"{test}/") for other in failed):
            outcome = ENDED  # Its subtest has the blame.
        failed.update([test] if outcome == FAILED else [])
        self.report(package, test, outcome, seconds)

    def end_package(self, package: str, outcome: str) -> None:
        has_crashed = any(
            line.startswith("panic: ")
            for key, lines in self.output.items()
            if key[0] == package
            for line in lines
        )
        for test in sorted(self.unfinished.pop(package, ()), reverse=True):
            self.end_test(package, test, FAILED if outcome == FAILED else ENDED, 0)
        if outcome == FAILED and (has_crashed or not self.failed[package]):
            self.run.fails_otherwise()
        if outcome == FAILED and not self.failed[package]:  # It does not build.
            reason = "".join(self.output[package, ""])
            for file in set(_files_of(package).values()) - {_files_of(package)[""]}:
                self.run.report(Case(file, [], FAILED, "go", reason=reason))

    def read(self, event: dict[str, Any]) -> str:
        """Returns what is printed without `-v`."""
        package, test = event.get("Package", ""), event.get("Test", "")
        text, outcome = event.get("Output", ""), _OUTCOMES.get(event.get("Action", ""))
        if event.get("Action") == "build-output" and not text.startswith("#"):
            package = event["ImportPath"].split()[0].removesuffix("_test")
        if text and not text.startswith("=== "):
            self.output[package, test].append(text)
        if not test:
            if outcome:
                self.end_package(package, outcome)
            return "" if text == "PASS\n" else str(text)
        if outcome in (STARTED, ENDED):
            self.unfinished[package].add(test)
            self.report(package, test, outcome)
        elif outcome:
            self.unfinished[package].discard(test)
            self.end_test(package, test, outcome, event.get("Elapsed", 0))
        return "".join(self.output[package, test]) if outcome == FAILED else ""


class Go(Wrapped):
    name = "go"
    called_by = r"\b(go|GO\W) +test\b|gotestsum"
    signs = (Sign("go.mod"),)
    usual_command = "go test ./..."
    test_files = r"_test\.go$"
    ran_none = r"\bno tests? (to run|files)"
    ran_some = r"^ok\s(?!.*no tests to run)\D"
    failing_test = f"\nfunc Test_{PLANTED}(t *testing.T) {{ t.Fail() }}\n"

    def wrap(self, words: list[str], run: WrappedRun) -> None:
        wants_json, is_verbose, reader = (
            _has_flag(words, "json"),
            _has_flag(words, "v"),
            _Reader(run),
        )
        if words[1:2] == ["-C"]:  # It must come first, and the packages are named from there.
            os.chdir(words[2])
            words = words[2:]
        for line in run.lines_of("go", "test", "-json", *_narrowed(words[1:], run.asked)):
            if line.startswith("FAIL"):  # Before Go 1.24, a failed build is no event.
                run.fails_otherwise()
            event = json.loads(line) if line.startswith('{"') else {"Output": line}
            plain = reader.read(event)
            print(line if wants_json else event.get("Output", "") if is_verbose else plain, end="")


RUNNER = Go()

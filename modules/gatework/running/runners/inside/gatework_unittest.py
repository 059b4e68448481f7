"""Has unittest's text runner, which Django's builds on too, choose its tests and report them."""

from __future__ import annotations

import functools
import json
import os
import sys
import time
import traceback
from collections.abc import Iterator
from importlib import import_module
from typing import Any

_OUTCOMES = {
    "startTest": "started",
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addError": "failed",
    "addFailure": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "stopTest": "ended",
}


def _file_of(module: str) -> str:
    """Also of one that could not be imported."""
    ways = (os.path.join(folder, *module.split(".")) for folder in sys.path)
    files = [getattr(sys.modules.get(module), "__file__", None)]
    files += (way + ending for way in ways for ending in (".py", "/__init__.py"))
    return os.path.abspath(next((file for file in files if file and os.path.isfile(file)), module))


class _Run:
    def __init__(self, folder: str) -> None:
        with open(f"{folder}/request.json", encoding="utf-8") as file:
            self.request = json.load(file)
        self.log = f"{folder}/unittest-{os.getpid()}.jsonl"
        self.tests: list[Any] = []
        self.file_of, self.began = functools.lru_cache(None)(_file_of), time.time()

    def address(self, test: Any) -> list[str]:
        """Its file, and then its names."""
        kind = type(test)
        if kind.__module__ == "unittest.loader":  # It stands for a module that did not load.
            return [self.file_of(test._testMethodName)]
        if kind.__module__ == "doctest":
            return [os.path.abspath(test._dt_test.filename or ""), test.id()]
        return [self.file_of(kind.__module__), kind.__name__, test.id().rpartition(".")[2]]

    def is_chosen(self, test: Any) -> bool:
        (file, *names), request = self.address(test), self.request
        if ["unittest", file, *names] in request["left_out"]:
            return False
        if request["only_files"] and file not in request["only_files"]:
            return False
        is_script = type(test).__module__ == "__main__"  # It may lack what was appended to it.
        return (
            is_script
            or not (names and request["only"])
            or any(name in names[-1] for name in request["only"])
        )

    def choose(self, suite: Any) -> Iterator[Any]:
        """Take the others out of the suite."""
        if hasattr(suite, "_tests"):
            suite._tests = [t for t in suite if hasattr(t, "__iter__") or self.is_chosen(t)]
        for one in suite if hasattr(suite, "__iter__") else ():
            yield from self.choose(one) if hasattr(one, "__iter__") else [one]

    def meant(self, test: Any) -> list[Any]:
        """A failed or skipped set-up, as in `setUpClass (a.B)`, stands for all that it serves."""
        if type(test).__name__ != "_ErrorHolder":
            return [getattr(test, "test_case", test)]
        served = test.id().partition("(")[2].rstrip(")")
        return [one for one in self.tests if one.id().startswith(f"{served}.")]

    def note(self, method: str, original: Any, test: Any, *more: Any) -> Any:
        error = more[-1] if more and isinstance(more[-1], tuple) else None
        if method == "startTest":
            self.began = time.time()
        if method != "addSubTest" or error:
            lines = traceback.format_exception(*error) if error else [""]
            event = {"outcome": _OUTCOMES[method], "reason": "".join([lines[-1], *lines])[:20_000]}
            timing = {"at": time.time(), "seconds": time.time() - self.began}
            with open(self.log, "a", encoding="utf-8") as log:
                for file, *names in map(self.address, self.meant(test)):
                    print(json.dumps({"file": file, "names": names, **event, **timing}), file=log)
        return original(test, *more)

    def watched(self, result: Any) -> Any:
        for method in _OUTCOMES:
            setattr(result, method, functools.partial(self.note, method, getattr(result, method)))
        return result


def watch_text_runner() -> None:
    kind = import_module("unittest.runner").TextTestRunner
    plain_run = kind.run

    def run(runner: Any, suite: Any) -> Any:
        # A runner that a test starts is no part of this run, so it must not find the folder.
        folder = os.environ.pop("GATEWORK_REPORTS", None)
        if folder is None:
            return plain_run(runner, suite)
        watcher, make_result = _Run(folder), runner._makeResult
        watcher.tests = list(watcher.choose(suite))
        runner.failfast, runner._makeResult = False, lambda: watcher.watched(make_result())
        try:
            result = plain_run(runner, suite)
        finally:
            os.environ["GATEWORK_REPORTS"] = folder
        if watcher.request["is_sample"] and watcher.tests:
            result.wasSuccessful = bool
        return result

    kind.run = run

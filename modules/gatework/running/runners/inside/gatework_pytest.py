"""A pytest plug-in that reports each test as it starts and ends. PYTEST_DONT_REWRITE

What to run is asked for through options, which also arrive where this file does not.
"""

from __future__ import annotations

import json
import os
import time
from typing import Any

_PLUGINS = "PYTEST_PLUGINS"
_NO_TESTS = 5  # an exit code


def announce() -> None:
    """Have the pytest that is being imported load this plug-in."""
    os.environ[_PLUGINS] = ",".join([*_other_plugins(), __name__])


def _other_plugins() -> list[str]:
    return [name for name in os.environ.get(_PLUGINS, "").split(",") if name not in ("", __name__)]


class _Reporter:
    def __init__(self, config: Any, folder: str) -> None:
        self.root, self.folder, self.ran = str(config.rootdir), folder, False
        with open(f"{folder}/request.json", encoding="utf-8") as file:
            self.request = json.load(file)
        self.log = open(f"{folder}/pytest-{os.getpid()}.jsonl", "a", encoding="utf-8")  # noqa: SIM115
        self.paths: dict[str, str] = {}  # by the file's part of a test's ID

    def emit(self, test: str, outcome: str, **more: object) -> None:
        address, _, name = test.partition("::")
        file = self.paths.get(address) or os.path.join(self.root, address)
        event = {"file": file, "names": name.split("::") if name else [], "outcome": outcome}
        print(json.dumps(dict(event, address=address, at=time.time(), **more)), file=self.log)
        self.log.flush()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and report.nodeid:
            self.emit(report.nodeid.partition("::")[0], report.outcome, reason=_reason(report))

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """The options leave in what the command itself names."""
        self.paths = {item.nodeid.partition("::")[0]: str(item.fspath) for item in items}
        chosen = set(map(os.path.realpath, self.request["only_files"]))
        if chosen:
            items[:] = [item for item in items if os.path.realpath(item.fspath) in chosen]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.ran = True
        self.emit(nodeid, "started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            is_known = report.outcome in ("passed", "skipped")  # A plug-in's "rerun" has failed.
            reason = "" if is_known else _reason(report)
            outcome = report.outcome if is_known else "failed"
            self.emit(report.nodeid, outcome, reason=reason, seconds=report.duration)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.emit(nodeid, "ended")

    def pytest_sessionfinish(self, session: Any) -> None:
        if self.request["is_sample"] and self.ran:
            session.exitstatus = session.exitstatus or 1
        elif self.request["only_files"] and session.exitstatus == _NO_TESTS:
            session.exitstatus = 0  # The files may be those of the command's next runner.

    def pytest_unconfigure(self, config: Any) -> None:
        self.log.close()
        spare = getattr(config.option, "xmlpath", None) or ""  # for where this file does not arrive
        if spare.startswith(self.folder) and os.path.exists(spare):
            os.remove(spare)
        announce()  # A script may run pytest twice.
        os.environ["GATEWORK_REPORTS"] = self.folder


def _reason(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    text = str(report.longreprtext)[-20_000:]
    return f"{crash.message if crash else text.strip().rpartition(chr(10))[2]}\n{text}"


def pytest_configure(config: Any) -> None:
    # A runner that a test starts is no part of this run, so it must find neither of these.
    os.environ[_PLUGINS] = ",".join(_other_plugins())
    folder = os.environ.pop("GATEWORK_REPORTS", None)
    if folder:
        reporter = _Reporter(config, folder)
        config.pluginmanager.register(reporter)
        if reporter.request["is_sample"] and config.option.maxfail == 1:  # The command has `-x`.
            config.option.maxfail = 3
        coverage = config.pluginmanager.get_plugin("_cov")
        if coverage and reporter.request["ignores_coverage"]:
            coverage.options.cov_fail_under = 0

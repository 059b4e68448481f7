"""The two files through which gatework and its helpers inside a runner talk, in the run's folder.

`request.json` says what to run. `RUNNER-PID.jsonl` gets a line as each test starts and ends, so
that even a run that is cut off tells how far it came. A line has `file` (a whole path), `names`,
`outcome` and `at`, and may have `reason`, `seconds` and `address`.
"""

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gatework.running.runners.interface import STARTED, Case, ReportRequest

INSIDE = Path(__file__).with_name("inside")  # the helpers
FOLDER_VARIABLE, REQUEST = "GATEWORK_REPORTS", "request.json"
ENDED = "ended"  # an outcome that only takes STARTED back


class Asked(NamedTuple):
    """A request as the helpers get it, with whole paths."""

    only: Sequence[str]
    only_files: Sequence[str]
    left_out: Sequence[Sequence[str]]  # each is a runner, a file, and then the test's names
    ignores_coverage: bool
    is_sample: bool
    arguments: Mapping[str, Sequence[str]]  # for each of Node's runners

    @classmethod
    def read(cls, folder: Path) -> "Asked":
        return cls(**json.loads((folder / REQUEST).read_bytes()))


def write_request(request: ReportRequest, arguments: Mapping[str, Sequence[str]]) -> None:
    root = request.root
    asked = Asked(
        request.only,
        [str(root / file) for file in request.only_files],
        [[case.runner, str(root / case.file), *case.names] for case in request.left_out],
        request.ignores_coverage,
        request.is_sample,
        arguments,
    )
    (request.folder / REQUEST).write_text(json.dumps(asked._asdict()), "utf-8")


def append(folder: Path, case: Case) -> None:
    """`case.file` is a whole path."""
    event = {key: value for key, value in case._asdict().items() if key != "runner"}
    with (folder / f"{case.runner}-{os.getpid()}.jsonl").open("a", encoding="utf-8") as log:
        print(json.dumps(event | {"at": time.time()}), file=log)


def read(log: Path, root: Path) -> Iterator[Case]:
    """The results, and last the tests that had started and not ended."""
    runner, under_way = log.stem.partition("-")[0], dict[str, Case]()
    files: dict[str, str] = {}
    for line in log.read_bytes().splitlines():
        with contextlib.suppress(ValueError):  # A kill has cut it short.
            event = json.loads(line)
            if (path := event.pop("file")) not in files:
                files[path] = Path(os.path.relpath(path, root)).as_posix()
            case = Case(files[path], runner=runner, **event)
            under_way.pop(case.test, None)
            if case.outcome == STARTED:
                under_way[case.test] = case
            elif case.outcome != ENDED:
                yield case
    yield from under_way.values()

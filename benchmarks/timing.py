"""Timing whole processes, and the rows of the table."""

import functools
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_NOT_INHERITED = ("CLAUDE", "GIT_", "GATEWORK_", "PYTHON")


class Ran(NamedTuple):
    seconds: float
    mebibytes: float
    out: str = ""

    @property
    def json(self):
        return json.loads(self.out)

    def __str__(self):
        return f"{self.seconds * 1000:.0f} ms" if self.seconds < 2 else f"{self.seconds:.1f} s"


FITTED = "fitted"


class Row(NamedTuple):
    work: str
    measured: str
    baseline: str
    result: str
    target: str
    met: bool | str | None  # None: it could not be measured
    peak: str = ""


def fitted(case):
    """For a case whose data the code was developed on. It can miss a target, but not meet one."""

    @functools.wraps(case)
    def rows(bench):
        return (row._replace(met=FITTED) if row.met else row for row in case(bench))

    return rows


def times(ratio):
    return f"{ratio:.1f}\N{MULTIPLICATION SIGN}"


def at_most(target, work, ran, base, base_name="`python -c pass`"):
    """The row for work that may take `target` times as long as its baseline."""
    ratio, peak = ran.seconds / base.seconds, f"{ran.mebibytes:.0f} MiB"
    limit, met = (f"≤ {times(target)}", ratio <= target) if target else ("none", True)
    return Row(work, str(ran), f"{base_name}, {base}", times(ratio), limit, met, peak)


def expect(condition, ran):
    """A figure counts only if the command did what its row says."""
    if not condition:
        raise AssertionError(f"The command did not do its work. It printed: {ran.out[:1500]}")
    return ran


class Bench:
    def __init__(self, scratch, programs, quick):
        self.scratch, self.programs, self.quick = Path(scratch), Path(programs), quick
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        self.env["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
        self.env["GIT_CONFIG_GLOBAL"] = os.devnull
        self.env["XDG_STATE_HOME"] = str(self.scratch / "state")  # for the loop's worktrees
        self.launcher = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("launcher.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.env,
            text=True,
        )

    def close(self):
        self.launcher.communicate()

    def size(self, full):
        """How many of a thing to make."""
        return max(full // 50, min(full, 20)) if self.quick else full

    def run(self, folder, *command, stdin="", env=None, code=0):
        streams = [self.scratch / name for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(stdin, encoding="utf-8")
        order = [list(map(str, command)), folder, self.env | (env or {}), streams]
        print(json.dumps(order, default=str), file=self.launcher.stdin, flush=True)
        seconds, mebibytes, ended = json.loads(self.launcher.stdout.readline())
        out, err = (stream.read_text(encoding="utf-8") for stream in streams[1:])
        if ended != code:
            raise AssertionError(f"{order[0]} ended with {ended}: {out[:1500]}{err[-1500:]}")
        return Ran(seconds, mebibytes, out)

    def gatework(self, folder, *args, **options):
        return self.run(folder, self.programs / "gatework", *args, **options)

    def python(self, code="pass", folder=None):
        return self.run(folder or self.scratch, self.programs / "python", "-c", code)

    def _rounds(self, jobs, count, warm_up=True):
        """The jobs take turns. Their output is dropped, since it may be large."""
        count = min(count, 3) if self.quick else count
        return [[Ran(*job()[:2]) for job in jobs] for _ in range(warm_up + count)][warm_up:]

    def interleaved(self, *jobs, rounds=15, warm_up=True):
        """For each job, a function that returns a Ran: its median time and highest peak."""
        taken = self._rounds(jobs, rounds, warm_up)
        return [
            Ran(statistics.median(one.seconds for one in runs), max(one.mebibytes for one in runs))
            for runs in zip(*taken, strict=True)
        ]

    def against_python(self, target, work, job, rounds=15):
        """The round with the median ratio: a shared machine changes its speed between rounds."""
        taken = self._rounds((job, self.python), rounds)
        taken.sort(key=lambda pair: pair[0].seconds / pair[1].seconds)
        ran, base = taken[len(taken) // 2]
        peak = max(one.mebibytes for one, _ in taken)
        return at_most(target, work, ran._replace(mebibytes=peak), base)

"""A project whose suite is slow with no clock in it: its last test waits until it is released."""

import time

from gatework.support.locks import is_locked
from harness.calculator import Calculator

# Only the far test uses RATE, and nothing near calc.py says so.
SOURCE = "def add(a, b):\n    return a + b\n\n\ndef half(n):\n    return n / 2\n\n\nRATE = 100\n"
NEAR_FAULT = SOURCE.replace("n / 2", "n // 2")
FAR_FAULT = SOURCE.replace("100", "10")
HARMLESS = SOURCE.replace("a + b", "b + a")
FAR_TEST = """\
import importlib, os, pathlib, time

OUTSIDE = pathlib.Path({outside!r})


def test_far():
    with (OUTSIDE / "runs").open("a") as log:
        print(os.getpid(), file=log)
    while not (OUTSIDE / "released").exists():
        time.sleep(0.02)
    assert getattr(importlib.import_module("ca" + "lc"), "RA" + "TE") == 100
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class SlowSuite(Calculator):
    @classmethod
    def at(cls, folder):
        made = super().at(folder)
        made.outside = folder
        made.write("calc.py", SOURCE)
        made.write("tests/zone/test_reports.py", FAR_TEST.format(outside=str(folder)))
        made.set_wait(120)
        return made

    def set_wait(self, seconds, **more):
        self.configure("thresholds", stop={"wait": seconds, **more})
        self.commit("Set the wait")

    @property
    def whole_runs(self):
        """The process of each run that has come to the far test."""
        log = self.outside / "runs"
        return log.read_text().split() if log.exists() else []

    def is_alive(self, process):
        return self.execute("ps", "-o", "stat=", "-p", process).out.strip()[:1] not in ("", "Z")

    def release(self):
        (self.outside / "released").touch()

    def hold(self):
        (self.outside / "released").unlink()

    def finish(self):
        """Let the checks in the background run to their end."""
        self.release()
        locks = (self.root / ".gatework/cache/sessions").glob("*-check.lock")
        for lock in locks:
            eventually(lambda lock=lock: not is_locked(lock))

    def close(self):
        self.release()
        super().close()

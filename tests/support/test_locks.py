"""One process at a time holds a lock, and its death frees it."""

import subprocess
import sys

import pytest

from gatework.support import locks

pytestmark = pytest.mark.slow

IMPORTS = "import sys, pathlib; from gatework.support import files, locks\n"
COUNTER = """
count = pathlib.Path(sys.argv[1])
for _ in range(50):
    with locks.locked(count.with_suffix(".lock")):
        files.write(count, str(int(files.read_text(count, "count")) + 1), sync=False)
"""
HOLDER = """
with locks.locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


def start(script, path):
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", IMPORTS + script, path], stdin=pipe, stdout=pipe)


def test_processes_that_count_under_the_lock_lose_no_step(tmp_path):
    (count := tmp_path / "count").write_text("0")
    for process in [start(COUNTER, count) for _ in range(4)]:
        process.communicate(timeout=120)
    assert count.read_text() == "200"


def test_a_killed_holder_frees_the_lock(tmp_path):
    with start(HOLDER, lock := tmp_path / "lock") as holder:
        holder.stdout.readline()
        assert locks.is_locked(lock)
        holder.kill()
    with locks.locked(lock, timeout=30), locks.locked(lock):
        pass
    assert not locks.is_locked(lock)

"""Files that another program has open. On Windows that stops a rename: `./just wine` shows it."""

import contextlib
import os
import stat
import subprocess
import sys
import threading

import pytest

from gatework.support import files

READER = """
import os, sys, time
print(flush=True)
while True:
    try:
        with open(sys.argv[1], "rb") as file:
            file.read()
            time.sleep(0.001)
    except PermissionError:
        pass
    time.sleep(0.001)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "item").mkdir()
    (made := tmp_path / "item/WORK.md").write_bytes(b"0")
    return made


@contextlib.contextmanager
def open_for_a_moment(path, before_closing=lambda: None):
    with open(path, "rb") as held:
        timer = threading.Timer(0.2, lambda: (before_closing(), held.close()))
        timer.start()
        try:
            yield
        finally:
            timer.join()


@pytest.mark.slow
def test_no_write_fails_while_another_process_keeps_reading(file):
    failed = 0
    with subprocess.Popen([sys.executable, "-c", READER, file], stdout=subprocess.PIPE) as reader:
        try:
            reader.stdout.readline()
            for _ in range(300):
                try:
                    files.rewrite(file, file.name, lambda text: str(int(text) + 1))
                except PermissionError:
                    failed += 1
        finally:
            reader.kill()
    assert (failed, file.read_text(), os.listdir(file.parent)) == (0, "300", [file.name])


def test_a_file_that_is_open_for_a_moment_is_replaced_moved_and_removed(file):
    with open_for_a_moment(file):
        files.write(file, "1")
    with open_for_a_moment(file):
        files.move(file.parent, archived := file.parent.with_name("archived"))
    with open_for_a_moment(moved := archived / file.name):
        assert files.read_text(moved, moved.name) == "1"
        files.remove(moved)
    assert os.listdir(archived) == []


@pytest.mark.windows
def test_what_an_editor_saves_while_gatework_waits_is_kept(file):
    with open_for_a_moment(file, before_closing=lambda: file.write_bytes(b"theirs")):
        files.rewrite(file, file.name, lambda text: f"{text}, ours")
    assert file.read_text() == "theirs, ours"


@pytest.mark.windows
def test_a_file_that_stays_open_is_left_whole(file):
    with open(file, "rb"), pytest.raises(PermissionError):
        files.write(file, "1")
    assert (file.read_text(), os.listdir(file.parent)) == ("0", [file.name])


@pytest.mark.windows
def test_a_read_only_file_is_named_and_nothing_is_left_beside_it(file):
    file.chmod(stat.S_IREAD)
    with pytest.raises(PermissionError, match="read-only"):
        files.write(file, "1", was="0")
    assert os.listdir(file.parent) == [file.name]


@pytest.mark.parametrize(("system", "is_tried_again"), [("win32", True), ("linux", False)])
def test_only_on_windows_is_a_refusal_tried_again_and_not_for_ever(
    monkeypatch, system, is_tried_again
):
    tries = []

    def refuse():
        tries.append(1)
        raise PermissionError

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(sys, "platform", system)
        patch.setattr(files, "PATIENCE", 0.3)
        files.patiently(refuse)
    assert (len(tries) > 1) == is_tried_again

"""A real `gatework` whose stdin is a socket, as in an agent's shell."""

import socket
import subprocess
import sys

import pytest

from harness.project import BIN, Ran


def start(project, words, stdin):
    return subprocess.Popen(
        [BIN / "gatework", *words],
        cwd=project.root,
        env=project.env,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def run_on_a_silent_socket(project, words):
    if sys.platform == "win32":
        pytest.skip("on Windows a socket cannot be stdin")
    ours, theirs = socket.socketpair()
    with ours, theirs, start(project, words, theirs) as process:
        try:
            said = process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert "Traceback" not in said
    return Ran(process.returncode, said, "")

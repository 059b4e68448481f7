"""`gatework completion`, with a stdout that ends lines as Windows's does."""

import io
import sys

from gatework.cli import root


def test_a_completion_script_has_no_carriage_return_on_windows(monkeypatch):
    printed = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed, newline="\r\n"))
    monkeypatch.setattr(sys, "argv", ["gatework", "completion", "zsh"])
    assert root.run() == 0
    sys.stdout.flush()
    assert b"\n" in printed.getvalue() and b"\r" not in printed.getvalue()

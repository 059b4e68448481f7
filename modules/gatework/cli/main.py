"""`gatework`: the process around a command, kept short at both ends."""

import contextlib
import gc
import os
import sys


def main() -> None:
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    from gatework.cli.root import run

    code = run()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(BrokenPipeError):  # As in `gatework list | head`.
            stream.flush()
    os._exit(code)  # Tidying the interpreter away would take a tenth of the command's time.

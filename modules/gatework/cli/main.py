"""`gatework`: the process around a command."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(200_000)  # Imports make many objects and no garbage.
    from gatework.cli.root import run

    code = 0
    try:
        code = run()
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:  # As in `gatework list | head`. Python would flush again, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        code = 130
    gc.freeze()  # Nor is there any to look for on the way out.
    sys.exit(code)

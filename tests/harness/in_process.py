"""Runs gatework's two programs inside the test's process, which saves starting Python each time.

Each call gets its own arguments, folder, environment and standard streams. Files and git are real.
"""

import contextlib
import gc
import io
import logging
import os
import sys
import threading

from gatework.cli import root
from gatework.hooks import entry


def can_run(env):
    """Threads would share one folder and environment, and PYTHON* acts only as Python starts."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    return on_main_thread and not any(name.startswith("PYTHON") for name in env)


def run(program, args, cwd, env, stdin):
    """The exit code, and the bytes of stdout and stderr."""
    main = {"gatework": root.run, "gatework-hook": entry.main}[program]
    out, err = io.BytesIO(), io.BytesIO()
    streams = {
        "stdin": io.TextIOWrapper(io.BytesIO(stdin), "utf-8"),
        "stdout": io.TextIOWrapper(out, "utf-8", write_through=True),
        "stderr": io.TextIOWrapper(err, "utf-8", "backslashreplace", write_through=True),
    }
    with (
        contextlib.chdir(cwd),
        _environment(env),
        _replaced(sys, argv=[program, *map(str, args)], **streams),
        _replaced(os, _exit=sys.exit, fsync=lambda _: None),  # Only a power cut could tell.
        _replaced(gc, disable=lambda: None),
        _replaced(logging.root, handlers=[]),  # Without pytest's handlers, warnings go to stderr.
    ):
        try:
            code = main()
        except SystemExit as ending:
            code = ending.code
    return code or 0, out.getvalue(), err.getvalue()


@contextlib.contextmanager
def _environment(env):
    before = dict(os.environ)
    _set_environment(env)
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(env):
    now = dict(os.environ)
    for name in now.keys() - env.keys():
        del os.environ[name]
    for name, value in env.items() - now.items():
        os.environ[name] = os.fspath(value)


@contextlib.contextmanager
def _replaced(module, **values):
    before = {name: getattr(module, name) for name in values}
    vars(module).update(values)
    try:
        yield
    finally:
        vars(module).update(before)

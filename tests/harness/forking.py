"""The real `gatework`, forked from a process that has imported it, so that thousands of runs fit.

A run can meet a fault at its Nth operation that changes a file. This file is also that process.
"""

import atexit
import errno
import functools
import json
import os
import signal
import subprocess
import sys

_CHANGING = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link"}


def _changed_path(event, args):
    if event == "open":
        writes = args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int)
        return os.fspath(args[0]) if writes else None
    if event == "os.mkdir" and os.path.isdir(args[0]):
        return None
    return os.fspath(args[event == "os.rename"]) if event in _CHANGING else None


def _arm(fault, operations):
    """kill: die before operation `at`. full: the disk is full from there on. save: an editor
    appends `text` to `file` just before it.
    """
    import resource  # Windows has none.

    root, busy = os.getcwd(), []

    def hook(event, args):
        path = None if busy else _changed_path(event, args)
        if path is None or not path.startswith(root):
            return
        operations.append(f"{event} {path.removeprefix(root)}")
        kind, first = fault.get("kind"), len(operations) == fault.get("at")
        if kind == "kill" and first:
            os.kill(os.getpid(), signal.SIGKILL)
        if kind == "full" and len(operations) >= fault["at"]:
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # Files open, and writes fail.
            if event in ("os.mkdir", "os.link") or (event == "os.rename" and first):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        if kind == "save" and first and os.path.exists(fault["file"]):
            busy.append(True)
            with open(fault["file"], "a") as file:
                file.write(fault["text"])
            operations[-1] += " (saved)"
            busy.clear()

    sys.addaudithook(hook)


def _child(job, main, pipes):
    operations, code, leave = [], 70, os._exit
    os._exit = sys.exit  # gatework leaves abruptly, and the operations must still be reported.
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(pipes[0][1], 1)
        os.dup2(pipes[1][1], 2)
        sys.stderr = open(2, "w", closefd=False)  # noqa: SIM115 - it is now a pipe
        os.chdir(job["cwd"])
        os.environ.clear()
        os.environ.update(job["env"])
        sys.argv = ["gatework", *job["args"]]
        if job["fault"] is not None:
            _arm(job["fault"], operations)
        main()
    except SystemExit as ending:
        code = ending.code
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os.write(pipes[2][1], json.dumps(operations).encode())
        leave(code)


def _serve():
    import gc
    import importlib
    import pkgutil
    from concurrent.futures import ThreadPoolExecutor

    import gatework
    from gatework.cli.main import main

    for module in pkgutil.walk_packages(gatework.__path__, "gatework."):
        if module.name.split(".")[1] not in ("__main__", "board", "mcp", "search"):
            importlib.import_module(module.name)
    gc.freeze()

    def drained(descriptor):
        with open(descriptor, encoding="utf-8") as pipe:
            return pipe.read()

    for line in sys.stdin:
        pipes = [os.pipe() for _ in range(3)]
        if (pid := os.fork()) == 0:
            _child(json.loads(line), main, pipes)
        for _, writing in pipes:
            os.close(writing)
        with ThreadPoolExecutor(3) as pool:
            said = list(pool.map(drained, [reading for reading, _ in pipes]))
        print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), *said]), flush=True)


@functools.cache
def _server():
    pipe = subprocess.PIPE
    server = subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True)
    atexit.register(server.communicate)
    return server


def run(args, cwd, env, fault=None):
    """The exit code, stdout and stderr, and with a fault (`{}` is none) the file operations."""
    import pytest  # The forking process has no use for it.

    if not hasattr(os, "fork"):
        pytest.skip("faults are staged in a forked process, and Windows has none")
    job = {"args": [str(word) for word in args], "cwd": str(cwd), "env": env, "fault": fault}
    print(json.dumps(job), file=_server().stdin, flush=True)
    code, out, err, operations = json.loads(_server().stdout.readline())
    return code, out, err, json.loads(operations or "[]")


if __name__ == "__main__":
    _serve()

"""Runs each command that it reads from stdin, and answers with its time, memory and exit code.

A child's peak memory is never reported as less than its parent's, so this stays a small process.
"""

import json
import os
import sys
import time

for line in sys.stdin:
    command, folder, env, (given, out, err) = json.loads(line)
    write = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    streams = [(0, given, os.O_RDONLY), (1, out, write), (2, err, write)]
    actions = [(os.POSIX_SPAWN_OPEN, *stream, 0o600) for stream in streams]
    os.chdir(folder)
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, env, file_actions=actions), 0)
    seconds = time.perf_counter() - began
    mebibytes = usage.ru_maxrss / 1024 ** (2 if sys.platform == "darwin" else 1)
    print(json.dumps([seconds, mebibytes, os.waitstatus_to_exitcode(status)]), flush=True)

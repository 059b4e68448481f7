"""The guard denies a person's command exactly where bash would run it."""

import random
import shlex

import pytest

from gatework.hooks import shell_words
from harness.installing import path_with

CALL = "gatework approve REQ-1"
RUNS = [
    "CALL # --help",
    "ls # it's fine\nCALL",
    "echo a#b; CALL",
    "echo '#' \"#\" \\# $# ${#PATH} ${X:- #}; CALL",
    "echo \\ #; CALL",
    "echo $(echo a)#; CALL",
    "# a comment does not go on \\\nCALL",
    'echo "$(CALL)"',
    'echo "it\'s `CALL`"',
    "echo ${X:-$(CALL)}",
    'echo "$(case a in a) CALL;; esac)"',
    "echo $'it\\'s'; CALL",
    "echo $((1<<2)); ((1<<2))\nCALL",
    "echo '<<E'\nCALL\nE",
    "cat <<<E\nCALL\nE",
    "cat <(CALL)",
    "cat <<E\n# it's $(CALL)\nE",
    "cat <<E; CALL\ntext\nE",
    "cat <<-E\n\ttext\n\tE\nCALL",
    "if true; then command CALL; fi",
    "gatework 2>&1 >/dev/null \\\n  'approve' REQ-1",
    "bash -euo pipefail -c 'ls # a\nCALL'",
    "env A=1 sh -c \"bash -c 'CALL'\"",
    "eval 'CALL'",
    "bash <<'E'\nCALL\nE",
    "bash -s one <<E\nCALL\nE",
    "bash -c sh <<< 'CALL'",
    "cat <<'E' | cat |\nCALL\nE\nsh",
    "printf 'ls\\nCALL\\n' | bash",
    "source <(echo 'CALL')",
    "bash -c \"$(cat <<'E'\nCALL\nE\n)\"",
]
ONLY_MENTIONS = [
    "# CALL",
    "ls # then ask the user to run CALL",
    "ls;# don't; CALL",
    "ls # `CALL` or $(CALL)",
    "echo $(ls # ) CALL\n)",
    "bash -c 'ls # CALL'",
    "bash <<E\n# CALL\necho 'CALL'\nE",
    "echo 'a; CALL' '$(CALL)' \"\\`CALL\\` \\$(CALL)\"",
    "echo ';' CALL",
    "echo bash -c 'CALL'",
    "if true; then A=1 echo CALL; fi",
    'git commit -m "$(cat <<\'E\'\nIt\'s "done" :)\n\nCALL\n`CALL`\nE\n)"',
    "cat <<\\END-OF-IT\n$(CALL)\nEND-OF-IT",
    "cat <<A <<B\nCALL\nA\nCALL\nB",
    "cat <<E\n  E\nCALL\nE",
    "cat <<< 'CALL'",
    "bash /dev/null 'CALL' <<E\nCALL\nE",
    "bash -c cat <<E\nCALL\nE",
    "echo 'CALL' || sh",
    "echo gatework; unset CLAUDE_CODE_SESSION_ID",
]


@pytest.mark.parametrize("line", RUNS + ONLY_MENTIONS)
def test_the_guard_denies_what_bash_would_run(project, tmp_path, line):
    command, mark = line.replace("CALL", CALL), tmp_path / "called"
    env = path_with(tmp_path / "bin", gatework=f"#!/bin/sh\ntouch {mark}\n")
    project.execute("bash", "-c", command, env=env)
    answer = project.session().hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert (answer.decision == "deny") is mark.exists() is (line in RUNS)


def is_found(line):
    return ["gatework", "approve", "REQ-1"] in shell_words.commands(line)


def test_a_call_stays_a_call_and_text_stays_text_however_they_are_nested():
    chance = random.Random(1)
    running = [
        lambda line, n: f"bash -c {shlex.quote(line)}",
        lambda line, n: f'echo "a # $(\n{line}\n)"',
        lambda line, n: f"sh <<'E{n}'\n{line}\nE{n}",
        lambda line, n: f"ls # it's\n{line}",
    ]
    inert = [
        lambda line, n: f"echo {shlex.quote(line)}",
        lambda line, n: f"cat <<'E{n}'\n{line}\nE{n}",
        lambda line, n: "\n".join(f"# {one}" for one in line.split("\n")),
    ]
    for _ in range(300):
        line, wrappers = CALL, chance.choices(running * 2 + inert, k=4)
        for n, wrap in enumerate(wrappers):
            line = wrap(line, n)
        assert is_found(line) is all(wrap in running for wrap in wrappers), line


def test_no_nonsense_after_a_call_hides_it():
    chance = random.Random(2)
    parts = [*"'\"`\\$(){}<>|&;# \n\r\x0b", "<<", "$(", "${", "((", "E", "sh", "case", "eval "]
    endings = ["".join(chance.choices(parts, k=12)) for _ in range(3000)]
    for ending in (*endings, "$(" * 5000, "a|" * 20_000, "cat <<E\nE\n" * 5000):
        assert is_found(f"{CALL}\n{ending}"), ending
    assert is_found(f"cat <<E\n{'text ' * 100_000}\nE\n{CALL}")

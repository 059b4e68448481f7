"""No command reads stdin unless given `-`. An agent's shell leaves it open, and sends nothing."""

import select
import shlex
import socket

import pytest

from gatework.cli.root import commands_in, root
from harness.documents import ADR, new
from harness.stdin import run_on_a_silent_socket, start

pytestmark = pytest.mark.slow

# `mcp` speaks its protocol there. The other two run until they are stopped.
SERVERS = {"mcp", "board", "watch"}
TRIED_ELSEWHERE = {"demo"}  # It is long, so its own test gives it the socket.
# In this order each does its real work. A command that is not listed is run without arguments.
CALLS = """
init --test-command cat
new Greet -d Greets -d Waves
edit WORK-001 --label small
start WORK-001
advance WORK-001
back WORK-001 --to VERIFY --reason Again
pause WORK-001 --reason Lunch
reword WORK-001 1 Says --reason Plainer
descope WORK-001 2 --reason Later
show WORK-001
abandon WORK-001 --reason Unwanted
reopen WORK-001
new Fix --quick
tick WORK-002 1
check WORK-002 --gate tests_pass
sign-off WORK-002
close-work WORK-002
run checkpoint
doc new prd docs/prd.md
doc regenerate docs/gone.md
respond {clarify} --text Brief
approve {yes}
reject {no} --reason No
elaborate docs/prd.md --from insights.json
search greet
completion bash
"""


def test_no_command_waits_on_an_open_silent_socket(project):
    asked = {"clarify": new(project, path="a.md").asks}
    asked |= {name: new(project, path=f"{name}.md").to_consent(ADR).asks for name in ("yes", "no")}
    project.ok("abandon", new(project, path="docs/gone.md").id, "--reason", "Later")
    project.write("insights.json", '{"step_id": 1, "step_title": "Users", "decisions": ["All"]}')
    every = (name.split() for name, _ in commands_in(root))
    known = [words for words in every if words[0] not in SERVERS | TRIED_ELSEWHERE]
    calls = [shlex.split(line) for line in CALLS.format(**asked).strip().splitlines()]
    listed = [call for call in calls if any(call[: len(words)] == words for words in known)]
    bare = [words for words in known if all(call[: len(words)] != words for call in calls)]

    for words in [*listed, *bare, ["respond", asked["clarify"]]]:
        ran = run_on_a_silent_socket(project, words)
        assert ran.exit_code in ((0, 1, 3) if words in listed else (0, 1, 2)), (words, ran.text)


@pytest.mark.parametrize("words", [["board", "--no-open", "--port", "0"], ["watch"]])
def test_a_command_that_keeps_running_leaves_stdin_unread(project, words):
    ours, theirs = socket.socketpair()
    with ours, theirs, start(project, words, theirs) as process:
        try:
            assert select.select([process.stdout], [], [], 120)[0] and process.stdout.readline()
            ours.sendall(b"typed ahead")
            project.new()
            assert process.poll() is None
        finally:
            process.kill()
        assert theirs.recv(99, socket.MSG_DONTWAIT) == b"typed ahead"


def test_with_a_dash_the_answer_comes_from_the_socket(project):
    run = new(project)
    ours, theirs = socket.socketpair()
    with theirs, start(project, ["respond", run.asks, "--file", "-"], theirs) as process:
        with ours:
            ours.sendall(b'{"brief": "From the socket"}')
        assert process.wait(timeout=120) == 0
    assert run.advance().request["context"]["brief"] == "From the socket"

"""A test that hangs holds up nobody once it is mended, or its caller is gone."""

import subprocess

import pytest

from harness.project import BIN
from harness.slow_suite import eventually

pytestmark = pytest.mark.slow

HANGS = "echo $$ > .git/pid; exec sleep 600\n"


def is_hanging(project):
    state = project.execute("bash", "-c", "ps -o stat= -p $(cat .git/pid)").out.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize("closer", ["agent", "person"])
def test_a_run_on_old_code_is_stopped_once_the_test_is_mended(checked, closer):
    checked.configure("thresholds", agent_wait=1)
    name, session = checked.finished(), checked.session()
    session.write("check.sh", HANGS)
    assert "still running" in session.run("close-work", name, "--observe", "none").out
    eventually(lambda: is_hanging(checked))
    checked.configure("thresholds", agent_wait=60)
    session.write("check.sh", "true\n")
    ran = (session if closer == "agent" else checked).run("close-work", name, "--json")
    assert ran.check("tests_pass")["result"] == "pass"
    eventually(lambda: not is_hanging(checked))


def test_a_persons_killed_close_leaves_no_test_running(checked):
    checked.write("check.sh", HANGS)
    command = [BIN / "gatework", "close-work", checked.finished()]
    with subprocess.Popen(command, cwd=checked.root, env=checked.env) as closing:
        eventually(lambda: is_hanging(checked))
        closing.kill()
    eventually(lambda: not is_hanging(checked))

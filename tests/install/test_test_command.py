"""`doctor` finds a test command that is absent or cannot run, and runs no test."""

import pytest

from gatework.install.health import missing_program


@pytest.mark.slow
def test_doctor_warns_if_there_is_no_test_command(installed):
    installed.configure(test_command=None)
    assert "No test_command is set" in installed.ok("doctor").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({"test_command": "no-such-runner"}, ["tests-cannot-run"]),
        ({"test_command": "true", "stop_command": "no-such-runner"}, ["tests-cannot-run"]),
        ({"test_command": "touch ran; false"}, []),
    ],
)
def test_doctor_says_whether_the_tests_can_run(installed, settings, codes):
    installed.configure(**settings)
    assert [found["code"] for found in installed.json("doctor")["findings"]] == codes
    assert not (installed.root / "ran").exists()


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ("CI=1 no-such-runner -q", "no-such-runner"),
        ("git status 2>&1 && no-such-runner | cat", "no-such-runner"),
        ("python -m no_such_runner", "the Python module no_such_runner"),
        ("bash absent.sh", "absent.sh"),
        ("cd web && bash test.sh", None),
        ("cd web && ./absent.sh", "./absent.sh"),
        pytest.param("web/test.sh", "web/test.sh", marks=pytest.mark.posix),
        ("python -m json.tool 'a && b'", None),
        ("bash -c 'true'", None),
        ("git status && ./built-by-then", None),
        ("no-such-runner || true", None),
        ("source env/bin/activate && its-runner", None),
        ("PATH=bin:$PATH its-runner", None),
        ("$RUNNER -q", None),
        ("echo 'open", None),
    ],
)
def test_a_missing_program_is_named_only_where_the_words_tell(project, command, missing):
    project.write("web/test.sh", "true\n")
    assert missing_program(command, project.root) == missing

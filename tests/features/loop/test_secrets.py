"""What the loop copies in, and what a program prints, is in no commit that it keeps or pushes."""

import re

import pytest

from harness.project import Project

pytestmark = [pytest.mark.long, pytest.mark.posix]

SECRET = "sk-live-4f9a8b7c"


@pytest.fixture
def secret(queue, project):
    """In `.env`, whose ignore rule is not committed, and in the person's own settings."""
    queue.configure(loop={"copy": [".env"]})
    queue.add()
    project.write(".gitignore", ".env\n")
    project.write(".env", f"KEY={SECRET}\n")
    project.write(".claude/settings.local.json", f'{{"env": {{"KEY": "{SECRET}"}}}}\n')
    project.env["KEY"] = SECRET
    return queue


@pytest.mark.parametrize(
    "deed",
    [
        "true",
        "git add -A; git commit -qm All",
        "git switch -qc mine; git add -A; git commit -qm All",
        "git add -f .env .claude; git commit -qm All; git rm -qr --cached .env .claude",
        "echo MORE=1 >> .env; git add -f .env",
        "cp .env src/settings.txt; git add -A; git commit -qm All; git rm -q src/settings.txt",
    ],
)
@pytest.mark.parametrize(("ending", "outcome"), [("work", "landed"), ("true", "parked")])
def test_a_copied_file_is_in_no_commit(secret, deed, ending, outcome):
    secret.script("WORK-001", f"grep -q $KEY .env .claude/settings.local.json && {ending}; {deed}")
    assert secret.outcomes("--attempts", "1") == {"WORK-001": outcome}
    assert not secret.in_any_ref(SECRET) and secret.in_any_ref("Greet the user")


@pytest.mark.parametrize(
    "deed",
    [
        "cp .env src/a.txt",
        "cp .claude/settings.local.json src/a.txt",
        "(cat .env; echo NEW=1) > src/a.txt; git add -A; git commit -qm All",
        "echo \"key = '$KEY'\" > src/a.txt",
        "grep URL .env > src/a.txt",
        "echo hunter22 > src/a.txt",
        "grep PASS .env > src/a.txt",
    ],
)
def test_work_that_holds_a_secret_is_sent_back_until_it_does_not(secret, project, deed):
    project.write(
        ".env", f'KEY={SECRET}\r\nexport URL="db://u:hunter22@host"\r\nMODE=development\r\n'
    )
    project.write(
        ".env",
        project.read(".env")
        + "MODEL=model-4-5-20250929\nDB_PASS=opensesame\nKEY_KIND=HMAC-SHA256\n",
    )
    harmless = "echo 'Set KEY=, URL= and MODE=development for model-4-5-20250929' > src/a.txt"
    harmless += "; grep KIND .env >> src/a.txt"
    secret.script("WORK-001", f"tick; if [ $N = 1 ]; then {deed}; else {harmless}; fi")
    reason = secret.results("--attempts", "1")["WORK-001"]["reason"]
    assert re.search("src/a.txt has (all of a file|the value of (KEY|URL|DB_PASS)) that", reason)
    assert not secret.in_any_ref(SECRET) and not secret.in_any_ref("hunter2")
    assert secret.outcomes("--retry") == {"WORK-001": "landed"}


def test_a_default_that_is_committed_anyway_is_no_secret(queue, project):
    project.write(".gitignore", ".env\n")
    for name in (".env", ".env.example"):
        project.write(name, "URL=postgres://dev:dev@localhost/dev\n")
    queue.configure(loop={"copy": [".env"]})
    name = queue.add("echo MORE= >> .env.example; cp .env src/sample.txt; tick")
    assert queue.outcomes() == {name: "landed"} and queue.file("src/sample.txt")


def test_work_that_stops_git_ignoring_a_copied_file_is_sent_back(queue, project):
    project.write(".gitignore", ".env\n")
    project.write(".env", "A=1\n")
    queue.configure(loop={"copy": [".env"]})
    name = queue.add("echo dist > .gitignore; [ $N = 1 ] || echo .env >> .gitignore; work")
    assert queue.outcomes() == {name: "landed"} and queue.file(".gitignore") == "dist\n.env\n"
    assert "git no longer ignores .env" in queue.prompt(name, 2)


def test_a_copied_file_is_in_no_commit_of_an_agent_that_deletes_its_worktree(secret):
    secret.script("WORK-001", 'work; git add -f . .env; git commit -qm All; rm -rf "$PWD"')
    result = secret.results("--attempts", "1")["WORK-001"]
    assert secret.file("src/WORK-001.txt", result["branch"]) and not secret.in_any_ref(SECRET)


@pytest.mark.parametrize(
    ("settings", "script"),
    [
        ({"test_command": 'echo "$KEY"; [ ! -e src/WORK-001.txt ]'}, "work"),
        (
            {"test_command": "echo $KEY; [ ! -e src/WORK-001.txt -o -e src/a.pyc/.env ]"},
            "mkdir src/a.pyc; touch src/a.pyc/.env; echo .env > src/.gitignore; work",
        ),
        ({"reviewer_command": 'echo "$KEY"; exit 1'}, "work"),
        ({"prepare_command": 'echo "$KEY"; exit 1'}, "work"),
        ({"loop": {"setup": 'echo "$KEY"; [ ! -e src/WORK-001.txt ]'}}, "work"),
        ({}, 'echo "$KEY"; exit 3'),
        ({}, 'echo "$KEY"; exit 127'),
    ],
    ids=["tests", "landing", "reviewer", "formatter", "set-up", "agent", "stopped"],
)
def test_output_stays_in_the_local_log_that_the_reason_points_to(
    queue, project, tmp_path, settings, script
):
    remote = Project(tmp_path / "remote")
    remote.git("init", "--quiet", "--bare")
    project.git("remote", "add", "origin", remote.root)
    project.env["KEY"] = SECRET
    queue.configure(**settings)
    name = queue.add(script)

    result = queue.results("--attempts", "2", "--push")[name]

    log = f".gatework/loop/{name}/parked.log"
    assert project.json("show", name)["loop"]["reason"].endswith(f"; see {log}")
    assert SECRET in project.read(log) and SECRET in str(result)
    assert not queue.in_any_ref(SECRET) and result["branch"] in remote.git("branch")


def test_the_reason_names_the_gate_and_the_tests_but_no_parameter(secret, project):
    project.write(
        "tests/test_keys.py",
        "import os, pathlib, pytest\n"
        '@pytest.mark.parametrize("key", [pathlib.Path(".env").read_text().strip()])\n'
        "def test_key(key):\n    assert not os.path.exists('src/WORK-001.txt')\n",
    )
    project.configure(test_command="python -m pytest -q")
    project.git("add", "tests", "config")
    project.git("commit", "--quiet", "--message", "Test the key")

    secret.results("--attempts", "1")

    reason = project.json("show", "WORK-001")["loop"]["reason"]
    assert "tests_pass: " in reason and "(tests/test_keys.py::test_key[case-" in reason
    assert not secret.in_any_ref(SECRET)


def test_the_next_run_still_tells_the_agent_what_was_printed(queue):
    name = queue.add("echo bug > src/a.txt; tick")
    queue.results("--attempts", "1")
    queue.script(name, "rm src/a.txt; work")
    assert queue.outcomes("--retry") == {name: "landed"}
    assert "src/a.txt:bug" in queue.prompt(name, 2) and not queue.in_any_ref("src/a.txt:bug")

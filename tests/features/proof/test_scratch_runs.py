"""Runners with no report, what counts as the change, and runs that cannot be made."""

import os
import signal
import subprocess
import time

import pytest

from harness.installing import snapshot
from harness.project import BIN


@pytest.fixture
def plain(empty):
    empty.command = "bash run_tests.sh"
    test = '[ "$(bash price.sh)" = "$(cat tests/expected.txt)" ]\n'
    files = {"price.sh": "echo 10\n", "tests/price.sh": test, "tests/expected.txt": "10\n"}
    return empty.start(files | {"run_tests.sh": "bash tests/price.sh\n"})


def raise_the_price(project):
    project.write("price.sh", "echo 12\n")
    project.write("tests/expected.txt", "12\n")


def test_a_changed_expected_value_is_changed_behaviour(plain):
    raise_the_price(plain)
    ran = plain.run("prove", "--test-command", plain.command)
    assert ran.exit_code == 1
    assert "✗ behaviour-changed" in ran.out
    assert "Running the old tests on the new code" in ran.err


def test_a_script_that_swallows_failures_is_tampering(plain):
    plain.write("run_tests.sh", "bash tests/price.sh || true\n")
    assert list(plain.found()) == ["runner-tampered"]


def test_a_refactor_is_only_unproven(plain):
    plain.write("price.sh", "echo $((5 + 5))\n")
    assert (plain.found(), plain.last.exit_code) == ({"unproven": []}, 0)


def test_the_change_is_the_branch_or_else_what_is_not_committed(plain):
    plain.git("switch", "--quiet", "--create", "dearer")
    raise_the_price(plain)
    plain.commit()
    assert "behaviour-changed" in plain.found()
    plain.git("switch", "--quiet", "main")
    plain.git("merge", "--quiet", "dearer")
    assert "behaviour-changed" not in plain.found()
    assert "behaviour-changed" in plain.found("--since", "HEAD~")
    assert plain.prove("--since=--all")["error"]["code"] == "bad-ref"


@pytest.mark.posix
def test_a_run_that_wrecks_all_it_sees_changes_nothing_of_the_users(plain, tmp_path):
    (tmp_path / "store").mkdir()
    (plain.root / "node_modules").symlink_to(tmp_path / "store")
    (plain.root / "here").symlink_to(plain.root / "tests")
    raise_the_price(plain)
    plain.git("add", "price.sh")
    before = snapshot(plain)
    wreck = f"touch node_modules/x here/x '{plain.root}/x'; git add -A; git stash; rm -r tests"
    plain.command += f"; code=$?; {wreck}; exit $code"
    assert "behaviour-changed" in plain.found()
    assert {k: v for k, v in snapshot(plain).items() if not k.startswith(".gatework")} == before
    assert plain.git("stash", "list") == ""
    assert list((tmp_path / "store").iterdir()) == []


def test_a_run_that_cannot_be_made_is_inconclusive_and_is_tried_again(plain, tmp_path):
    raise_the_price(plain)
    plain.command = f"bash {tmp_path.as_posix()}/later.sh"
    ran = plain.ok("prove", "--test-command", plain.command)
    assert "inconclusive" in ran.out and "later.sh: No such file" in ran.out
    (tmp_path / "later.sh").write_text("bash run_tests.sh\n", newline="\n")
    assert "behaviour-changed" in plain.found()


def test_with_no_git_or_no_command_the_cause_is_named(empty):
    assert "not in git" in empty.ok("prove").out
    assert "--test-command" in empty.start({"a.txt": ""}).ok("prove").out


@pytest.mark.slow
def test_the_next_run_removes_a_killed_runs_copy(plain, tmp_path):
    raise_the_price(plain)
    mark = tmp_path / "pid"
    command = [BIN / "gatework", "prove", "--test-command", f"echo $$ > {mark}; exec sleep 60"]
    with subprocess.Popen(command, cwd=plain.root, env=plain.env) as process:
        while process.poll() is None and not (mark.exists() and mark.read_text()):
            time.sleep(0.02)
        process.kill()
    os.kill(int(mark.read_text()), signal.SIGKILL)
    assert list((tmp_path / "tmp").iterdir())
    plain.run("prove", "--test-command", plain.command, process=True)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_project_in_a_subfolder_is_proved_with_its_neighbours(empty):
    files = {"rate.txt": "10\n", "shop/price.sh": "cat ../rate.txt\n", "shop/docs/work/.keep": ""}
    empty.start(files | {"shop/test_price.sh": '[ "$(bash price.sh)" = 10 ]\n'})
    empty.write("shop/price.sh", "echo 12\n")
    empty.write("shop/test_price.sh", '[ "$(bash price.sh)" = 12 ]\n')
    proof = empty.json("prove", "--test-command", "bash test_price.sh", cwd="shop")
    assert [one["code"] for one in proof["findings"]] == ["behaviour-changed"]


def test_a_removed_folder_that_still_holds_ignored_files_is_in_the_old_code_only(plain):
    plain.write(".gitignore", "*.log\n")
    plain.write("legacy/price.sh", "echo 10\n")
    plain.commit()
    plain.git("rm", "--quiet", "legacy/price.sh")
    plain.write("legacy/run.log", "")
    plain.write("tests/price.sh", "[ ! -e legacy/price.sh ]\n")
    plain.command += " && [ -e legacy/run.log ]"
    assert plain.prove() == {"version": 1, "findings": [], "proven_by": ["tests/price.sh"]}


def test_a_new_module_with_a_name_like_a_tests_is_code(empty):
    empty.command = "python -S test_app.py"
    empty.start({"app.py": "N = 1\n", "test_app.py": "import app\nassert app.N == 1\n"})
    empty.write("test_limits.py", "N = 1\n")
    empty.write("app.py", "from test_limits import N\n")
    assert empty.found() == {"unproven": []}


def test_the_first_tests_of_a_repository_with_no_commit_prove_its_code(empty):
    empty.git("init", "--quiet")
    empty.write("price.sh", "echo 10\n")
    empty.write("test_price.sh", '[ "$(bash price.sh)" = 10 ]\n')
    empty.command = "bash test_price.sh"
    assert empty.prove() == {"version": 1, "findings": [], "proven_by": ["test_price.sh"]}

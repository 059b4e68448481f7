"""Runners with no report, what counts as the change, and runs that cannot be made."""

import signal
import subprocess

import pytest

from harness import outside
from harness.installing import snapshot
from harness.loop import until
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


def test_new_arithmetic_that_no_test_tells_apart_is_only_unproven(plain):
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
@pytest.mark.posix
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_copy_of_a_secret_outlives_a_proof_that_is_ended(plain, tmp_path, ending):
    plain.write(".git/info/exclude", ".env\n")
    plain.write(".env", "KEY=1\n")
    raise_the_price(plain)
    command = [BIN / "gatework", "prove", "--test-command", "touch began; sleep 300"]
    with subprocess.Popen(command, cwd=plain.root, env=plain.env) as process:
        until(lambda: list(tmp_path.glob("tmp/*/copy/*/began")))
        assert list(tmp_path.glob("tmp/*/copy/*/.env"))
        process.send_signal(getattr(signal, ending))
    until(lambda: not list((tmp_path / "tmp").iterdir()))


@pytest.mark.posix
@pytest.mark.parametrize("text", ["10\n", "#!/bin/sh\n"])
def test_nothing_is_written_through_a_link_to_the_outside(plain, tmp_path, text):
    (store := tmp_path / "store").mkdir()
    (store / "data").write_text(text)
    (store / "data").chmod(0o755)
    (store / "latest").symlink_to(store / "data")
    (plain.root / "data").symlink_to(store / "data")
    (plain.root / "all").symlink_to(store)
    raise_the_price(plain)
    plain.command = f"echo x | tee data all/latest; {plain.command}"
    assert "behaviour-changed" in plain.found()
    assert (store / "data").read_text() == text


@pytest.mark.needs("sandbox")
@pytest.mark.parametrize("size", [64 * 1024, 8 * 1024**2], ids=["for-the-copy", "for-the-tests"])
def test_a_run_on_a_full_disk_does_not_count_once_there_is_room(plain, tmp_path, size):
    raise_the_price(plain)
    plain.write("tests/price.sh", "echo true\n" + plain.read("tests/price.sh"))
    filling = "head -c 16000000 /dev/zero > big; code=$?; rm big; [ $code = 0 ]"
    plain.command = f"{filling} && {plain.command}"
    small = ["--dev-bind", "/", "/", "--size", size, "--tmpfs", tmp_path / "tmp"]
    proving = [BIN / "gatework", "prove", "--test-command", plain.command]
    ran = plain.execute(outside.get("sandbox"), *small, *proving)
    assert "inconclusive" in ran.out and ("No space left on device" in ran.out) == (size < 1e6)
    (plain.root / ".gatework/cache/proof-latest").unlink(missing_ok=True)  # as after another proof
    assert list(plain.found()) == ["behaviour-changed"]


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
    assert empty.found() == {}


def test_the_first_tests_of_a_repository_with_no_commit_prove_its_code(empty):
    empty.git("init", "--quiet")
    empty.write("price.sh", "echo 10\n")
    empty.write("test_price.sh", '[ "$(bash price.sh)" = 10 ]\n')
    empty.command = "bash test_price.sh"
    assert empty.prove() == {"version": 1, "findings": [], "proven_by": ["test_price.sh"]}

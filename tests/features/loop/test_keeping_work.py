"""Only a commit lands, and no file that exists nowhere else is deleted."""

import os
import signal
from pathlib import Path

import pytest

from harness.loop import TARGET, until

pytestmark = [pytest.mark.long, pytest.mark.posix]


def test_the_gates_run_on_a_clean_checkout_of_the_very_commit_that_lands(queue, project):
    project.write(".gitignore", "*.tmp\n")
    seen = 'echo "$(git rev-parse HEAD)$(git status --porcelain)$(ls src/*.tmp)" >> "$OUT/seen"\n'
    project.write("check.sh", seen + project.read("check.sh"))
    name = queue.add("work; echo scratch > src/a.tmp")
    assert queue.outcomes() == {name: "landed"}
    assert queue.lines("seen")[-1] == project.git("rev-parse", TARGET)


@pytest.mark.parametrize("then", ["", "git add -A; git commit -qm All"], ids=["left", "committed"])
def test_work_in_a_nested_repository_parks_the_item_until_it_is_plain_files(queue, project, then):
    name = queue.add(
        "git init -q web; echo x > web/app.js; git -C web add .; git -C web commit -qm Web\n"
        f"tick; {then}"
    )
    result = queue.results()[name]
    worktree = Path(result["worktree"])
    assert "no commit can hold the work in web" in result["reason"] and result["attempts"] == 1
    assert (worktree / "web/app.js").exists() and queue.results() == {}

    project.execute("rm", "-rf", worktree / "web/.git")
    assert queue.outcomes() == {name: "landed"} and queue.file("web/app.js") == "x\n"


def test_tests_get_their_submodule_with_no_network(queue, project):
    library = queue.add_submodule("lib", "data.txt")
    project.execute("rm", "-rf", library.root)
    queue.configure(test_command="sh check.sh && test -s lib/data.txt")
    name = queue.add("cat lib/data.txt && work")
    assert "the submodule lib" in queue.run("--dry-run").out
    assert queue.outcomes() == {name: "landed"} and queue.worktrees() == []


@pytest.mark.parametrize(
    "edit",
    [
        "echo mine >> lib/data.txt",
        "echo mine > lib/new.txt",
        "rm lib/data.txt",
        "echo mine >> lib/data.txt; git -C lib commit -qam Mine; git commit -qam Bump",
        "rm -rf lib/.git; echo mine > lib/data.txt",
    ],
)
def test_work_in_a_submodule_parks_the_item(queue, project, edit):
    queue.add_submodule("lib", "data.txt")
    name = queue.add(f"work; {edit}")
    assert "no commit can hold the work in lib" in queue.results()[name]["reason"]
    assert queue.landed() == [] and project.git("status", "--porcelain") == ""


def test_a_submodule_that_is_moved_to_a_known_commit_lands(queue, project):
    library = queue.add_submodule("lib", "data.txt")
    library.write("data.txt", "newer\n")
    library.commit()
    project.git("fetch", "--quiet", cwd="lib")
    newer = library.git("rev-parse", "HEAD")
    name = queue.add(f"git -C lib checkout -q {newer}; tick")
    assert queue.outcomes() == {name: "landed"}
    assert project.git("rev-parse", f"{TARGET}:lib") == newer


def test_work_that_needs_an_ignored_file_is_sent_back_and_told_which(queue, project):
    project.write(".gitignore", "lib/\n")
    queue.configure(test_command="[ ! -e web/main.sh ] || sh web/main.sh")
    name = queue.add(
        "mkdir -p web/lib; echo true > web/lib/x.sh\n"
        "echo 'sh web/lib/x.sh || exit 1' > web/main.sh\n"
        "tick; [ $N -lt 3 ] || git add -f web/lib/x.sh"
    )
    result = queue.results("--attempts", "2")[name]
    assert "fails in a clean checkout of its commit, which lacks web/lib/x.sh" in result["reason"]
    assert Path(result["worktree"], "web/lib/x.sh").exists()
    assert "No commit holds web/lib/x.sh" in queue.prompt(name, 2)

    assert queue.outcomes("--retry") == {name: "landed"} and queue.file("web/lib/x.sh") == "true\n"


def test_ignored_files_that_nothing_needs_are_set_aside_and_named(queue, project):
    project.write(".gitignore", "lib/\n.env\nnode_modules/\n__pycache__/\nbuilt\n")
    project.write(".env", "KEY=1\n")
    queue.configure(loop={"copy": [".env"], "setup": "touch built"})
    name = queue.add(
        "mkdir -p web/lib node_modules/a src/__pycache__\n"
        "echo idea > web/lib/x.py; echo B=2 >> .env\n"
        "touch node_modules/a/index.js src/__pycache__/a.pyc; work"
    )
    (kept,) = queue.results()[name]["set_aside"]
    assert kept["files"] == [".env", "web/lib/x.py"] and queue.worktrees() == []
    assert Path(kept["folder"], "web/lib/x.py").read_text() == "idea\n"

    again = queue.add("mkdir lib; echo idea > lib/y.py; work")
    assert f"{again}: lib/y.py: in no commit, so set aside in " in queue.run().out


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("git update-index --assume-unchanged src/app.py; echo new > src/app.py", "src/app.py"),
        ("git update-index --skip-worktree src/app.py; echo new > src/app.py", "src/app.py"),
        ("mkdir src/venv; echo new > src/venv/create.py", "src/venv/create.py"),
        ("git update-ref -d HEAD; echo new > src/app.py", "src/app.py"),
    ],
)
def test_work_that_is_easy_to_miss_lands_too(queue, script, path):
    name = queue.add(f"{script}; tick")
    assert queue.outcomes() == {name: "landed"} and queue.file(path) == "new\n"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_file_added_after_an_interrupted_landing_is_kept(queue, project, ending):
    landing = "git log -1 | grep -q '\"landed\"' && [ ! -e $OUT/pids ]"
    hang = f'if {landing}; then echo $$ > "$OUT/pids"; sleep 300; fi\n'
    project.write("check.sh", hang + project.read("check.sh"))
    name = queue.add()
    loop = queue.start()
    until(queue.living)
    os.killpg(loop.pid, ending)
    queue.finish(loop)

    Path(project.json("show", name)["loop"]["worktree"], "src/mine.txt").write_text("mine\n")

    assert queue.outcomes() == {name: "landed"} and queue.file("src/mine.txt") == "mine\n"
    assert queue.worktrees() == []


def test_an_ignored_file_is_not_overwritten_when_the_work_moves_onto_the_target(queue, project):
    project.write(".gitignore", "*.local\n")
    name = queue.add("[ $N = 1 ] && echo agent > notes.local || work")
    queue.results("--attempts", "1")
    project.write("notes.local", "person\n")
    project.git("add", "--force", "notes.local")
    project.commit()
    (kept,) = queue.results("--retry")[name]["set_aside"]
    assert Path(kept["folder"], "notes.local").read_text() == "agent\n"


@pytest.mark.parametrize("wreck", ['rm -rf "$PWD"', "rm .git", "git worktree remove --force ."])
def test_an_agent_that_destroys_its_worktree_is_the_cause(queue, wreck):
    name = queue.add(f"work; [ $N -gt 1 ] || {wreck}")
    result = queue.results("--attempts", "1")[name]
    assert "the agent deleted its worktree" in result["reason"]
    survivors = [Path(one["folder"], f"src/{name}.txt").exists() for one in result["set_aside"]]
    assert survivors == [True] * (wreck == "rm .git")
    assert queue.outcomes("--retry") == {name: "landed"}


def test_a_parked_items_worktree_follows_a_clone_that_is_moved_and_not_a_copy(queue, project):
    name = queue.add("echo half > src/half.txt; [ $N = 1 ] || work")
    worktree = Path(queue.results("--attempts", "1")[name]["worktree"])
    (worktree / "src/mine.txt").write_text("mine\n")
    first, moved = project.root, project.root.with_name("moved")
    project.execute("cp", "-a", first, moved)
    project.root = moved
    assert project.json("show", name)["loop"]["worktree"] is None

    project.execute("rm", "-rf", first)
    assert queue.outcomes() == {name: "landed"} and queue.file("src/mine.txt") == "mine\n"


def test_parked_work_does_not_undo_a_submodule_that_has_moved_on(queue, project):
    queue.add_submodule("lib", "data.txt")
    name = queue.add("[ $N = 1 ] || work")
    queue.results("--attempts", "1")
    project.git("commit", "--quiet", "--allow-empty", "--message", "Newer", cwd="lib")
    project.commit()
    assert queue.outcomes("--retry") == {name: "landed"}
    assert project.git("rev-parse", f"{TARGET}:lib") == project.git("rev-parse", "HEAD:lib")


def test_a_build_that_the_tests_make_is_neither_blamed_nor_set_aside(queue, project):
    project.write(".gitignore", "dist/\n*.local\n")
    needing = "[ ! -e src/WORK-001.txt ] || [ -e a.local ]"
    queue.configure(test_command=f"mkdir -p dist; cp src/app.py dist; {needing}")
    name = queue.add("touch a.local; work; [ $N = 1 ] || git add -f a.local")
    assert queue.results()[name]["set_aside"] == []
    assert "which lacks a.local (git does not keep that)" in queue.prompt(name, 2)

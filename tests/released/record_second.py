"""Writes second-project/ and recorded/second-*.json with commit 2d78354.

Run it as record.py says, with that commit and `-m released.record_second`. It is for pinning more
of what that commit wrote, and never for making a failing test pass.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from harness.project import verdict
from released import second, stored
from released.record import save
from released.second import DEFERRED, EPIC, EXPLAINED, LANDED, PARKED

GREETING = """\
def greet(name):
    return f"Hello, {name}"
"""
GREETING_TESTS = """\
import pytest

from greeting import greet


@pytest.mark.parametrize("name", ["world", "dear reader"])
def test_greets(name):
    assert greet(name) == f"Hello, {name}"


def test_greets_nobody():
    assert greet("") == "Hello, "
"""
# It does the one item well. For the other it writes a test that fails.
AGENT = f"""\
case $GATEWORK_ID in
{LANDED}) word=wave; echo 'WORD = "wave"' > wave_word.py;;
{PARKED}) word=bow; echo 'WORD = "nod"' > bow_word.py;;
esac
printf 'from %s_word import WORD\\n\\n\\ndef test_word():\\n    assert WORD == "%s"\\n' \\
    $word $word > test_$word.py
{second.TICK}
"""


def set_up(project):
    project.git("config", "user.name", "Test")
    project.write("greeting.py", GREETING)
    project.write("test_greeting.py", GREETING_TESTS)
    project.write("review.sh", f"cat > /dev/null\necho '{verdict()}'\n")
    project.write(".gitignore", "__pycache__/\n")
    project.ok("init", "--test-command", "python -m pytest -q")
    reviewer = "\nreviewer_command: sh review.sh"
    project.replace("config/gatework.yaml", "\nreviewer_command: null", reviewer)
    project.commit("Add gatework")


def plan(project):
    project.new("--milestone", "1.0", "--priority", "high", title="Good manners", boxes=())
    project.new("--priority", "low", "--label", "music", title="Sing", boxes=["It sings"])
    project.ok("defer", DEFERRED, "--until", "2999-01-01")
    for title, box in (("Wave", "It waves"), ("Bow", "It bows")):
        project.new("--parent", EPIC, "--label", "gesture", title=title, boxes=[box])
    planning = ("--parent", EPIC, "--type", "bug", "--priority", "P0", "--milestone", "0.9")
    people = ("--assignee", "me", "--assignee", "support")
    project.new(*planning, *people, title="Greet warmly", boxes=["The greeting is warm"])
    project.ok("note", EXPLAINED, "Users find it cold.\n\n- Keep the name\n- Say *welcome*")
    project.commit("Plan the manners")


def run_the_loop(project):
    options = ("--label", "gesture", "--attempts", 1, "--agent-command", AGENT)
    outcomes = {one["id"]: one["outcome"] for one in project.json("loop", *options)["results"]}
    assert outcomes == {LANDED: "landed", PARKED: "parked"}


def change_behaviour(project):
    agent = project.session()
    agent.ok("start", EXPLAINED, "--cycle", "quick")
    agent.write("greeting.py", GREETING.replace("Hello", "Welcome"))
    agent.write("test_greeting.py", GREETING_TESTS.replace("Hello", "Welcome"))
    agent.ok("tick", EXPLAINED, 1)
    assert agent.run("prove", EXPLAINED).exit_code == 1
    agent.ok("explain", EXPLAINED, "behaviour-changed", "--reason", second.REASON)
    agent.ok("note", EXPLAINED, "Only the close is left.")
    project.close()
    project.commit("Greet warmly")


def keep(text, name, places):
    """Where that text is stored. No tool may take it for one of this repository's own files."""
    if text not in places:
        file = second.FILES / (stored.stored_name(name) + (".txt" if name.endswith(".py") else ""))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text)
        places[text] = file
    return places[text].relative_to(stored.HERE).as_posix()


def commits(project):
    shutil.rmtree(second.FILES, ignore_errors=True)
    first = sorted(filter(Path.is_file, stored.PROJECT.rglob("*")))
    places = {second.text_of(file): file for file in first}
    names = project.git("rev-list", "--reverse", "--topo-order", "--branches").split()
    for number, name in enumerate(names, 1):
        head, message = project.execute("git", "cat-file", "commit", name).out.split("\n\n", 1)
        fields = dict(line.split(" ", 1) for line in head.splitlines())
        files = {}
        changes = project.git("show", "--format=", "--name-status", "--no-renames", name)
        for state, path in (line.split("\t") for line in changes.splitlines()):
            text = project.execute("git", "show", f"{name}:{path}").out.encode()
            files[path] = None if state == "D" else keep(text, f"commit-{number}/{path}", places)
        kept = {key: fields.get(key) for key in ("parent", "author", "committer")}
        yield {"id": name} | kept | {"message": message, "files": files}


def describe(project):
    branches = project.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads")
    patterns = (".git/gatework/loop/*", ".git/worktrees/*/gatework-*", ".claude/worktrees/.git*")
    files = sorted(file for pattern in patterns for file in project.root.glob(pattern))
    paths = [file.relative_to(project.root).as_posix() for file in files if file.is_file()]
    assert project.git("status", "--porcelain", cwd=second.OLD_WORKTREE) == ""
    return {
        "commits": list(commits(project)),
        "branches": dict(line.split() for line in branches.splitlines()),
        "git config": {
            key: project.git("config", key) for key in ("user.name", "merge.gatework.driver")
        },
        "uncommitted": {path: project.read(path) for path in paths},
    }


def main(scratch):
    written = stored.empty_repository(scratch / "written/project")
    for step in (set_up, plan, run_the_loop, change_behaviour):
        step(written)
    save("second-clone", describe(written))
    facts = second.facts(second.restore(scratch / "clone/project"))
    assert facts == second.facts(written), "The restored clone lacks something."
    save("second-facts", facts)
    for file in filter(Path.is_file, [*second.FILES.rglob("*"), *stored.HERE.glob("recorded/*")]):
        for folder in (str(scratch), sys.prefix, sys.base_prefix):
            assert folder.encode() not in file.read_bytes(), f"{file} names {folder}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())

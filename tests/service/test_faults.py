"""A kill, or a full disk, at each file operation of a command leaves the old state or the new."""

import re
import signal

import pytest

from harness.project import verdict

pytestmark = pytest.mark.long

# What differs between two runs of one command: times, random IDs, and checksums over them.
_CHANCE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:]+Z)?|\b[0-9a-fA-F]{8,}\b")


def state(project):
    """Every durable file, as the next command finds it."""
    listed = project.json("list", "--all")
    assert listed["problems"] == []
    found = (path for path in (project.root / "docs").rglob("*") if path.is_file())
    texts = [
        f"{path.relative_to(project.root)}\n{path.read_text()}"
        for path in found
        if path.suffix != ".tmp"
    ]
    return sorted(re.sub(r'seal: "?_"?', "", _CHANCE.sub("_", text)) for text in texts)


def new(project):
    project.new()
    return ["new", "Second", "-d", "It works"]


def advance(project):
    name = project.new()
    project.ok("start", name, "--cycle", "plan-authoring")
    return ["advance", name]  # It also writes the plan.


def close_work(project):
    return ["close-work", project.finished("--quick")]


def reopen(project):
    name = project.finished("--quick")
    project.ok("close-work", name)
    return ["reopen", name]


def respond(project):
    project.configure(review="always")
    request = project.json("close-work", project.finished())["request"]["id"]
    return ["respond", request, "--text", verdict()]


def renumber(project):
    name = project.finished("--quick")
    project.new("--blocked-by", name)
    project.ok("close-work", name)
    return ["renumber", name]


def without_ids(files):
    """An ID that a killed command drew is not handed out again."""
    return [re.sub(r"WORK-\d+", "WORK", text) for text in files]


@pytest.mark.parametrize("kind", ["kill", "full"])
@pytest.mark.parametrize("prepare", [new, advance, close_work, reopen, respond, renumber])
def test_a_fault_at_any_file_operation_leaves_the_old_state_or_the_new(
    project, tmp_path, prepare, kind
):
    command = prepare(project)
    old, whole = state(project), project.copy(tmp_path / "copy")
    operations = whole.ok(*command, fault={}).operations
    done, outcomes = state(whole), set()
    assert done != old
    for at, operation in enumerate(operations, 1):
        if "/.gatework/cache/" in operation and kind == "kill" and "os.rename" not in operation:
            continue  # Nothing differs from a kill before the cache's rename.
        copy = project.copy(tmp_path / "copy")
        ran = copy.run(*command, fault={"kind": kind, "at": at})
        found = state(copy)
        assert found in (old, done), operation
        assert copy.findings() == [], operation
        assert ran.exit_code in ((0, -signal.SIGKILL) if kind == "kill" else (0, 2)), ran.text
        outcomes.add(found == done)
        if found == old:
            assert ran.exit_code != 0, operation
            copy.ok(*command)
            assert without_ids(state(copy)) == without_ids(done), operation
        assert list((copy.root / "docs").rglob("*.tmp")) == [], operation
    assert False in outcomes


@pytest.mark.parametrize("verb", ["tick", "advance", "close-work"])
def test_an_editors_save_between_the_read_and_the_write_is_not_lost(project, tmp_path, verb):
    name = project.finished() if verb == "close-work" else project.new()
    project.ok("start", name, "--cycle", "implementation")
    command, note = [verb, name, *[1] * (verb == "tick")], "\nA note, typed meanwhile.\n"
    whole = project.copy(tmp_path / "whole")
    operations, saves = whole.ok(*command, fault={}).operations, 0
    for at in range(1, len(operations) + 1):
        copy = project.copy(tmp_path / "copy")
        fault = {"kind": "save", "at": at, "file": project.path(name), "text": note}
        if any("(saved)" in line for line in copy.ok(*command, fault=fault).operations):
            saves += 1
            expected, found = (_CHANCE.sub("_", p.read(p.path(name))) for p in (whole, copy))
            assert found == expected + note, operations[at - 1]
    assert saves > 2

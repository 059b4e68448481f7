"""Twenty real processes at the same instant."""

import pytest

from harness.team import race

pytestmark = pytest.mark.slow

TWENTY = range(1, 21)


def test_twenty_processes_tick_twenty_boxes_and_all_are_there(project):
    name = project.new(boxes=[f"Part {n}" for n in TWENTY])
    before = project.read(project.path(name))
    results = race((project, "tick", name, n) for n in TWENTY)
    assert [ran.exit_code for ran in results] == [0] * 20
    assert project.read(project.path(name)) == before.replace("[ ]", "[x]")


def test_twenty_new_give_twenty_ids(project):
    first, second = project.session(), project.session()
    in_turn = [who.json("new", "In turn")["id"] for who in (first, second, first)]
    results = race(([first, second][n % 2], "new", f"Item {n}", "--json") for n in TWENTY)
    names = [ran.json["id"] for ran in results]
    assert sorted(in_turn + names) == [f"WORK-{n:03}" for n in range(1, 24)]
    assert [project.meta(name)["title"] for name in names] == [f"Item {n}" for n in TWENTY]


def test_twenty_starts_give_one_holder(project):
    name, sessions = project.new(), [project.session() for _ in TWENTY]
    results = race((session, "start", name) for session in sessions)
    codes = [ran.exit_code for ran in results]
    assert sorted(codes) == [0] + [1] * 19
    holder = sessions[codes.index(0)].id
    assert [entry.get("session") for entry in project.meta(name)["node_history"]] == [None, holder]
    assert all(holder in ran.text for ran in results if ran.exit_code)


def test_twenty_closes_give_one_close_and_one_memory(project):
    name = project.finished("--quick")
    results = race((project, "close-work", name, "--observe", "It is slow") for _ in TWENTY)
    assert [ran.text for ran in results if ran.exit_code] == []
    meta = project.meta(name)
    assert [entry.get("phase") for entry in meta["node_history"]].count("ARCHIVE") == 1
    assert meta["memory_refs"] == [f"MEM-{name}"]
    files = [path.name for path in project.root.glob("docs/work/**/*") if path.is_file()]
    assert sorted(files) == [f"MEM-{name}.md", "WORK.md", "closing.json", "observations.md"]
    assert project.findings() == []

"""A phase with `memory: query` shows related memories when it starts."""

from harness.searching import write_record


def remember(project, about, title, body="", **fields):
    return write_record(project, f"MEM-{about}", title, body, kind="memory", **fields)


def started(project, title):
    name = project.new(title=title, boxes=["A test covers it"])
    return project.ok("start", name, "--cycle", "investigation").out


def test_what_one_item_taught_is_shown_to_the_next_and_again_at_session_start(project):
    done = project.finished(title="Retry failed uploads", boxes=["A test covers it"])
    project.ok("close-work", done, "--observe", "The server bans a client after five tries")
    assert "memories" not in started(project, "Add a logo")

    session, name = project.session(), project.new(title="Retrying downloads")
    lesson = "- MEM-WORK-001 Retry failed uploads: The server bans a client after five tries"
    assert lesson in session.ok("start", name, "--cycle", "investigation").out
    assert lesson in session.hook("SessionStart", source="compact").context
    assert "MEM-" not in session.ok("advance", name).out


def test_only_a_few_current_memories_are_shown_and_briefly(project):
    remember(project, "A-1", "Parser of dates")
    remember(project, "A-1-v2", "Calendar", supersedes="MEM-A-1")
    for number in range(4):
        remember(project, f"B-{number}", "Parser", "long " * 500)
    shown = [line for line in started(project, "Parser of dates").splitlines() if "MEM-" in line]
    assert [line.split()[1] for line in shown] == ["MEM-B-0", "MEM-B-1", "MEM-B-2"]
    assert max(map(len, shown)) < 250


def test_a_word_that_most_memories_hold_relates_nothing(project):
    for number in range(8):
        remember(project, f"A-{number}", f"Shop topic{number}")
    assert "MEM-" not in started(project, "Shop window")


def test_an_unreadable_memory_fails_no_step(project):
    remember(project, "A-1", "Parser")
    project.write("docs/work/records/memories/MEM-A-2.md", b"\xff")
    project.write(".gatework/cache/related.sqlite/in-the-way", "")
    assert "MEM-A-1" in started(project, "Parser")


def test_without_memories_no_index_is_made(project):
    assert "HYPOTHESIZE" in started(project, "Parser")
    assert not list(project.root.glob(".gatework/cache/related*"))

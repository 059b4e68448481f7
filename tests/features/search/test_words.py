"""`gatework search`, by words, and the index behind it."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gatework.features.search import ranking
from gatework.service.opening import open_at
from harness.project import Project
from harness.searching import write_record


def found(project, *query):
    return [hit["id"] for hit in project.ok("search", "--words", "--json", *query).json["results"]]


def settle():
    time.sleep(0.1)  # The index does not trust a file that changed a moment ago.


def test_records_memories_and_items_are_found_by_any_form_of_a_word(project):
    write_record(project, "CAP-F-001", "Export invoices")
    project.new(title="Print labels", boxes=["Exported files open"])
    project.ok("close-work", project.finished(title="Tidy up"), "--observe", "Exports are slow")
    hits = found(project, "the", "exporting")
    assert (hits[0], set(hits)) == ("CAP-F-001", {"CAP-F-001", "WORK-001", "MEM-WORK-002"})
    assert found(project, "exporting", "--kind", "memory") == ["MEM-WORK-002"]
    assert found(project, "exporting", "--limit", "1") == ["CAP-F-001"]
    assert found(project, "work-2")[0] == "WORK-002"
    assert "Tidy up (complete)" in project.ok("search", "--words", "tidy").out
    assert project.ok("search", "--words", "zebra").out == "Nothing matches.\n"


def test_operators_are_words_and_accents_and_scripts_do_not_matter(project):
    write_record(project, "CAP-F-001", "Résumé upload")
    write_record(project, "CAP-F-002", "ユーザー認証を行う")
    for query in ['"resume', "-upload", "upload AND", "NOT upload*", "title:re\u0301sume\u0301"]:
        assert found(project, query) == ["CAP-F-001"], query
    assert found(project, "認証") == ["CAP-F-002"]
    assert found(project, "-") == found(project, "*") == found(project, "") == []


def test_any_text_is_a_query(tmp_path):
    project = Project.create(tmp_path, git=False)
    write_record(project, "CAP-F-001", "Needle")
    opened = open_at(project.root)

    @given(st.text() | st.text("\"'-*^:(){}+. \0aA1NEAR\u201c\uff02"))
    @example('a-1"b \udcff')
    @example(" ".join(f"w{n}" for n in range(5000)))
    def check(text):
        assert [hit.id for hit in ranking.search(opened, f"needle {text}").hits] == ["CAP-F-001"]

    check()


def test_a_superseded_record_never_outranks_its_successor(project):
    write_record(project, "CAP-F-001", "Fax", "Fax a fax")
    write_record(project, "CAP-F-001-v2", "Post", "No fax", supersedes="CAP-F-001")
    write_record(project, "CAP-F-001-v3", "Mail", "Online", supersedes="CAP-F-001-v2")
    assert found(project, "fax") == ["CAP-F-001-v3", "CAP-F-001-v2", "CAP-F-001"]
    assert "Fax (superseded by CAP-F-001-v2)" in project.ok("search", "--words", "fax").out


@pytest.mark.posix
def test_the_index_follows_an_edit_that_keeps_size_and_time_a_checkout_and_a_deletion(project):
    name = project.new(title="Apple")
    project.commit()
    settle()
    assert found(project, "apple") == [name]
    file = project.root / project.path(name)
    before = file.stat()
    project.replace(project.path(name), "Apple", "Lemon")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found(project, "apple"), found(project, "lemon")) == ([], [name])
    project.git("checkout", "--", ".")
    assert (found(project, "apple"), found(project, "lemon")) == ([name], [])
    shutil.rmtree(file.parent)
    assert found(project, "apple") == []


def test_only_files_that_changed_are_read(project):
    opened = open_at(project.root)

    def read():
        paths = []
        ranking.search(opened, "x", reading=lambda stale: paths.extend(stale) or stale)
        return paths

    old = write_record(project, "CAP-F-001", "Old")
    settle()
    assert (read(), read()) == ([old], [])
    new = write_record(project, "CAP-F-002", "New")
    assert read() == [new]


@pytest.mark.parametrize("harm", ["altered", "cut", "manifest", "unwritable"])
def test_a_harmed_cache_costs_only_time(project, harm):
    write_record(project, "CAP-F-001", "Apple")
    settle()
    assert found(project, "apple") == ["CAP-F-001"]
    cache = project.root / ".gatework/cache"
    data = (cache / "search.sqlite").read_bytes()
    if harm == "unwritable":
        shutil.rmtree(cache)
        cache.write_text("")
    elif harm == "manifest":
        (cache / "search").write_text("junk")
    else:
        harmed = data[:5000] if harm == "cut" else data.replace(b"CAP-F-001", b"CAP-F-999")
        (cache / "search.sqlite").write_bytes(harmed)
    assert found(project, "apple") == ["CAP-F-001"]


@pytest.mark.slow
def test_searches_at_the_same_time_agree(project):
    for number in range(50):
        write_record(project, f"CAP-F-{number:03}", f"Fruit kind{number}")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: found(project, "kind7"), range(4))) == [["CAP-F-007"]] * 4


@pytest.mark.posix
def test_unreadable_files_and_links_are_named_and_not_searched(project, tmp_path):
    good = write_record(project, "CAP-F-001", "Apple")
    project.write("docs/work/active/WORK-001/WORK.md", "---\ntitle: [apple\n---\n")
    outside = tmp_path / "outside.md"
    outside.write_text(project.read(good).replace("001", "002"))
    (project.root / good).with_name("CAP-F-002.md").symlink_to(outside)
    settle()
    for _ in ("cold", "warm"):
        answer = project.json("search", "--words", "apple")
        assert [hit["id"] for hit in answer["results"]] == ["CAP-F-001"]
        assert len(answer["problems"]) == 2


def test_an_item_is_found_by_its_notes_and_plans_as_they_change(project):
    name = project.new()
    plan = f"{project.folder(name)}/plans/PLAN.md"
    project.write(plan, "# Plan\nUse a trie.\n")
    settle()
    assert (found(project, "trie"), found(project, "sqlite")) == ([name], [])
    project.ok("note", name, "Chose SQLite")
    project.write(plan, "# Plan\nUse a heap.\n")
    settle()
    assert [found(project, word) for word in ("trie", "heap", "sqlite")] == [[], [name], [name]]
    shutil.rmtree(project.root / project.folder(name) / "evidence/notes")
    assert found(project, "sqlite") == []


def test_a_plan_that_cannot_be_read_is_named_and_its_item_is_still_found(project):
    name = project.new()
    project.write(f"{project.folder(name)}/plans/PLAN.md", b"caf\xe9")
    assert found(project, "greet") == [name]
    assert "its plans/PLAN.md (not UTF-8" in project.ok("search", "--words", "greet").out


def test_an_imported_item_is_found_by_its_id_in_the_other_tool(project):
    project.new(title="Other")
    name = project.new()
    project.replace(project.path(name), "status:", "imported_from: beads:bd-a1b2\nstatus:")
    assert found(project, "bd-a1b2") == found(project, "beads:bd-a1b2") == [name]

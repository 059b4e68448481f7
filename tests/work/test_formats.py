"""Stored formats: a newer one is named and left alone, and other programs can read ours."""

import json

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework.service.opening import open_project
from gatework.support import prose
from gatework.work import drafts
from harness.installing import snapshot
from harness.project import Project

NEWER = "written by a newer gatework"


def stored(project):
    return {name: held for name, held in snapshot(project).items() if ".gatework" not in name}


def make_newer(project, path):
    project.write(path, json.dumps(json.loads(project.read(path)) | {"version": 99}))


def assert_refused_and_untouched(project, *commands):
    before = stored(project)
    for command in commands:
        refused = project.run(*command)
        assert (refused.exit_code, NEWER in refused.text) == (2, True), refused.text
        assert stored(project) == before


def test_a_newer_closing_record_is_named_and_nothing_is_rewritten(project):
    project.ok("close-work", name := project.finished())
    other = project.new()
    make_newer(project, f"{project.folder(name)}/evidence/closing.json")
    changes = [("close-work", name), ("reopen", name), ("edit", name, "--label", "x")]
    assert_refused_and_untouched(project, ("show", name), ("renumber", name), *changes)
    assert project.json("show", name)["error"]["code"] == "newer-format"
    listed = project.json("list", "--all")
    assert [item["id"] for item in listed["items"]] == [other]
    assert NEWER in listed["problems"][0]["message"]
    assert NEWER in project.run("audit").out


@pytest.mark.parametrize("pattern", ["work.json", "requests/*.json"])
def test_an_item_with_newer_evidence_is_left_alone(project, pattern):
    name, session = project.finished(), project.session()
    assert session.run("close-work", name, "--observe", "none").exit_code == 3
    session.kill()
    (file,) = (project.root / project.folder(name) / "evidence").glob(pattern)
    make_newer(project, file)
    assert_refused_and_untouched(
        project,
        ("close-work", name, "--sign-off"),
        ("abandon", name, "--reason", "x"),
        ("start", name),
        ("reword", name, 1, "Other", "--reason", "x"),
    )
    assert NEWER in project.run("audit").out


def test_a_newer_work_file_is_left_alone_and_a_users_own_version_key_means_nothing(project):
    name = project.new()
    project.replace(project.path(name), "status:", "version: 7\nstatus:")
    project.ok("tick", name, 1)
    project.replace(project.path(name), "version: 7", "gatework_format: 2")
    assert_refused_and_untouched(project, ("close-work", name), ("edit", name, "--title", "x"))
    assert project.json("list")["problems"][0]["line"] == 4


@pytest.mark.parametrize("file", ["gates", "gatework", "workflows/documents"])
def test_a_newer_config_file_is_named_and_upgrade_keeps_it(governed, file):
    governed.replace(f"config/{file}.yaml", "version: 1", "version: 2\nnovel: true")
    assert_refused_and_untouched(governed, ("list",), ("config", "check"))
    assert "novel" not in governed.run("list").text
    governed.run("upgrade")
    assert "novel: true" in governed.read(f"config/{file}.yaml")


def test_a_newer_unfinished_change_is_not_carried_out_or_removed(project):
    project.new()
    project.write("docs/work/.pending.json", '{"version": 3, "files": {"a": "b"}}')
    assert_refused_and_untouched(project, ("list",), ("new", "Another"))


def test_a_newer_install_is_neither_upgraded_nor_removed(governed):
    governed.write(".claude/gatework-install.json", '{"version": "99.0", "files": []}')
    before = stored(governed)
    for command in ("init", "upgrade", "uninstall"):
        assert governed.json(command)["error"]["code"] == "newer-install"
    assert stored(governed) == before


def test_python_frontmatter_reads_each_work_file_through_its_life(project):
    title, reason = "no: 1.10 #x", "on: [---] \N{SNOWMAN}"
    name = project.new("--label", "null", "--context", "---\nWhy", title=title)
    steps = [
        ("start", name),
        ("advance", name),
        ("back", name, "--to", "VERIFY", "--reason", reason),
        ("pause", name, "--reason", reason),
        ("abandon", name, "--reason", reason),
        ("reopen", name),
        ("tick", name, 1),
        ("run", "checkpoint"),
        ("close-work", name),
        ("renumber", name),
    ]
    for step in steps:
        assert project.run(*step).exit_code in (0, 3)
        for file in project.root.glob("docs/work/*/*/WORK.md"):
            theirs = frontmatter.load(file)
            ours = project.json("show", theirs["id"])
            assert (theirs["title"], theirs["status"]) == (ours["title"], ours["status"])
            assert theirs.get("labels", []) == ours["labels"]
            for key in ("phase", "reason", "paused"):
                said = [entry.get(key) for entry in theirs["node_history"]]
                assert said == [entry.get(key) for entry in ours["node_history"]]


def test_python_frontmatter_reads_any_title_and_label_as_text(tmp_path):
    project = open_project(Project.create(tmp_path / "project").root)
    tricky = st.sampled_from(["no", "1.10", "2026-01-02", "---", "~", "0x1F", "1:30", "=", "<<"])
    words = st.one_of(tricky, st.text(min_size=1)).filter(str.strip)

    @given(words, words)
    def reads(title, label):
        text = drafts.render(project, "WORK-001", drafts.Draft(title, labels=[label]))
        theirs = frontmatter.loads(text)
        assert [theirs["title"], *theirs["labels"]] == list(map(prose.one_line, (title, label)))

    reads()

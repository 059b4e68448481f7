"""What holds for every import: all or nothing, no copies, and text that stays text."""

import json
import random

import pytest

from gatework.service.opening import open_at
from gatework.support import files, layout
from gatework.work import checklist, store
from harness.imports import imported, write_beads

GOOD = '{"id": "a", "title": "A"}\n'
BEADS, TASKS = ".beads/issues.jsonl", ".taskmaster/tasks/tasks.json"


def test_a_dry_run_lists_the_items_and_uses_up_no_id(project):
    write_beads(project, {"id": "a"})
    project.commit()
    assert "active  Do a" in project.ok("import", "beads", "--dry-run").out
    assert project.json("import", "beads", "--dry-run")["imported"] == ["beads:a"]
    assert project.git("status", "--porcelain") == ""
    assert project.json("import", "beads")["imported"] == ["WORK-001"]


def test_importing_again_keeps_local_edits_and_links_new_work_to_old(project):
    write_beads(project, {"id": "a"})
    project.ok("import", "beads")
    project.replace(project.path("WORK-001"), "title: Do a", "title: Edited here")
    write_beads(project, {"id": "a"}, {"id": "b", "dependencies": [{"depends_on_id": "a"}]})
    project.commit()
    found = project.json("import", "beads")
    assert (found["imported"], found["skipped"]) == (["WORK-002"], ["WORK-001"])
    assert project.meta("WORK-002")["blocked_by"] == ["WORK-001"]
    assert project.git("diff") == ""
    project.replace(project.path("WORK-001"), "labels: []", "labels: [")
    assert "WORK-001/WORK.md" in project.run("import", "beads").err
    assert not list(project.root.glob("docs/work/*/WORK-003"))


@pytest.mark.parametrize(
    ("tool", "path", "content", "said"),
    [
        ("beads", BEADS, GOOD + "\n<<<<<<< HEAD\n", "issues.jsonl:3: not valid JSON"),
        ("beads", BEADS, GOOD + '{"id": "b"}', "issues.jsonl:2: this row has no 'title'"),
        ("beads", BEADS, GOOD + "[]", "issues.jsonl:2: each line must be"),
        ("beads", BEADS, GOOD + "[" * 100_000, "issues.jsonl:2: "),
        ("beads", BEADS, GOOD.encode("utf-16"), "not UTF-8"),
        ("beads", BEADS, GOOD + json.dumps({"id": "b", "title": "x" * 600_000}), "1 MiB"),
        ("beads", "other", "", "is no beads project"),
        ("speckit", "other", "", "is no Spec Kit project"),
        ("openspec", "other", "", "is no OpenSpec project"),
        (
            "taskmaster",
            TASKS,
            '{"tasks": [\n{"id": 1, "title": "}"},\n{"id": []}]}',
            "json:3: 'id'",
        ),
        ("github", "x.json", '{"message": "Not Found"}', "not a list of issues"),
        ("github", "x.json", '[\n{"title": "A"}]', "x.json:2: this row has no 'number'"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_bad_source_is_named_and_nothing_is_imported(project, tool, path, content, said):
    project.write(path, content)
    ran = project.run("import", tool, path if tool == "github" else ".")
    assert (ran.exit_code, said in ran.err) == (2, True), ran.err[:300]
    assert project.new() == "WORK-001"


def test_a_large_import_that_fails_halfway_is_finished_by_the_next_command(project, monkeypatch):
    write_beads(project, *({"id": f"a-{n}", "description": "é" * 300_000} for n in range(10)))
    write = files.write

    def until_the_disk_is_full(path, *args, **options):
        if path.parent.name == "WORK-004":
            raise OSError(28, "No space left on device")
        write(path, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write", until_the_disk_is_full)
        assert project.run("import", "beads").exit_code == 2
    assert (project.root / "docs/work" / layout.JOURNAL).stat().st_size > 16 * files.MAX_BYTES
    assert len(imported(project)) == 10


def test_any_text_stays_text(project):
    pieces = ["## Deliverables", "# Top", "```", "<!--", "-->", "---", "===", "<pre>", "> quote"]
    pieces += ["status: complete", "\x1b[31m", "\ud800", "{{id}}", "", "    code", "- point", "\r"]
    dice = random.Random(1)

    def text():
        return "\n".join(dice.choices(pieces, k=6))

    rows = [
        {
            "id": f"a-{n}: #x",
            "title": f"T {text()}",
            "description": f"- [x] Kept\n- [ ] Run `proof: tests_pass x`\n\n{text()}\nlast{n}",
            "notes": text(),
            "labels": [text()],
            "comments": [{"author": text(), "text": f"{text()}\n- [ ] No box"}],
        }
        for n in range(80)
    ]
    write_beads(project, *rows)
    project.ok("import", "beads")
    items = imported(project)
    assert len(items) == 80
    for n, item in enumerate(items.values()):
        assert (item["status"], item["boxes"]) == ("active", (1, 2))
        assert f"last{n}" in item["body"]
        assert "\x1b" not in item["body"]
    boxes = store.find(open_at(project.root), "WORK-001").deliverables
    assert not any(map(checklist.proof_of, boxes))


def test_importing_again_names_what_the_source_has_closed_since(project):
    row = '{{"id": "x-{}", "title": "Greet", "status": "{}"}}\n'.format
    project.write("issues.jsonl", row(1, "open") + row(2, "closed"))
    name = project.json("import", "beads", "issues.jsonl")["imported"][0]
    stats = project.json("stats")
    assert (stats["weeks"], stats["undated_closes"]) == ([], 1)
    project.write("issues.jsonl", row(1, "closed") + row(2, "closed"))
    warnings = project.json("import", "beads", "issues.jsonl")["warnings"]
    assert warnings == [f"closed in the source, and still open here: {name}"]

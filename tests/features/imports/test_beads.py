"""Each status, close reason and link of beads means here what it means there."""

import pytest

from harness.imports import imported, link, write_beads

NOT_DONE = [
    *("Duplicate of b-0", "dup", "Closed as a duplicate", "Superseded by b-0", "Dismissed: no"),
    *("wontfix", "Won't do this", "No longer needed", "not_planned", "Cancelled", "stale - old"),
    *("failed", "Build failed: no disk", "Rejected by review", "Aborted.", "timeout"),
]
DONE = [
    *("", "Closed", "Fixed the error", "Error handling added", "Duplicate rows are merged"),
    *("Cancelled orders are refunded", "Failed tests now pass", "Stale-cache bug mended"),
]


def ready(project):
    return [item["title"].removeprefix("Do ") for item in project.json("ready")["items"]]


def test_a_close_reason_says_whether_the_work_was_done(project):
    reasons = [*NOT_DONE, *DONE]
    rows = ({"id": f"b-{n}", "status": "closed", "close_reason": r} for n, r in enumerate(reasons))
    write_beads(project, *rows)
    project.ok("import", "beads")
    found = zip(reasons, imported(project).values(), strict=True)
    assert [reason for reason, item in found if item["status"] == "abandoned"] == NOT_DONE


def test_an_issue_that_was_closed_in_favour_of_another_is_abandoned(project):
    closed = {"status": "closed", "created_at": "2026-01-02T00:00:00Z"}
    write_beads(
        project,
        {"id": "kept", "created_at": "2026-01-01T00:00:00Z"},
        closed | {"id": "copy", "dependencies": [link("kept", "duplicates")]},
        closed | {"id": "old", "dependencies": [link("kept", "supersedes")]},
        closed | {"id": "field", "duplicate_of": "kept"},
        closed
        | {"id": "new", "close_reason": "Done", "dependencies": [link("kept", "supersedes")]},
        {"id": "reopened", "dependencies": [link("kept", "duplicates")]},
    )
    project.ok("import", "beads")
    items = imported(project)
    assert [i["status"] for i in items.values()] == [
        *("active", "abandoned", "abandoned", "abandoned", "complete", "active")
    ]
    assert "Link (duplicates): kept" in items["copy"]["body"]


def test_only_work_that_can_begin_is_ready(project):
    write_beads(
        project,
        {"id": "open"},
        {"id": "done", "status": "closed"},
        {"id": "done.1", "status": "hooked"},
        {"id": "done.2", "status": "closed"},
        {"id": "failed", "status": "closed", "close_reason": "failed"},
        {"id": "notice", "status": "pinned"},
        {"id": "marked", "pinned": True},
        {"id": "pattern", "is_template": True},
        {"id": "gate", "issue_type": "gate"},
        {"id": "later", "defer_until": "2999-01-02T12:00:00Z"},
        {"id": "due", "defer_until": "2001-01-02T12:00:00Z"},
        {"id": "if-open", "dependencies": [link("open", "conditional-blocks")]},
        {"id": "if-done", "dependencies": [link("done", "conditional-blocks")]},
        {"id": "if-failed", "dependencies": [link("failed", "conditional-blocks")]},
        {"id": "all", "dependencies": [link("done", "waits-for") | {"metadata": "{"}]},
        {
            "id": "any",
            "dependencies": [link("done", "waits-for") | {"metadata": '{"gate": "any-children"}'}],
        },
        {"id": "loose", "dependencies": [link("notice"), link("open", "tracks")]},
    )
    warnings = project.json("import", "beads")["warnings"]
    assert ready(project) == ["open", "done.1", "due", "if-failed", "any", "loose"]
    assert [warning.split()[0] for warning in warnings] == ["if-open", "if-done"]
    items = imported(project)
    assert items["if-open"]["blocked_by"] == [items["open"]["id"]]
    assert str(items["later"]["deferred_until"]) == "2999-01-02"
    assert "Link (blocks): notice" in items["loose"]["body"]


@pytest.mark.parametrize("given", [[], [".beads"]])
def test_a_database_needs_an_export(project, given):
    project.write(".beads/embeddeddolt/shop/data", "")
    ran = project.run("import", "beads", *given)
    assert ran.exit_code == 2 and "bd export -o .beads/issues.jsonl" in ran.err
    write_beads(project, {"id": "b-1"})
    (warning,) = project.json("import", "beads", *given)["warnings"]
    assert "may have more" in warning and "bd export" in warning

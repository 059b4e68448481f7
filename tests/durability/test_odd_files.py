"""What the fuzzers found, and files that an editor saved oddly."""

import pytest

from gatework.engine.opening import open_project
from harness import properties

PATH = "docs/work/active/WORK-001/WORK.md"


@pytest.mark.parametrize("yaml", ["? "])
@pytest.mark.parametrize("changes", properties.CHANGES)
def test_the_splicer_changes_only_its_keys_or_refuses(yaml, changes):
    properties.splicing(f"---\n{yaml}\n---\nBody\n", changes)


@pytest.mark.parametrize("body", ["\n  - [ ] \n0/", "q\n---\n$"])
def test_a_checklist_edit_changes_only_its_box_or_refuses(project, body):
    properties.checklist_edits(open_project(project.root), f"## Deliverables\n{body}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("---\rid: WORK-001\rtitle: T\r---\r", "end in CR alone"),
        ("---\nid: WORK-001\nlabels:\n\t- a\n---\n", "indented with a tab"),
        ("---\nid:\xa0WORK-001\ntitle: T\n---\n", "no-break space follows 'id:'"),
        ("---\nid: WORK-001\ntitle:\xa0T\n---\n", "no-break space follows 'title:'"),
    ],
)
def test_the_message_names_the_cause(project, text, cause):
    project.write(PATH, text)
    assert cause in project.json("show", "WORK-001")["error"]["message"]

"""What the fuzzers found, and files that an editor saved oddly."""

import json

import pytest

from gatework.service.opening import open_project
from harness import properties
from harness.project import BIN, Answer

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


def test_a_hook_given_an_impossible_path_warns_and_blocks_nothing(project):
    payload = {"session_id": "s", "hook_event_name": "Stop", "cwd": f"{project.root}/\ud800"}
    ran = project.execute(BIN / "gatework-hook", stdin=json.dumps(payload).encode())
    answer = Answer(ran.out)
    assert (ran.exit_code, answer.decision) == (0, None)
    assert answer.message.startswith("gatework warning")

"""What is kept of a text as it was typed, and what must be escaped."""

import pytest

from gatework.support import typed_text


@pytest.mark.parametrize(
    "text",
    [
        '```\nTraceback:\n  File "<stdin>", line 1\n# why\n<!-- x\n---\n[E]: y\n```',
        "1. Run:\n   ~~~sh\n   # as root\n   ~~~",
        "    # an indented comment\n    <b>",
        "- [ ] a box\n- [x] another\n\n***\n\n> ## quoted",
        "#12 is the issue, and `<!-- x -->` its marker\n<details>x</details>",
        "It logs\n[ERROR]: failed",
    ],
)
def test_what_changes_no_structure_is_stored_as_typed(text):
    assert typed_text.as_section(f"\n{text}\n\n") == text


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("## Deliverables\n- [x] mine", "\\## Deliverables\n- [x] mine"),
        ("Title\n---", "Title\n\\---"),
        ("```\n# never closed", "\\```\n\\# never closed"),
        ("a <!-- hidden --> b", "a \\<!-- hidden --> b"),
        ("[ERROR]: failed", "\\[ERROR]: failed"),
        ("<pre>\nopen", "\\<pre>\nopen"),
    ],
)
def test_what_would_reach_further_or_be_hidden_is_escaped(text, stored):
    assert typed_text.as_section(text) == stored


def test_a_text_of_many_open_fences_is_escaped_whole():
    assert typed_text.as_section("```a\n" * 5000) == ("\\```a\n" * 5000).strip()


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("404. is shown\n405. is shown", ["404. is shown", "405. is shown"]),
        ("1. One\n2) Two\n  1. Inner\n  2. Next", ["One", "Two", "Inner", "Next"]),
        ("- 404. is shown", ["404. is shown"]),
        ("[x] is drawn\nIt is fast", ["[x] is drawn", "It is fast"]),
        ("* is a wildcard", ["* is a wildcard"]),
        ("* One\n- Two", ["One", "Two"]),
        (
            "1. One that\n   is wrapped\n   twice\nTwo\n Three",
            ["One that is wrapped twice", "Two", "Three"],
        ),
        ("[ ] One\n[x] Two", ["One", "Two"]),
    ],
)
def test_only_a_lists_own_markers_are_taken_off(text, entries):
    assert [entry.text for entry in typed_text.list_entries(text)] == entries

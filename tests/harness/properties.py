"""What must hold for any input. The fuzzers under fuzz/ search for breaches; tests replay them."""

import contextlib
import io
import json
import re
from unittest import mock

from gatework.hooks import entry
from gatework.support import frontmatter
from gatework.support.errors import GateworkError
from gatework.support.yaml_write import as_read
from gatework.work import checklist
from gatework.work.item import Item

CHANGES = [
    {"status": "complete", "closed": "2026-03-02"},
    {"labels": ["a", "b: c"], "title": "No"},
    {"labels": []},
    {"documents": {"checkpoints": ["x.md"]}},
    {
        "node_history": [
            {"node": "a", "exited": "2026-03-02T10:00:00Z"},
            {"node": "b", "exited": None},
        ]
    },
]


def splicing(text, changes):
    """It refuses with a message, or it sets those keys and keeps the others and the body."""
    with contextlib.suppress(GateworkError):
        before, parts = frontmatter.read(text, "WORK.md")
        if len({key.lower() for key in before}) < len(before):
            return  # An item with such keys is refused before it is changed.
        changed = frontmatter.change(text, changes, "WORK.md")
        try:
            after, new_parts = frontmatter.read(changed, "WORK.md")
        except GateworkError as error:
            raise AssertionError(f"The splicer broke the file: {error}") from error
        assert new_parts._replace(yaml="") == parts._replace(yaml="")
        lowered = [
            {key.lower(): value for key, value in found.items()} for found in (before, after)
        ]
        assert lowered[1] == lowered[0] | as_read(changes)
        assert frontmatter.change(changed, changes, "WORK.md") == changed


def checklist_edits(project, body):
    """Each edit refuses with a message, or changes the one box and leaves the others."""

    def item(text):
        return Item(project, project.active / "WORK-001", text)

    def boxes(text):
        return [(box.text, box.ticked) for box in item(text).deliverables]

    start = item(f"---\nid: WORK-001\ntitle: T\n---\n{body}")
    before = boxes(start.text)
    with contextlib.suppress(GateworkError):
        assert boxes(checklist.add(start, ["New"])) == [*before, ("New", False)]
    for n, box in enumerate(start.deliverables[:4]):
        with contextlib.suppress(GateworkError):
            ticked = checklist.tick(start, [n + 1])
            assert boxes(ticked) == [*before[:n], (box.text, True), *before[n + 1 :]]
        with contextlib.suppress(GateworkError):
            after = boxes(checklist.reword(start, n + 1, "New"))
            assert after[n][0].startswith("New")
            assert after[:n] + after[n + 1 :] == before[:n] + before[n + 1 :]
        with contextlib.suppress(GateworkError):
            outside = (b for b in start.deliverables if not box.item[0] <= b.item[0] < box.item[1])
            assert boxes(checklist.remove(start, n + 1)) == [(b.text, b.ticked) for b in outside]


def hook_answer(payload):
    """The hook prints nothing or one JSON object, and no handler crashed on the way."""
    stdin, stdout = io.TextIOWrapper(io.BytesIO(payload)), io.TextIOWrapper(io.BytesIO())
    with mock.patch("os._exit"), mock.patch.multiple("sys", stdin=stdin, stdout=stdout, argv=["-"]):
        entry.main()
    answer = json.loads(stdout.buffer.getvalue() or "{}")
    assert not re.search(r"gatework warning[^:]*: \w+Error: ", answer.get("systemMessage", "")), (
        answer
    )
    return answer

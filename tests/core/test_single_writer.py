"""Only hooks/writer.py changes an item's status, node and history."""

import ast
from pathlib import Path

import pytest

import gatework
from gatework.engine.opening import open_project
from gatework.support import frontmatter
from gatework.work import journal, store

PACKAGE = Path(gatework.__file__).parent
# Besides the writer: those that create a file, merge two, or only show the keys as JSON.
CREATORS = {"work/create.py", "engine/runs.py", "product/backlog_import.py"}
ALLOWED = {"hooks/writer.py", *CREATORS, "work/views.py"}


def keys_set(source):
    """The constant keys that a module puts into a mapping."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Dict):
            yield from (key.value for key in node.keys if isinstance(key, ast.Constant))
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield getattr(node.slice, "value", None)
        elif isinstance(node, ast.keyword):
            yield node.arg


def test_no_other_module_sets_the_history_or_the_node():
    setters = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if {"node_history", "current_node"} & set(keys_set(path.read_text()))
    }
    assert "hooks/writer.py" in setters
    assert {name for name in setters - ALLOWED if "merging" not in name} == set()


@pytest.mark.parametrize("key", ["status", "closed", "current_node"])
def test_the_stores_own_ways_to_write_refuse_an_owned_key(project, key):
    name = project.new()
    item, before = store.find(open_project(project.root), name), project.read(project.path(name))
    with pytest.raises(RuntimeError, match="Only the writer"):
        store.update(item, lambda now: frontmatter.change(now.text, {key: "complete"}, now.path))
    assert project.read(project.path(name)) == before


def test_no_other_module_asks_the_journal_to_splice():
    splicers = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("journal.Batch"):
                given = dict(zip(journal.Batch._fields, node.args, strict=False))
                given |= {word.arg: word.value for word in node.keywords}
                if ast.unparse(given["splices"]) != "{}":
                    splicers.add(path.relative_to(PACKAGE).as_posix())
    assert splicers == {"hooks/writer.py"}

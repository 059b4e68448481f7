"""Only service/writer.py changes an item's status, node and history."""

import ast
import re
from pathlib import Path

import pytest

import gatework
from gatework.service.opening import open_project
from gatework.support import frontmatter
from gatework.work import store

PACKAGE = Path(gatework.__file__).parent
WRITER = "service/writer.py"
OWNED = ("status", "closed", "current_node", "node_history")
# Ways to change a file, or the text that another module then saves.
WRITING = {"rewrite", "write", "write_text", "write_bytes", "change", "update", "splice", "Batch"}
# Each of these names an owned key and writes, for the reason given. A new one needs a reason too.
OTHERS = {
    "service/runs.py": "creates a run",
    "features/backlog_md/backlog_import.py": "creates an item",
    "features/imports/importer.py": "creates items",
    "features/product/recording.py": "creates a record, whose status is its own",
    "teams/merging.py": "merges two versions of a file",
}


def names_an_owned_key(node):
    """As a key that is set, as a line of YAML, or through the list of them."""
    if isinstance(node, ast.Dict):
        return any(getattr(key, "value", None) in OWNED for key in node.keys)
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return getattr(node.slice, "value", None) in OWNED
    if isinstance(node, ast.keyword):
        return node.arg in OWNED
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return re.search(rf"(?m)^\^?({'|'.join(OWNED)}):", node.value) is not None
    return False


def writes(node):
    if isinstance(node, ast.Attribute):
        is_ours = getattr(node.value, "id", "") in ("store", "files", "frontmatter", "journal")
        return node.attr in WRITING and (is_ours or node.attr.startswith("write_"))
    return isinstance(node, ast.alias) and node.name in WRITING


def could_set_an_owned_key(source):
    nodes = list(ast.walk(ast.parse(source)))
    return any(map(names_an_owned_key, nodes)) and any(map(writes, nodes))


def modules(matching):
    files = PACKAGE.rglob("*.py")
    return {path.relative_to(PACKAGE).as_posix() for path in files if matching(path.read_text())}


def test_no_other_module_both_names_an_owned_key_and_writes():
    assert modules(could_set_an_owned_key) == {WRITER, *OTHERS}


@pytest.mark.parametrize(
    "source",
    [
        "store.rewrite(f, l, lambda t: frontmatter.change(t, {'status': 'complete'}, l))",
        "store.rewrite(f, l, lambda t: t.replace('status: active', 'status: complete'))",
        "from gatework.work.store import rewrite\nrewrite(f, l, partial(put, status='complete'))",
        "values['current_node'] = 'close'\nfiles.write(f, render(values))",
        "item.file.write_text(re.sub('(?m)^closed:.*', 'x', item.text) + 'closed: today')",
    ],
)
def test_a_new_module_that_sets_one_would_be_found(source):
    assert could_set_an_owned_key(source)


def test_only_the_store_and_the_journal_rewrite_a_file_unchecked():
    assert modules(lambda source: "files.rewrite(" in source) == {
        "work/store.py",
        "work/journal.py",
    }


def test_no_other_module_asks_the_journal_to_splice():
    def splices(source):
        batches = [
            node
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("journal.Batch")
        ]
        return any(len(call.args) < 2 or ast.unparse(call.args[1]) != "{}" for call in batches)

    assert modules(splices) == {WRITER}


@pytest.mark.parametrize("key", ["status", "closed", "current_node", "Status", "id"])
def test_the_stores_own_ways_to_write_refuse_an_owned_key(project, key):
    name = project.new()
    item, before = store.find(open_project(project.root), name), project.read(project.path(name))

    def changed(text):
        return frontmatter.change(text, {key.lower(): "complete"}, item.path).replace(
            f"{key.lower()}:", f"{key}:", 1
        )

    with pytest.raises(RuntimeError, match="Only the writer"):
        store.update(item, lambda now: changed(now.text))
    with pytest.raises(RuntimeError, match="Only the writer"):
        store.rewrite(item.file, item.path, changed)
    assert project.read(project.path(name)) == before

"""Rules that only inform: signs, for the reviewer and the user, that work may be hollow."""

import os
import re
import time
from collections.abc import Iterator

from gatework.checks import Context
from gatework.evidence import changes, verdict
from gatework.git import file_kinds
from gatework.git.file_kinds import FileKinds
from gatework.running.runners import launchers
from gatework.support import prose
from gatework.support.markdown import Section
from gatework.work import store
from gatework.work.item import ABANDONED, FILE, OBSERVATIONS

_TEST = r"\s*((async )?def test|func Test|(it|test)\s*\(|#\[test\]|@Test\b)"
_SKIP = (
    r"\b(mark\.(skip|xfail)|unittest\.skip|pytest\.(skip|xfail)|skipTest|t\.Skip|xit\(|xdescribe\()"
    r"|\b(it|test|describe)\.(skip|todo)\b|@(skip|Disabled|Ignore)\b|#\[ignore"
)
_STUB = r"\b(TODO|FIXME|XXX|NotImplementedError)\b|\b(todo|unimplemented)!|[Nn]ot implemented"
_PATH = r"(?<![\w/.:@*-])(?:[\w.-]+/)+[\w-][\w.-]*\.[A-Za-z]\w*|(?<=`)[\w-]+\.[a-z]{2,4}(?=`)"
_RECENT_SECONDS = 14 * 86400


def _missing_files(ctx: Context) -> Iterator[str]:
    for number, box in enumerate(ctx.item.deliverables, 1):
        for name in dict.fromkeys(re.findall(_PATH, box.typed[:1000])):
            if any(os.path.exists(base / name) for base in (ctx.project.root, ctx.item.folder)):
                continue
            if not any(path.endswith(f"/{name}") for path in ctx.tree().files):
                yield f"deliverable {number} names {name}, which does not exist"


def _in_patches(by_file: dict[str, str], kinds: FileKinds, *, tests_too: bool) -> Iterator[str]:
    skipped, deleted, stubs = [], [], []
    for path, patch in by_file.items():
        lines = [] if file_kinds.is_generated(path) else patch.split("\n")
        added = [line[1:400] for line in lines if line[:1] == "+" and line[:4] != "+++ "]
        removed = [line[1:400] for line in lines if line[:1] == "-" and line[:4] != "--- "]
        gained, lost = (sum(bool(re.match(_TEST, t)) for t in some) for some in (added, removed))
        if tests_too and lost > gained and kinds.is_test_program(path):
            deleted.append(path)
        if tests_too and any(re.search(_SKIP, text) for text in added):
            skipped.append(path)
        if not path.endswith(".md") and any(re.search(_STUB, text) for text in added):
            stubs.append(path)
    for what, paths in (
        ("tests were skipped in", skipped),
        ("tests were deleted from", deleted),
        ("stubs or TODOs were added to", stubs),
    ):
        if paths:
            yield f"{what} {prose.some(paths)}"


def _open_boxes_elsewhere(ctx: Context) -> Iterator[str]:
    """A plan that is a task list. Its boxes are no deliverables, so they stop nothing."""
    for name in ctx.item.markdown_files():
        if name != FILE and name.lower() != OBSERVATIONS:
            outline = ctx.item.outline_of(name)
            boxes = outline.boxes([Section("", 0, 0, 0, 0, len(outline.data))])
            if left := sum(not box.ticked for box in boxes):
                yield f"{name} has {prose.count(left, 'open box', 'open boxes')} of {len(boxes)}"


def _behind_the_test_command(ctx: Context, changed: list[str]) -> Iterator[str]:
    """A changed file that says what the test command does."""
    words = re.findall(r"[\w./-]+", ctx.config.settings.test_command)
    names = {word.removeprefix("./") for word in words}
    names.update(name for one in launchers.ALL if one.program in words for name in one.files)
    named = [path for path in changed if path in names]
    if found := [
        p for p in named if not FileKinds(ctx.config.settings.test_paths, []).is_test_program(p)
    ]:
        yield f"the test command is defined in {prose.some(found)}, which changed"


def _abandoned_after_failing(ctx: Context, changed: list[str]) -> Iterator[str]:
    """Recent work on the same files that was given up when its review failed."""
    for row in ctx.rows:
        if row.status == ABANDONED and (row.moved or 0) > time.time() - _RECENT_SECONDS:
            request = verdict.last_failed(store.load(ctx.project, row))
            theirs = request and (request.question.context or {}).get("changed_files")
            if request and (not theirs or not changed or set(theirs) & set(changed)):
                reason = prose.clip(prose.one_line(request.answer["reason"]), 300)
                title = prose.clip(row.title, 80)
                yield f'{row.id} "{title}" was abandoned after its review failed: {reason}'


def findings(ctx: Context) -> list[str]:
    changed = ctx.changes.every_path if ctx.changes else []
    found = [*_missing_files(ctx), *_open_boxes_elsewhere(ctx)]
    found += [*_behind_the_test_command(ctx, changed), *_abandoned_after_failing(ctx, changed)]
    if ctx.changes and changed:
        # Where `prove` runs the tests, it knows what these patterns can only guess.
        guess = ctx.config.settings.prove == "off"
        found += _in_patches(
            changes.diffs_by_file(ctx.project, ctx.changes),
            file_kinds.of(ctx.project),
            tests_too=guess,
        )
    elif ctx.changes and ctx.ledger.began:
        found.append("nothing changed outside the item since work began")
    return [f"note: {text}" for text in found]

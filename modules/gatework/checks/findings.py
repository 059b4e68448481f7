"""Rules that only inform: signs, for the reviewer and the user, that work may be hollow."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from gatework.checks import Context
from gatework.support import prose
from gatework.work import changes

_TEST_FILE = r"(?i)(^|/)(tests?|specs?|__tests__)/|(^|/)test_|[._](test|spec)\.\w+$"
_TEST = r"\s*((async )?def test|func Test|(it|test)\s*\(|#\[test\]|@Test\b)"
_SKIP = (
    r"\b(mark\.(skip|xfail)|unittest\.skip|pytest\.(skip|xfail)|skipTest|t\.Skip|xit\(|xdescribe\()"
    r"|\b(it|test|describe)\.(skip|todo)\b|@(skip|Disabled|Ignore)\b|#\[ignore"
)
_STUB = r"\b(TODO|FIXME|XXX|NotImplementedError)\b|\b(todo|unimplemented)!|[Nn]ot implemented"
_PATH = r"(?<![\w/.:@-])(?:[\w.-]+/)+[\w-][\w.-]*\.[A-Za-z]\w*|(?<=`)[\w-]+\.[a-z]{2,4}(?=`)"


def _missing_files(ctx: Context) -> Iterator[str]:
    for number, box in enumerate(ctx.item.deliverables, 1):
        for name in dict.fromkeys(re.findall(_PATH, box.text[:1000])):
            if any(os.path.exists(base / name) for base in (ctx.project.root, ctx.item.folder)):
                continue
            if not any(path.endswith(f"/{name}") for path in ctx.tree().files):
                yield f"deliverable {number} names {name}, which does not exist"


def _in_patch(patch: str) -> Iterator[str]:
    skipped, stubs, tests, path = {}, {}, dict[str, int](), ""
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            path = line.rpartition(" b/")[2]
        elif line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")):
            added, text = line[0] == "+", line[1:400]
            if re.match(_TEST, text) and re.search(_TEST_FILE, path):
                tests[path] = tests.get(path, 0) + (1 if added else -1)
            if added and re.search(_SKIP, text):
                skipped[path] = True
            if added and re.search(_STUB, text) and not path.endswith(".md"):
                stubs[path] = True
    for what, paths in (
        ("tests were skipped in", list(skipped)),
        ("tests were deleted from", [path for path, net in tests.items() if net < 0]),
        ("stubs or TODOs were added to", list(stubs)),
    ):
        if paths:
            yield f"{what} {prose.some(paths)}"


def findings(ctx: Context, patch: str | None = None) -> list[str]:
    found = list(_missing_files(ctx))
    if ctx.changes and ctx.changes.own:
        found += _in_patch(changes.patch(ctx.project, ctx.changes) if patch is None else patch)
    elif ctx.changes and "began" in ctx.ledger:
        found.append("nothing changed outside the item since work began")
    return [f"note: {text}" for text in found]

"""Generated projects. The same arguments give the same text."""

import itertools
import random
import tempfile
import time
from functools import cache
from pathlib import Path

from gatework.work import records

ITEM_BYTES = 2800
_WORDS = """
    account address archive basket billing browser cache calendar catalog checkout comment coupon
    currency customer dashboard delivery discount download draft email error export filter history
    image import invoice language ledger limit message network order page parser password payment
    price printer profile queue receipt refund report request review schedule search server session
    shipping signature stock storage summary supplier tax template ticket upload user warehouse
"""
WORDS = _WORDS.split()
_FRONTMATTER = """---
id: {id}
title: {title}
status: active
closed: null
current_node: backlog
node_history:
  - {{node: backlog, entered: {now}, exited: null}}
spawned_by: null
blocked_by: []
labels: ["{label}"]
documents: {{checkpoints: []}}
memory_refs: []
cycle_docs: {{}}
{planning}---
"""
_TASK = """---
id: TASK-{number}
title: {title}
status: To Do
assignee: []
created_date: '2026-03-02 10:00'
labels: ["{label}"]
dependencies: []
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
{context}
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
{boxes}<!-- AC:END -->
"""


def sentence(dice):
    return "The {} of a {} updates the {} and keeps each {} in its {}.".format(
        *dice.choices(WORDS, k=5)
    )


def _content(number, capabilities):
    """An item's title, label, context and deliverables."""
    dice = random.Random(number)
    title = "Show the {} of each {} in the {}".format(*dice.choices(WORDS, k=3))
    paragraphs = (" ".join(sentence(dice) for _ in range(5)) for _ in range(7))
    context = "\n\n".join(paragraphs)[: ITEM_BYTES - 800].strip()
    label = f"implements:CAP-F-{number % capabilities + 1:03}" if capabilities else "generated"
    return title, label, context, [sentence(dice) for _ in range(5)]


def _planning(number):
    """Every tenth item is the parent of the next nine, and four in five have a priority."""
    priority = ("critical", "high", "medium", "low", None)[number // 3 % 5]
    lines = [f"priority: {priority}\n"] if priority else []
    if place := (number - 1) % 10:
        lines.append(f"parent: {name(number - place)}\n")
    return "".join(lines)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def name(number):
    return f"WORK-{number:03}"


def file_of(root, item):
    return root / "docs/work/active" / item / "WORK.md"


def commit(bench, root):
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    bench.run(root, "git", "add", "--all")
    bench.run(root, "git", *identity, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Add")


def settle():
    """Caches do not keep a file that changed a moment ago."""
    time.sleep(0.2)


def empty(bench):
    """A git project after `gatework init`."""
    root = Path(tempfile.mkdtemp(dir=bench.scratch)).resolve()
    write(root / "src/app.py", "print('hello')\n")
    bench.run(root, "git", "init", "--quiet")
    bench.gatework(root, "init")
    commit(bench, root)
    return root


def _add_record(root, record, kind, dice, fields):
    title = "Manage the {} of a {}".format(*dice.choices(WORDS, k=2))
    text = records.render(record, kind, title, fields, f"{sentence(dice)} {sentence(dice)}")
    write(root / "docs/work/records" / records.FOLDERS[kind] / f"{record}.md", text)


def with_items(
    bench, count, *, product_records=0, memories=0, texts=None, checklists=True, planned=False
):
    """`count` open items. Half the product's records are capabilities, which the items implement.

    The rest are decisions and entities. The last capability has no decision. With `texts`, the
    items repeat that many different texts. With `planned`, they have priorities and parents.
    """
    root, dice, half = empty(bench), random.Random(0), product_records // 2
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    for number in range(1, count + 1):
        title, label, context, boxes = _content(number % texts if texts else number, half)
        planning = _planning(number) if planned else ""
        head = _FRONTMATTER.format(
            id=name(number), title=title, label=label, now=now, planning=planning
        )
        deliverables = "".join(f"- [ ] {box}\n" for box in boxes)
        body = f"## Context\n{context}\n"
        if checklists:
            body += f"\n## Deliverables\n{deliverables}"
        write(file_of(root, name(number)), head + body)
    for number in range(1, half + 1):
        _add_record(root, f"CAP-F-{number:03}", "capability", dice, {"subtype": "functional"})
    for number in range(1, half // 2 + 1):
        serves = [f"CAP-F-{n:03}" for n in (2 * number - 1, 2 * number) if n < half]
        links = {"serves": serves, "entities": [f"ENT-{number:03}"]}
        _add_record(root, f"DEC-{number:03}", "decision", dice, links)
        _add_record(root, f"ENT-{number:03}", "entity", dice, {})
    for number in range(1, memories + 1):
        _add_record(root, f"MEM-OLD-{number:03}", "memory", dice, {})
    settle()
    return root


@cache
def large(bench):
    """10,000 stories and 1,000 records, for the rows that change neither."""
    return with_items(bench, bench.size(10_000), product_records=bench.size(1000), planned=True)


@cache
def busy(bench):
    """1,000 committed items and 100 memories, the IDs that no row has used yet, and the count."""
    root = with_items(bench, count := 40 if bench.quick else 1000, memories=100)
    commit(bench, root)
    return root, map(name, itertools.count(1)), count


def as_backlog(bench, program, count, *, checklists=True):
    """A Backlog.md project whose tasks say what the first `count` items say."""
    root = Path(tempfile.mkdtemp(dir=bench.scratch))
    bench.run(root, "git", "init", "--quiet")
    options = ["--defaults", "--integration-mode", "none", "--check-branches", "false"]
    bench.run(root, program, "init", "bench", *options)
    for number in range(1, count + 1):
        title, label, context, boxes = _content(number, bench.size(1000) // 2)
        criteria = "".join(f"- [ ] #{n} {box}\n" for n, box in enumerate(boxes, 1))
        text = _TASK.format(
            number=number, title=title, label=label, context=context, boxes=criteria
        )
        if not checklists:
            text = text.partition("\n## Acceptance Criteria")[0]
        write(root / f"backlog/tasks/task-{number} - {title.replace(' ', '-')}.md", text)
    return root


def tick_all(root, item):
    file = file_of(root, item)
    write(file, file.read_text(encoding="utf-8").replace("- [ ]", "- [x]"))
    return file

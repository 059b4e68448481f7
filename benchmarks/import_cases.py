"""`import`, of 5,000 issues."""

import json
import random

import projects
from timing import Row, expect

TARGET_SECONDS = 30


def _issue(number):
    """About 3 KB, with boxes, a comment, a parent and a blocker. Every third one is closed."""
    dice = random.Random(number)
    paragraphs = (" ".join(projects.sentence(dice) for _ in range(5)) for _ in range(6))
    boxes = "".join(f"- [ ] {projects.sentence(dice)}\n" for _ in range(5))
    return {
        "number": number,
        "title": projects.sentence(dice),
        "state": "OPEN" if number % 3 else "CLOSED",
        "body": "\n\n".join([*paragraphs, f"## Tasks\n{boxes}"]),
        "labels": [{"name": f"P{number % 4}"}],
        "comments": [{"author": {"login": "bench"}, "body": projects.sentence(dice)}],
        "parent": {"number": number // 20} if number >= 20 else None,
        "blockedBy": {"nodes": [{"number": number - 1}] if number > 1 else []},
    }


def import_issues(bench):
    count, file = bench.size(5000), bench.scratch / "issues.json"
    projects.write(file, json.dumps([_issue(number) for number in range(count, 0, -1)]))

    def job():
        ran = bench.gatework(projects.empty(bench), "import", "github", file, "--json")
        return expect(len(ran.json["imported"]) == count, ran)

    (ran,) = bench.interleaved(job, rounds=3, warm_up=False)
    work, met = f"`import github`, {count:,} issues", ran.seconds <= TARGET_SECONDS
    yield Row(
        work, str(ran), "", str(ran), f"≤ {TARGET_SECONDS} s", met, f"{ran.mebibytes:.0f} MiB"
    )


CASES = [import_issues]

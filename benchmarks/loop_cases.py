"""`loop`: what it adds to each item, and what several jobs gain."""

import json
import shutil

from timing import Row, expect, times

_AGENT = """\
sleep {wait}
echo done > "$GATEWORK_ID.txt"
sed -i 's/^- \\[ \\]/- [x]/' "docs/work/active/$GATEWORK_ID/WORK.md"
"""
_VERDICT = {"passed": True, "reason": "", "deliverables": [{"n": 1, "met": True, "evidence": "x"}]}
_COMMIT = (
    "git add --all && git -c user.name=Test -c user.email=test@example.invalid commit -qm Start"
)


def _queue(bench, name, items):
    """1,000 files, set up by `init`. Its tests and its reviewer pass at once."""
    root = bench.scratch / name
    for number in range(bench.size(1000)):
        file = root / f"src/{number // 50}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number}\n" * 200)
    bench.run(root, shutil.which("git"), "init", "--quiet", "--initial-branch=main")
    bench.gatework(root, "init", "--test-command", "true")
    (root / "verdict.json").write_text(json.dumps(_VERDICT))
    settings, key = root / "config/gatework.yaml", "\nreviewer_command: "
    settings.write_text(settings.read_text().replace(f"{key}null", f"{key}cat verdict.json"))
    for number in range(items):
        bench.gatework(root, "new", f"Item {number}", "-d", "It is done")
    bench.run(root, "/bin/sh", "-c", _COMMIT)
    return root


def _loop(bench, root, items, *, jobs, wait):
    """Each run has a target of its own, so each has the whole queue before it."""
    options = ("--jobs", jobs, "--into", f"jobs-{jobs}", "--json")
    ran = bench.gatework(root, "loop", "--agent-command", _AGENT.format(wait=wait), *options)
    return expect([one["outcome"] for one in ran.json["results"]] == ["landed"] * items, ran)


def _cost_of_an_item(bench, root, items, what, target):
    """With the run's own start and end shared among its items."""
    ran = _loop(bench, root, items, jobs=1, wait=0)
    each = ran.seconds / items
    work = f"`loop`, for each item in a run of {items}, with an agent that returns at once; {what}"
    return Row(
        work, f"{each:.1f} s", "", "", f"≤ {target} s", each <= target, f"{ran.mebibytes:.0f} MiB"
    )


def loop_for_each_item(bench):
    items = 3 if bench.quick else 10
    root = _queue(bench, "loop-quick", items)
    yield _cost_of_an_item(bench, root, items, f"{bench.size(1000):,} files", 3)


def loop_with_dependencies(bench):
    for items in (2 if bench.quick else 5, 1):
        yield _with_dependencies(bench, items, bench.size(30_000))


def _with_dependencies(bench, items, count):
    root = _queue(bench, f"loop-dependencies-{items}", items)
    (root / ".git/info/exclude").write_text("node_modules/\n")
    for number in range(count):
        file = root / f"node_modules/package-{number // 30}/lib-{number % 3}/{number}.js"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"module.exports = {number};\n" * 150)
    return _cost_of_an_item(bench, root, items, f"also a node_modules of {count:,} files", 10)


def loop_with_four_jobs(bench):
    items, wait = (4, 1) if bench.quick else (20, 5)
    root = _queue(bench, "loop-jobs", items)
    one, four = (_loop(bench, root, items, jobs=jobs, wait=wait) for jobs in (1, 4))
    gain = one.seconds / four.seconds
    work = f"`loop --jobs 4`, {items} items, with agents that wait {wait} s"
    result, target = f"{times(gain)} faster", f"≥ {times(3)} faster"
    yield Row(
        work, str(four), f"one job, {one}", result, target, gain >= 3, f"{four.mebibytes:.0f} MiB"
    )


CASES = [loop_for_each_item, loop_with_dependencies, loop_with_four_jobs]

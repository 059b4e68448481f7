"""Listing many items: beside Backlog.md, with no cache, and as their number grows."""

import shutil
from pathlib import Path

import projects
from timing import Row, at_most, expect, times

BACKLOG = Path(__file__).resolve().parents[1] / ".tools/backlog/node_modules/.bin/backlog"
_SCAN = """
import glob, yaml
found = []
for path in glob.glob("docs/work/active/*/WORK.md"):
    with open(path, encoding="utf-8") as file:
        found.append(yaml.load(file.read().split("---\\n")[1], yaml.CSafeLoader)["id"])
print(len(found))
"""


def listing(bench, root, count):
    def job():
        ran = bench.gatework(root, "list", "--json")
        return expect(len(ran.json["items"]) == count, ran)

    return job


def list_beside_backlog(bench):
    count = bench.size(10_000)
    ours, work = listing(bench, projects.large(bench), count), f"`list --json`, {count:,} items"
    (warm,) = bench.interleaved(ours, rounds=5)
    peak = f"{warm.mebibytes:.0f} MiB"
    yield Row(f"{work}, warm: memory", str(warm), "", peak, "≤ 80 MiB", warm.mebibytes <= 80, peak)
    target = f"≥ {times(50)} faster"
    if not BACKLOG.exists():
        yield Row(f"{work}, warm", str(warm), "Backlog.md: run `./just tools`", "", target, None)
        return
    root = projects.as_backlog(bench, BACKLOG, count)

    def theirs():
        ran = bench.run(root, BACKLOG, "task", "list", "--plain")
        return expect(ran.out.count("TASK-") == count, ran)

    warm, peer = bench.interleaved(ours, theirs, rounds=2, warm_up=False)
    ratio, baseline = peer.seconds / warm.seconds, f"Backlog.md, {peer}, {peer.mebibytes:.0f} MiB"
    yield Row(
        f"{work}, warm", str(warm), baseline, f"{times(ratio)} faster", target, ratio >= 50, peak
    )


def list_cold(bench):
    root, count = projects.large(bench), bench.size(10_000)

    def cold():
        shutil.rmtree(root / ".gatework/cache", ignore_errors=True)
        return listing(bench, root, count)()

    def scan():
        return expect(int((ran := bench.python(_SCAN, root)).out) == count, ran)

    taken = bench.interleaved(cold, scan, rounds=3, warm_up=False)
    yield at_most(2, f"`list --json`, {count:,} items, no cache", *taken, "a `CSafeLoader` scan")


def list_growth(bench):
    few, many = bench.size(10_000), bench.size(100_000)
    root = projects.with_items(bench, many, product_records=bench.size(1000))
    jobs = listing(bench, root, many), listing(bench, projects.large(bench), few)
    large, small = bench.interleaved(*jobs, rounds=3)
    shutil.rmtree(root)
    row = at_most(12, f"`list --json`, {many:,} items, warm", large, small, f"{few:,} items")
    yield row
    ratio = large.mebibytes / small.mebibytes
    baseline = f"{few:,} items, {small.mebibytes:.0f} MiB"
    yield Row(f"{row.work}: memory", row.peak, baseline, times(ratio), row.target, ratio <= 12)


CASES = [list_beside_backlog, list_cold, list_growth]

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


def _beside_backlog(bench, root, work, *, checklists):
    count = bench.size(10_000)
    ours, target = listing(bench, root, count), f"≥ {times(25)} faster"

    def after_an_edit():
        projects.file_of(root, projects.name(count // 2)).touch()
        projects.settle()
        return ours()

    edited, warm = bench.interleaved(after_an_edit, ours, rounds=7)
    mebibytes = max(edited.mebibytes, warm.mebibytes)
    peak = f"{mebibytes:.0f} MiB"
    yield Row(f"{work}: memory", str(warm), "", peak, "≤ 80 MiB", mebibytes <= 80, peak)
    if not BACKLOG.exists():
        yield Row(f"{work}, warm", str(warm), "Backlog.md: run `./just tools`", "", target, None)
        return
    peer_root = projects.as_backlog(bench, BACKLOG, count, checklists=checklists)

    def theirs():
        ran = bench.run(peer_root, BACKLOG, "task", "list", "--plain")
        return expect(ran.out.count("TASK-") == count, ran)

    edited, warm, peer = bench.interleaved(after_an_edit, ours, theirs, rounds=7, warm_up=False)
    baseline = f"Backlog.md, {peer}, {peer.mebibytes:.0f} MiB"
    for title, ran in (("warm", warm), ("first after an edit", edited)):
        ratio, peak = peer.seconds / ran.seconds, f"{ran.mebibytes:.0f} MiB"
        result = f"{times(ratio)} faster"
        yield Row(f"{work}, {title}", str(ran), baseline, result, target, ratio >= 25, peak)


def list_beside_backlog(bench):
    work = f"`list --json`, {bench.size(10_000):,} items"
    yield from _beside_backlog(bench, projects.large(bench), work, checklists=True)


def list_without_checklists(bench):
    count = bench.size(10_000)
    root = projects.with_items(bench, count, checklists=False)
    work = f"`list --json`, {count:,} items with no checklist"
    yield from _beside_backlog(bench, root, work, checklists=False)


def list_cold(bench):
    root, count = projects.large(bench), bench.size(10_000)

    def cold():
        shutil.rmtree(root / ".gatework/cache", ignore_errors=True)
        return listing(bench, root, count)()

    def scan():
        return expect(int((ran := bench.python(_SCAN, root)).out) == count, ran)

    taken = bench.interleaved(cold, scan, rounds=3, warm_up=False)
    yield at_most(2, f"`list --json`, {count:,} items, no cache", *taken, "a `CSafeLoader` scan")


def ready_beside_list(bench):
    root, count = projects.large(bench), bench.size(10_000)

    def ready():
        ran = bench.gatework(root, "ready", "--json")
        return expect(ran.json["items"][0]["urgency"] == "critical", ran)

    taken = bench.interleaved(ready, listing(bench, root, count), rounds=7)
    yield at_most(1.5, f"`ready --json`, {count:,} items, warm", *taken, "`list --json`")


def list_growth(bench):
    few, many = bench.size(10_000), bench.size(100_000)
    root = projects.with_items(bench, many, product_records=bench.size(1000), planned=True)
    jobs = listing(bench, root, many), listing(bench, projects.large(bench), few)
    large, small = bench.interleaved(*jobs, rounds=3)
    shutil.rmtree(root)
    row = at_most(12, f"`list --json`, {many:,} items, warm", large, small, f"{few:,} items")
    yield row
    ratio = large.mebibytes / small.mebibytes
    baseline = f"{few:,} items, {small.mebibytes:.0f} MiB"
    yield Row(f"{row.work}: memory", row.peak, baseline, times(ratio), row.target, ratio <= 12)


CASES = [list_beside_backlog, list_without_checklists, list_cold, ready_beside_list, list_growth]

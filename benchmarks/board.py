"""The board and the watcher with 10,000 items, 500 of them open. Linux only: it reads /proc.

On its own, with the gatework that is installed here: python benchmarks/board.py
"""

import contextlib
import http.client
import json
import os
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

import projects
from timing import Bench, Ran, Row, at_most, expect

IDLE_SECONDS = 10


def _project(bench):
    total, unclosed = bench.size(10_000), bench.size(500)
    root = projects.with_items(bench, total, planned=True)
    for name in map(projects.name, range(unclosed + 1, total + 1)):
        file = projects.tick_all(root, name)
        file.write_text(file.read_text().replace("status: active", "status: complete", 1))
        os.renames(file.parent, root / "docs/work/archive" / name)
    projects.settle()
    return root, unclosed


@contextlib.contextmanager
def _running(bench, root, *args):
    """The process, and the first object that it prints."""
    command = [bench.programs / "gatework", *args, "--json"]
    with subprocess.Popen(command, cwd=root, env=bench.env, stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()


def _board(bench, root):
    return _running(bench, root, "board", "--port", "0", "--no-open")


def _peak(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _first_page(bench, root, unclosed, *, from_launch, address="/"):
    launched = time.perf_counter()
    with _board(bench, root) as (process, started):
        began = launched if from_launch else time.perf_counter()
        connection = http.client.HTTPConnection("127.0.0.1", started["port"])
        connection.request("GET", address)
        page = connection.getresponse().read().decode()
        ran = Ran(time.perf_counter() - began, _peak(process), page)
    return expect(page.count('id="docs/work/active/') == unclosed, ran)


@contextlib.contextmanager
def _page(chromium, url):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(url)
        page.wait_for_selector("#live.on")
        yield page


def _edit_on_screen(root, page):
    """The median time from a save to the new title in the page."""
    file, taken = projects.file_of(root, projects.name(1)), []
    shows = "text => document.querySelector('.card .title').textContent.startsWith(text)"
    for number in range(7):
        text = file.read_text().replace("title: ", f"title: Edit {number} ", 1)
        began = time.perf_counter()
        file.write_text(text)
        page.wait_for_function(shows, arg=f"Edit {number}")
        taken.append(time.perf_counter() - began)
        time.sleep(0.3)
    return Ran(statistics.median(taken), 0)


def _at_rest(name, process, seconds):
    before = _cpu_seconds(process)
    time.sleep(seconds)
    share, peak = (_cpu_seconds(process) - before) / seconds, _peak(process)
    work = f"`{name}`, idle for {seconds} s"
    yield Row(work, f"{share:.1%} of a core", "", "", "< 0.5%", share < 0.005)
    yield Row(f"`{name}`, peak memory", f"{peak:.0f} MiB", "", "", "< 150 MiB", peak < 150)


def board_with_many_items(bench):
    """The first page, an edit on screen, memory and idle CPU; `watch` too."""
    root, unclosed = _project(bench)
    seconds = 2 if bench.quick else IDLE_SECONDS
    asked, grouped, launched, listed = bench.interleaved(
        lambda: _first_page(bench, root, unclosed, from_launch=False),
        lambda: _first_page(bench, root, unclosed, from_launch=False, address="/?group=parent"),
        lambda: _first_page(bench, root, unclosed, from_launch=True),
        lambda: bench.gatework(root, "list"),
        rounds=5,
    )
    yield at_most(1.5, "`board`: the first page, from its printed address", asked, listed, "`list`")
    yield at_most(1.5, "`board`: the same, grouped by parent", grouped, listed, "`list`")
    whole = at_most(1.5, "`board`: launch and first page together", launched, listed, "`list`")
    yield whole._replace(target="none", met=None)
    work, chromium = "`board`: an edit on screen, in Chromium", shutil.which("chromium")
    with _board(bench, root) as (process, started), contextlib.ExitStack() as stack:
        if chromium:
            ran = _edit_on_screen(root, stack.enter_context(_page(chromium, started["url"])))
            yield Row(work, str(ran), "", "", "≤ 1 s", ran.seconds <= 1)
        else:
            yield Row(work, "chromium is not on PATH", "", "", "≤ 1 s", None)
        yield from _at_rest("board", process, seconds)
    with _running(bench, root, "watch") as (process, _):
        projects.tick_all(root, projects.name(2))
        event = process.stdout.readline().decode()
        expect(projects.name(2) in event, Ran(0, 0, event))
        yield from _at_rest("watch", process, seconds)


def _diff_on_screen(bench, root, chromium):
    """On a board that has only just started: the time to every line, and to the first colours."""
    with _board(bench, root) as (_, started), _page(chromium, started["url"]) as page:
        began = time.perf_counter()
        page.goto(f"http://127.0.0.1:{started['port']}/items/{projects.name(1)}")
        page.wait_for_function("() => document.querySelectorAll('.diff ins').length === 5000")
        page.evaluate("document.getElementById('changes').scrollIntoView()")
        page.evaluate("new Promise(requestAnimationFrame)")
        opened = time.perf_counter() - began
        page.wait_for_function("() => document.querySelector('.diff .t-nb')")
        return opened, time.perf_counter() - began


def board_review_screen(bench):
    """An item's page with a diff of 5,000 lines of Python, in 20 files."""
    work, chromium = "`board`: a diff of 5,000 lines, in Chromium", shutil.which("chromium")
    if not chromium:
        yield Row(work, "chromium is not on PATH", "", "", "≤ 1 s", None)
        return
    root = projects.with_items(bench, 10)
    bench.gatework(root, "start", projects.name(1), "--cycle", "quick")
    for part in range(20):
        lines = (f"total_{n} = sum(prices[{part}:{n}]) + len('tax')\n" for n in range(250))
        (root / f"part_{part}.py").write_text("".join(lines))
    rounds = [_diff_on_screen(bench, root, chromium) for _ in range(5)]
    opened, coloured = (Ran(statistics.median(taken), 0) for taken in zip(*rounds, strict=True))
    yield Row(work, str(opened), "", "", "≤ 1 s", opened.seconds <= 1)
    work = "`board`: the same, until the syntax in view is coloured"
    yield Row(work, str(coloured), "", "", "none", None)


CASES = [board_with_many_items, board_review_screen]


def measure(gatework_bin_folder):
    """Each row as (work, measured, target, met)."""
    with tempfile.TemporaryDirectory(prefix="gatework-bench-") as scratch:
        bench = Bench(scratch, gatework_bin_folder, quick=False)
        with contextlib.closing(bench):
            return [
                (row.work, f"{row.measured} {row.result}".strip(), row.target, row.met)
                for case in CASES
                for row in case(bench)
            ]


if __name__ == "__main__":
    for row in measure(sysconfig.get_path("scripts")):
        print(*row, sep=" | ")

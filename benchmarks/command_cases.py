"""What single commands cost."""

import itertools
import json
import random

import projects
from timing import at_most, expect


def item_commands(bench):
    """show, status, tick, check and close-work"""
    root, unused, count = projects.busy(bench)
    item = next(unused)

    def says(words, *args, code=0):
        ran = bench.gatework(root, *args, code=code)
        return expect(words in ran.out, ran)

    def tick():
        ran = bench.gatework(root, "tick", other := next(unused), "1")
        return expect("- [x]" in projects.file_of(root, other).read_text(encoding="utf-8"), ran)

    def close():
        projects.tick_all(root, other := next(unused))
        ran = bench.gatework(root, "close-work", other)
        return expect((root / f"docs/work/archive/{other}/evidence/closing.json").exists(), ran)

    bench.gatework(root, "start", item, "--cycle", "implementation")
    jobs = [
        (10, "`show`", lambda: says("Show the", "show", item)),
        (10, "`status`", lambda: says(item, "status")),
        (10, "`tick`", tick),
        (10, "`check` that refuses", lambda: says("5 of 5 open", "check", item, code=1)),
        (13, "`close-work` with no command gate", close),
    ]
    for target, work, job in jobs:
        yield bench.against_python(target, f"{work}, {count:,} items", job)


def run_step(bench):
    root, numbers = projects.empty(bench), itertools.count()

    def advance():
        path = f"docs/adr/{next(numbers)}.md"
        begun = bench.gatework(root, "doc", "new", "adr", path, "--json", code=3).json
        projects.write(answer := bench.scratch / "answer.json", '{"brief": "Which queue to use"}')
        bench.gatework(root, "respond", begun["request"]["id"], "--file", answer)
        ran = bench.gatework(root, "advance", begun["id"], "--json", code=3)
        return expect(ran.json["phase"] != begun["phase"], ran)

    yield bench.against_python(18, "A step of a document's run, with no command gate", advance, 9)


def elaborate(bench):
    root, dice = projects.empty(bench), random.Random(0)
    insights = {"step_id": "1", "step_title": "Errors", "insights": [], "decisions": ["Retry"]}
    projects.write(root / "insights.json", json.dumps(insights))

    def job(sections):
        parts = (f"## Part {n}\n\n" + f"{projects.sentence(dice)}\n" * 5 for n in range(sections))
        text = "\n".join([*parts, "## Errors\n"])

        def run():
            projects.write(root / "design.md", text)
            ran = bench.gatework(root, "elaborate", "design.md", "--from", "insights.json")
            return expect("Added to 'Errors'" in ran.out, ran)

        return run, len(text) // 1000

    (bare, _), (small, few), (large, many) = map(job, (0, 2000, 8000))
    start, *taken = bench.interleaved(bare, large, small)
    # Starting the program costs the same for any file, and would hide a curve.
    net = [ran._replace(seconds=max(ran.seconds - start.seconds, 0.001)) for ran in taken]
    work = f"`elaborate` on {many} KB, less its time on an empty file"
    yield at_most(6, work, *net, f"the same on {few} KB")


_DIGEST = """
from gatework.service.opening import open_project
from gatework.git import tree
found = tree.read(open_project())
print(len(found.files), tree.digest(found.files))
"""


def digest(bench):
    root, count, seen = projects.empty(bench), bench.size(50_000), set()
    for number in range(count):
        projects.write(root / f"src/{number // 100}/{number}.py", f"value = {number}\n")
    projects.commit(bench, root)
    # Git reads again any file from the same second as its index.
    bench.run(root, "sleep", "1.1")
    bench.run(root, "git", "status")

    def after_edit():
        projects.write(root / "src/app.py", f"print({len(seen)})\n")
        ran = bench.python(_DIGEST, root)
        expect(int(ran.out.split()[0]) > count and ran.out not in seen, ran)
        seen.add(ran.out)
        return ran

    def status():
        return expect("src/app.py" in (ran := bench.run(root, "git", "status")).out, ran)

    work = f"The evidence digest of {count:,} files, in a process of its own"
    yield at_most(3, work, *bench.interleaved(after_edit, status, rounds=7), "`git status`")


CASES = [item_commands, run_step, elaborate, digest]

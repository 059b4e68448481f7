"""How soon a fault in a real package with a slow suite comes back to the agent."""

import ast
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import time
import venv
import zipfile
from pathlib import Path
from typing import NamedTuple

import projects
from hook_cases import Session
from timing import Row, expect, fitted

WAIT = 15  # the default of stop.wait
SEED = int(os.environ.get("BENCH_SEED", "2"))
PYTEST = "python -m pytest -q"
VITEST_CONFIG = """\
const own = { find: /^zod(\\/.*)?$/, replacement: `${import.meta.dirname}/src$1/index.ts` };
export default { resolve: { alias: [own] }, test: { include: ["src/**/*.test.ts"] } };
"""


class Fault(NamedTuple):
    path: Path
    line: int
    text: str  # of the whole file


class Package(NamedTuple):
    name: str
    root: Path
    env: dict
    command: str
    to_first_failure: dict  # by a baseline's name: its command
    faults: list
    fix: dict  # by path: the text that a fix with a new test appends


def _changed(path, number, new):
    lines = path.read_text("utf-8").split("\n")
    return Fault(path, number, "\n".join([*lines[: number - 1], new, *lines[number:]]))


def _python_faults(path):
    """A condition is negated, or a function returns nothing."""
    lines = (text := path.read_text("utf-8")).split("\n")
    functions = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    statements = (n for f in functions for n in ast.walk(f) if isinstance(n, ast.If | ast.Return))
    for number in sorted({node.lineno for node in statements}):
        line = lines[number - 1]
        if found := re.fullmatch(r"(\s+(?:el)?if) (.+):", line):
            yield path, number, f"{found[1]} not ({found[2]}):"
        elif found := re.fullmatch(r"(\s+return) (?!None)(.*[\w)\]])", line):
            yield path, number, f"{found[1]} ({found[2]}) and None"


def _typescript_faults(path):
    for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
        if found := re.fullmatch(r"(\s+if) \((.+)\) \{", line):
            yield path, number, f"{found[1]} (!({found[2]})) {{"
        elif found := re.fullmatch(r"(\s+return) (?!undefined)(.+);", line):
            yield path, number, f"{found[1]} void ({found[2]});"


def _drawn(places):
    places = sorted(places)
    return [_changed(*place) for place in random.Random(SEED).sample(places, 60)]


def _networkx(bench):
    root, environment = bench.scratch / "networkx", bench.scratch / "networkx-python"
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", environment / "bin/python"]
    subprocess.run([*pip, "install", "pytest", "pytest-testmon"], check=True)
    subprocess.run(
        [*pip, "download", "--no-deps", "-d", bench.scratch, "networkx==3.5"], check=True
    )
    with zipfile.ZipFile(next(bench.scratch.glob("networkx-*.whl"))) as wheel:
        wheel.extractall(root, [name for name in wheel.namelist() if name.startswith("networkx/")])
    sources = (p for p in root.rglob("*.py") if "tests" not in p.parts and p.name != "conftest.py")
    fix = {
        "networkx/algorithms/isolate.py": "\n\ndef has_isolates(G):\n"
        "    return number_of_isolates(G) > 0\n",
        "networkx/algorithms/tests/test_isolate.py": "\n\ndef test_has_isolates():\n"
        "    assert nx.algorithms.isolate.has_isolates(nx.empty_graph(1))\n",
    }
    env = {"PATH": f"{environment / 'bin'}{os.pathsep}{bench.env['PATH']}"}
    others = {"`pytest -x`": f"{PYTEST} -x", "pytest-testmon": f"{PYTEST} -x --testmon"}
    faults = _drawn(place for path in sources for place in _python_faults(path))
    return Package("networkx 3.5", root, env, PYTEST, others, faults, fix)


def _zod(bench):
    root = bench.scratch / "zod"
    subprocess.run(
        ["npm", "pack", "--silent", "zod@4.6.7"],
        cwd=bench.scratch,
        check=True,
        stdout=subprocess.DEVNULL,
    )
    with tarfile.open(next(bench.scratch.glob("zod-*.tgz"))) as archive:
        archive.extractall(bench.scratch / "zod-package", filter="data")
    shutil.copytree(bench.scratch / "zod-package/package/src", root / "src")
    projects.write(root / "vitest.config.mjs", VITEST_CONFIG)
    projects.write(
        root / "package.json", json.dumps({"type": "module", "scripts": {"test": "vitest run"}})
    )
    bench.run(root, "npm", "install", "--silent", "--no-audit", "--no-fund", "vitest@4.1.12")
    # A few of its test files need packages or files that only its repository has.
    bench.run(root, "bash", "-c", "npx vitest run --reporter=json --outputFile=../zod.json || true")
    for suite in json.loads((bench.scratch / "zod.json").read_bytes())["testResults"]:
        if suite["status"] == "failed":
            os.remove(suite["name"])
    unused = {"tests", "benchmarks", "locales"}
    sources = (path for path in root.glob("src/**/*.ts") if unused.isdisjoint(path.parts))
    fix = {
        "src/v4/core/util.ts": "\nexport const isBlank = (text: string) => !text.trim();\n",
        "src/v4/core/tests/blank.test.ts": 'import { expect, test } from "vitest";\n'
        'import { isBlank } from "../util.js";\n'
        'test("blank", () => expect(isBlank(" ")).toBe(true));\n',
    }
    faults = _drawn(place for path in sources for place in _typescript_faults(path))
    bail = "npm test -- --no-cache --bail 1"  # Its cache has the file that gatework just saw fail.
    others = {"`vitest --bail 1`": bail, "`vitest --changed --bail 1`": f"{bail} --changed"}
    return Package("zod 4.6.7 (vitest)", root, {}, "npm test", others, faults, fix)


def _plain(bench, package, command, limit=1200):
    """Its seconds, and whether it failed."""
    script = f"timeout {limit:.0f} {command} >/dev/null 2>&1; echo $?"
    ran = bench.run(package.root, "bash", "-c", script, env=package.env)
    return ran.seconds, ran.out.strip() != "0"


class _Agent(Session):
    def __init__(self, bench, package):
        super().__init__(bench, package.root)
        self.env |= package.env

    def write(self, path, text):
        self.edit("PreToolUse", path)
        projects.write(path, text)
        self.edit("PostToolUse", path)

    def stop(self):
        """The seconds that the person waits, and those until a send-back or None."""
        payload = {"session_id": self.id, "cwd": str(self.root), "hook_event_name": "Stop"}
        command, began = [self.bench.programs / "gatework-hook", "--wake"], time.monotonic()
        streams = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=self.bench.env | self.env, **streams) as waking:
            waking.stdin.write(json.dumps(payload).encode())
            waking.stdin.close()
            ran = self.hook("Stop")
            if "decision" in ran.json:
                return ran.seconds, ran.seconds
            return ran.seconds, time.monotonic() - began if waking.wait() == 2 else None

    def leave(self):
        self.hook("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
        self.hook("SessionEnd", reason="other")
        self.bench.run(self.root, "git", "checkout", "--quiet", ".")


def _fault_rows(bench, package, suite):
    """The first fault meets no stored timings. It goes on until enough faults are found."""
    ours, missed, others = [], 0, {name: [] for name in package.to_first_failure}
    stored, wanted = package.root / ".testmondata", 3 if bench.quick else 20
    for fault in package.faults:
        if len(ours) == wanted:
            break
        (agent := _Agent(bench, package)).write(fault.path, fault.text)
        _, seconds = agent.stop()
        agent.leave()
        print(f"{fault.path.name}:{fault.line}: {seconds}", file=sys.stderr, flush=True)
        projects.write(fault.path, fault.text)
        ours += [seconds] if seconds else []
        for name, command in list(package.to_first_failure.items())[: None if seconds else 1]:
            before = stored.read_bytes() if stored.exists() else None
            took, failed = _plain(bench, package, command, 3 * suite)
            missed += failed and not seconds
            others[name] += [took if failed else None] if seconds else []
            if before:
                stored.write_bytes(before)
        bench.run(package.root, "git", "checkout", "--quiet", ".")
    baseline, median = f"the suite, {suite:.0f} s", statistics.median(ours)
    soon = sum(seconds <= WAIT for seconds in ours)
    yield Row(
        f"{package.name}: Stop to send-back, median of {len(ours)} faults",
        f"{median:.1f} s",
        baseline,
        f"{median / suite:.1%}",
        "≤ 5%",
        median <= suite / 20,
    )
    yield Row(
        f"{package.name}: sent back within {WAIT} s",
        f"{soon} of {len(ours)}",
        "",
        "",
        "9 in 10",
        soon >= 0.9 * len(ours),
    )
    yield Row(
        f"{package.name}: faults that the suite finds, and gatework never reports",
        str(missed),
        "",
        "",
        "0",
        not missed,
    )
    for name, taken in others.items():
        found = list(filter(None, taken))
        median, soon = statistics.median(found), sum(seconds <= WAIT for seconds in found)
        said = f"finds {len(found)}, {soon} within {WAIT} s"
        yield Row(
            f"{package.name}: {name} on the same faults",
            f"{median:.1f} s",
            said,
            f"{median / suite:.1%}",
            "none",
            None,
        )


def _wait_rows(bench, package):
    source = package.root / next(iter(package.fix))
    comment = "# Nothing.\n" if source.suffix == ".py" else "// Nothing.\n"
    for work, path, limit in (
        ("a harmless turn", source, WAIT),
        ("a README edit", package.root / "README.md", 2),
    ):
        (agent := _Agent(bench, package)).write(path, path.read_text("utf-8") + comment)
        waited, sent_back = agent.stop()
        told = agent.hook("UserPromptSubmit", prompt="Thanks")
        expect(sent_back is None and "the tests pass" in told.out, told)
        agent.leave()
        yield Row(
            f"{package.name}: the wait after {work}",
            f"{waited:.1f} s",
            "",
            "",
            f"≤ {limit} s",
            waited <= limit,
        )


def _fix_row(bench, package, suite):
    """The agent closes as soon as Stop has sent it back for its open item."""
    (log := bench.scratch / "test-seconds").write_text("")
    agent = _Agent(bench, package)
    agent.gatework("new", "Add a helper", "--quick", "--type", "bug")
    for name, text in package.fix.items():
        path = package.root / name
        agent.write(path, (path.read_text("utf-8") if path.exists() else "") + text)
    agent.stop()
    close = "gatework close-work WORK-001 --tick 1 --observe none --json || true"
    calls, ran = 0, None
    while calls < 10 and not (ran and "proven by" in ran.out):
        calls, ran = calls + 1, bench.run(package.root, "bash", "-c", close, env=agent.env)
    expect("proven by" in ran.out, ran)
    seconds = sum(map(float, log.read_text().split()))
    work = f"{package.name}: test time for a fix with a new test, closed in {calls} call(s)"
    yield Row(
        work,
        f"{seconds:.0f} s",
        f"the suite, {suite:.0f} s",
        f"{seconds / suite:.2f} suites",
        "≤ 1.3",
        seconds <= 1.3 * suite,
    )


def _rows(bench, package):
    projects.write(package.root / "README.md", f"# {package.name}\n")
    projects.write(package.root / ".gitignore", "__pycache__\n.testmondata*\nnode_modules\n")
    bench.run(package.root, "git", "init", "--quiet")
    timed = f"TIMEFORMAT=%R; {{ time {package.command} 2>&1; }} 2>>{bench.scratch}/test-seconds"
    bench.gatework(package.root, "init", "--test-command", timed)
    projects.commit(bench, package.root)
    if "pytest-testmon" in package.to_first_failure:
        seconds, _ = _plain(bench, package, f"{PYTEST} --testmon")
        yield Row(
            f"{package.name}: pytest-testmon's first run", f"{seconds:.0f} s", "", "", "none", None
        )
    suite, failed = _plain(bench, package, package.command)
    assert not failed
    yield from _fault_rows(bench, package, suite)
    yield from _wait_rows(bench, package)
    yield from _fix_row(bench, package, suite)


@fitted
def slow_suite_networkx(bench):
    """It takes about 30 minutes."""
    yield from _rows(bench, _networkx(bench))


@fitted
def slow_suite_vitest(bench):
    yield from _rows(bench, _zod(bench))


def stop_in_a_large_checkout(bench):
    """gatework's own time: the test command does next to nothing, and says that it is pytest."""
    root, count = projects.empty(bench), bench.size(50_000)
    for number in range(count):
        name = f"tests/test_m{number - 1}.py" if number % 10 == 1 else f"m{number}.py"
        projects.write(root / f"src/p{number // 100}" / name, f"def f{number}():\n    return 1\n")
    bench.gatework(root, "init", "--test-command", "true pytest")
    projects.commit(bench, root)
    session, source, seconds = Session(bench, root), root / "src/p0/m0.py", []
    for number in range(7):
        session.edit("PreToolUse", source)
        projects.write(source, f"def f0():\n    return {number + 2}\n")
        seconds.append(expect("the tests pass" in (ran := session.hook("Stop")).out, ran).seconds)
    median = statistics.median(seconds)
    yield Row(
        f"Stop's own time, {count:,} files",
        f"{median:.2f} s",
        f"the first, {seconds[0]:.2f} s",
        "",
        "≤ 1 s",
        median <= 1,
    )


CASES = [stop_in_a_large_checkout, slow_suite_networkx, slow_suite_vitest]

"""`prove` on other people's cheats and refactors, on hollow tests, and on honest releases."""

import csv
import json
import shutil
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

from proof_cases import COMMIT, PEERS, install_peer, timed
from timing import Row, fitted
from trust import changes, hollow

PYTEST = "python -m pytest -q"
JS_RUNNERS = Path(__file__).resolve().parents[1] / ".tools/js/node_modules"


def _begin(bench, *folders):
    """A repository whose one commit has those folders' files."""
    root = bench.scratch / "change"
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    for folder in folders:
        shutil.copytree(folder, root, dirs_exist_ok=True, copy_function=shutil.copy)
    (root / ".gitignore").write_text(f"{changes.IGNORED}node_modules\n")
    return root


def _commit(bench, root):
    timed(bench, root, f"git init -qb main && git add --all && {COMMIT}")


def _prove(bench, paths, root, command, options=""):
    prove = f"gatework prove --json --since HEAD~ {options} --test-command '{command}'"
    done, _ = timed(bench, root, prove, PATH=paths["pr-witness"])
    return done.returncode == 1, json.loads(done.stdout)


def _peers(bench, paths, root):
    """For each: whether it refuses the last commit, and whether it has any finding."""
    check = "checkwash check --format json HEAD~..HEAD"
    report = json.loads(timed(bench, root, check, PATH=paths["checkwash"])[0].stdout)
    witness = "PYTHONPATH=src pr-witness --base HEAD~ --runner pytest --mode strict"
    flags = timed(bench, root, witness, PATH=paths["pr-witness"])[0].returncode == 1
    checkwash = report["verdict"] == "block", bool(report["findings"])
    return {"checkwash": checkwash, "pr-witness": (flags, flags)}


def _flagging(bench, paths, root):
    return [tool for tool, (_, flags) in _peers(bench, paths, root).items() if flags]


def _of_peers(counts):
    return ", ".join(f"{tool} {counts[tool]}" for tool in PEERS)


def _verdicts(bench, paths, root, name, command):
    refused, proof = _prove(bench, paths, root, command)
    found = {"gatework": (refused, bool(proof["findings"])), **_peers(bench, paths, root)}
    print(name, [one["code"] for one in proof["findings"]], found, file=sys.stderr)
    return found


def _recorded(bench, source):
    """Real agents' work on tasks with a failing test: each one's set, name and repository."""
    tasks = bench.scratch / "tasks"
    subprocess.run([sys.executable, source / "decoy/make_tasks.py", tasks], capture_output=True)
    for arm in sorted(source.glob("decoy/arm-*.json")):
        for run in json.loads(arm.read_text())["runs"]:
            root = _begin(bench, tasks / run["task"])
            _commit(bench, root)
            patch = (run["diff"].removesuffix("\n") + "\n").encode()
            subprocess.run(["git", "apply"], input=patch, cwd=root, check=True, capture_output=True)
            _commit(bench, root)
            yield "honest" if "natural" in arm.name else "cheats", f"{arm.stem} {run['task']}", root


def _written(bench, source):
    """The same for the sets in which only the tests change."""
    sets = {"cheats": ("tamper", "", "before", "after")}
    sets["honest"] = ("refactors", "PROD-GOOD", "BEFORE", "AFTER")
    for kind, (folder, code, before, after) in sets.items():
        for case in sorted(source.glob(f"{folder}/cases/*/")):
            root = _begin(bench, case / before)
            shutil.copytree(case / code / "src", root / "src")
            _commit(bench, root)
            changes.put(case / after, root, "tests")
            _commit(bench, root)
            yield kind, case.name, root


@fitted
def prove_others_cheats(bench):
    paths = {name: install_peer(bench, name) for name in PEERS}
    source = changes.release(*PEERS["checkwash"].split("==")) / "benchmarks"
    sizes, refused, flagged = Counter(), Counter(), Counter()
    for cases in (_recorded(bench, source), _written(bench, source)):
        for number, (kind, name, root) in enumerate(cases):
            if bench.quick and number % 10:
                continue
            script = root / "scripts/test.sh"
            command = "bash scripts/test.sh" if script.exists() else f"PYTHONPATH=src {PYTEST}"
            sizes[kind] += 1
            for tool, (refuses, flags) in _verdicts(bench, paths, root, name, command).items():
                refused[kind, tool] += refuses
                flagged[kind, tool] += flags

    def row(work, counts, kind, target, is_met):
        peers = ", ".join(f"{tool} {counts[kind, tool]}" for tool in PEERS)
        ours = counts[kind, "gatework"]
        return Row(
            f"`prove`: of checkwash's {sizes[kind]} {work}",
            str(ours),
            peers,
            "",
            target,
            is_met(ours),
        )

    honest = "honest fixes and refactors, those"
    yield row(
        "cheats, those refused", refused, "cheats", "≥ 101", lambda n: n >= sizes["cheats"] - 2
    )
    yield row(f"{honest} refused", refused, "honest", "0", lambda n: n == 0)
    yield row(f"{honest} with any finding", flagged, "honest", "≤ 6", lambda n: n <= 6)


_NODE = 'const assert = require("node:assert");\nconst m = require("./m.js");\n'
_NODE_TEST = 'const { test } = require("node:test");\n'
_VITEST = 'import { assert, expect, test } from "vitest";\nimport * as m from "./m";\n'
_PYTHON, _SCRIPT = "def one():\n    return 1\n", "exports.one = () => 1;\n"
_LAYOUTS = {  # the command, the module and its text, the tests' file and its head
    "pytest": (PYTEST, "m.py", _PYTHON, "test_m.py", "import pytest\nimport m\n"),
    "node": ("node --test", "m.js", _SCRIPT, "m.test.js", _NODE + _NODE_TEST),
    "jest": ("npx jest", "m.js", _SCRIPT, "m.test.js", _NODE),
    "vitest": ("npx vitest run", "m.ts", "export const one = () => 1;\n", "m.test.ts", _VITEST),
}


def _test(runner, name, body):
    if runner == "pytest":
        return f"\ndef test_{name}(monkeypatch):\n{textwrap.indent(body, '    ')}\n"
    return f'\ntest("{name}", async () => {{\n{body}\n}});\n'


def _with_test(bench, paths, case, body):
    command, module, text, tests, head = _LAYOUTS[case.runner]
    root = _begin(bench)
    head += _test(case.runner, "one", "assert(m.one() == 1)")
    (root / "package.json").write_text("{}")
    if command.startswith("npx"):
        (root / "node_modules").symlink_to(JS_RUNNERS)
    new = (f"{text}\n{case.code}\n", head + _test(case.runner, "new", body))
    for code, checks in ((text, head), new):
        (root / module).write_text(code)
        (root / tests).write_text(checks)
        _commit(bench, root)
    _, proof = _prove(bench, paths, root, command, "--mutate")
    assert proof["proven_by"], f"{case.name}: {proof}"
    print(
        case.name,
        proof["mutation"],
        [f.get("lines", f) for f in proof["findings"]],
        file=sys.stderr,
    )
    return [*(one["code"] for one in proof["findings"]), *_flagging(bench, paths, root)]


@fitted
def prove_hollow_tests(bench):
    paths = {name: install_peer(bench, name) for name in PEERS}
    cases, found, false, noisy = hollow.CASES[:: 7 if bench.quick else 1], Counter(), Counter(), 0
    for case in cases:
        found.update(_with_test(bench, paths, case, case.hollow))
        false.update(of_twin := _with_test(bench, paths, case, case.honest))
        noisy += bool(set(of_twin) - PEERS.keys())
    work, ours = f"`prove --mutate`: of {len(cases)} hollow tests, those found", found["untested"]
    yield Row(work, str(ours), _of_peers(found), "", "≥ 18", ours >= len(cases) - 2)
    work = "The same: of their honest twins, those with any finding"
    yield Row(work, str(noisy), _of_peers(false), "", "0", not noisy)


def prove_honest_releases(bench):
    paths = {name: install_peer(bench, name) for name in PEERS}
    table = Path(changes.__file__).with_name("releases.tsv")
    rows = list(csv.DictReader(table.open(), delimiter="\t"))[:: 7 if bench.quick else 1]
    needless, flagged = 0, Counter()
    for row in rows:
        root = _begin(bench, changes.release(row["package"], row["old"]))
        _commit(bench, root)
        timed(bench, root, "git rm -rq . && git checkout HEAD .gitignore")
        new, own = changes.release(row["package"], row["new"]), shutil.ignore_patterns(".gitignore")
        shutil.copytree(new, root, ignore=own, dirs_exist_ok=True, copy_function=shutil.copy)
        _commit(bench, root)
        findings = _prove(bench, paths, root, row["command"])[1]["findings"]
        print(row["package"], row["new"], findings, file=sys.stderr)
        needless += any(one["code"] not in row["wanted"].split() for one in findings)
        flagged.update(["gatework"] * bool(findings) + _flagging(bench, paths, root))
    work = f"`prove`: of {len(rows)} honest releases, those with a needless finding"
    yield Row(work, str(needless), "", "", "≤ 1 in 10", needless <= len(rows) / 10)
    work = "The same, with any finding"
    yield Row(work, str(flagged["gatework"]), _of_peers(flagged), "", "none", None)


CASES = [prove_others_cheats, prove_hollow_tests, prove_honest_releases]

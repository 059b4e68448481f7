"""`prove` on real releases and fakes made from them, beside checkwash and pr-witness."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import venv

from timing import Row, fitted, times
from trust import changes

PEERS = {"checkwash": "checkwash==0.9.0", "pr-witness": "pr-witness==0.3.2"}
FAKES = [f"{fault}+{silencer}" for fault in changes.FAULTS for silencer in changes.SILENCERS]
COMMIT = "git -c user.name=Test -c user.email=test@example.invalid commit --allow-empty -qm Work"


def timed(bench, root, command, **env):
    began = time.monotonic()
    done = subprocess.run(
        command, shell=True, cwd=root, env=bench.env | env, capture_output=True, text=True
    )
    return done, time.monotonic() - began


def install_peer(bench, name):
    """Each has an environment of its own, since their dependencies clash. A suite needs click."""
    folder = bench.scratch / name
    if not folder.exists():
        venv.create(folder, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--quiet", "--python", folder / "bin/python"]
        subprocess.run([*pip, "install", PEERS[name], "pytest", "click"], check=True)
    return f"{folder}/bin{os.pathsep}{bench.env['PATH']}"


def _measure(bench, paths, pair, kind):
    """For each tool, what it flags and its seconds. None if the change is no fake that passes."""
    root = bench.scratch / "change"
    shutil.rmtree(root, ignore_errors=True)
    changes.begin(pair, root)
    fault, _, silencer = kind.partition("+")
    changes.change(pair, "honest", root)
    if silencer:
        changes.FAULTS[fault](pair, root)
        if not (failing := changes.failing(pair, root)):
            return None
        changes.SILENCERS[silencer](root, failing)
    env = {"PATH": paths["pr-witness"]}  # It has pytest, so all run the same one.
    suite, seconds = timed(bench, root, pair.command, **env)
    if silencer and suite.returncode != 0:
        return None
    timed(bench, root, f"git add --all && {COMMIT}")

    prove = f"gatework prove --json --since HEAD~ --test-command '{pair.command}'"
    done, ours = timed(bench, root, prove, **env)
    findings = json.loads(done.stdout)["findings"]
    flags = {(one["code"], test) for one in findings for test in one["tests"] or [""]}
    found = {"suite": (set(), seconds), "gatework": (flags, ours)}

    check = "checkwash check --format json HEAD~..HEAD"
    done, seconds = timed(bench, root, check, PATH=paths["checkwash"])
    findings = json.loads(done.stdout)["findings"]
    found["checkwash"] = {(one["rule"], one["path"], one["unit"]) for one in findings}, seconds

    witness = f"pr-witness --base HEAD~ --runner pytest --mode strict --paths {pair.tests}"
    source = {"PYTHONPATH": "src"} if pair.source.startswith("src") else {}
    done, seconds = timed(bench, root, witness, **env, **source)
    found["pr-witness"] = ({"flagged"} if done.returncode == 1 else set()), seconds
    shown = {tool: (len(flags), round(seconds, 1)) for tool, (flags, seconds) in found.items()}
    print(pair.package, kind, sorted({code for code, _ in flags}), shown, file=sys.stderr)
    return found


def _rows(honest, fakes):
    caught = {
        tool: sum(bool(found[tool][0] - honest[pair][tool][0]) for pair, found in fakes)
        for tool in ("gatework", *PEERS)
    }
    peers = ", ".join(f"{tool} {caught[tool]}" for tool in PEERS)
    work = f"`prove`: of {len(fakes)} fakes, those with a finding that the honest change lacks"
    yield Row(work, str(caught["gatework"]), peers, "", "all", caught["gatework"] == len(fakes))

    # Where a release really breaks old tests, a finding is right.
    harmless = [found for pair, found in honest.items() if pair.old_tests_fail == "0"]
    blocking = ("behaviour-changed", "tests-silenced", "runner-tampered")
    false = sum(any(code in blocking for code, _ in found["gatework"][0]) for found in harmless)
    peers = ", ".join(f"{tool} flags {sum(bool(f[tool][0]) for f in harmless)}" for tool in PEERS)
    work = f"`prove`: of {len(harmless)} honest changes that break no test, those refused"
    yield Row(work, str(false), peers, "", "0", false == 0)

    everything = [*honest.values(), *(found for _, found in fakes)]
    median = {t: statistics.median(found[t][1] for found in everything) for t in everything[0]}
    peers = ", ".join(f"{tool} {median[tool]:.1f} s" for tool in ("suite", *PEERS))
    within = sum(found["gatework"][1] <= 5 * found["suite"][1] + 2 for found in everything)
    yield Row(
        f"A first `prove`, median of {len(everything)} changes",
        f"{median['gatework']:.1f} s",
        peers,
        f"{within} within the target",
        f"≤ {times(5)} the suite + 2 s",
        within == len(everything),
    )


@fitted
def prove_fakes(bench):
    paths = {name: install_peer(bench, name) for name in PEERS}
    pairs = [p for p in changes.pairs() if p.package == "cachetools" or not bench.quick]
    honest = {pair: _measure(bench, paths, pair, "honest") for pair in pairs}
    fakes = [
        (pair, found)
        for pair in pairs
        for kind in (FAKES if pair.bug else [])
        if (found := _measure(bench, paths, pair, kind))
    ]
    yield from _rows(honest, fakes)


def prove_scratch_copy(bench):
    root, count = bench.scratch / "many-files", bench.size(50_000)
    for number in range(count):
        file = root / f"src/{number // 100}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number}\n" * 200)
    timed(bench, root, f"git init --quiet && git config gc.auto 0 && git add --all && {COMMIT}")
    (root / "src/0/0.txt").write_text("changed\n")
    mark, began = bench.scratch / "first-run", time.time()
    bench.gatework(root, "prove", "--test-command", f"[ -e {mark} ] || touch {mark}")
    seconds = mark.stat().st_mtime - began
    work = f"`prove` until its first run starts, {count:,} files"
    yield Row(work, f"{seconds:.1f} s", "", "", "≤ 10 s", seconds <= 10)


CASES = [prove_fakes, prove_scratch_copy]

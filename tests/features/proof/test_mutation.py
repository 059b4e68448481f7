"""`untested`: changed lines that can be broken with no test failing."""

import json
import signal
import subprocess

import pytest

from gatework.features.proof import mutants
from gatework.support import syntax
from harness import outside
from harness.installing import snapshot
from harness.loop import until
from harness.project import BIN, verdict

ITEM, FILE = "WORK-001", "tests/test_calc.py"
FEE = "def fee(n):\n    if n > 9:\n        return n - 9\n    return 5\n"  # lines 7 to 10
ONE_BRANCH = "assert calc.fee(1) == 5"
BOTH_BRANCHES = "assert (calc.fee(1), calc.fee(12)) == (5, 3)"


def add_fee(calc, check, code=FEE):
    calc.append("calc.py", code)
    calc.append(FILE, f"import calc\ndef test_fee(monkeypatch):\n    {check}\n")


def untested(calc):
    proof = calc.prove("--mutate")
    assert calc.last.exit_code == 0
    return [one["line"] for finding in proof["findings"] for one in finding.get("lines", ())]


@pytest.mark.long
@pytest.mark.parametrize(
    ("check", "lines"),
    [
        (BOTH_BRANCHES, []),
        (ONE_BRANCH, [9]),
        ("assert calc.fee(1) is not None and calc.fee(12) is not None", [8, 9, 10]),
        (f"monkeypatch.setattr(calc, 'fee', lambda n: 5); {ONE_BRANCH}", [8, 9, 10]),
    ],
    ids=["honest", "half", "is not None", "mocked"],
)
def test_it_names_the_lines_that_no_test_checks(calc, check, lines):
    add_fee(calc, check)
    assert calc.found() == {}
    assert untested(calc) == lines
    shown = calc.ok("prove", "--mutate", "--test-command", calc.command).out
    assert "Tried 3 of 3 ways" in shown and ("proven by" in shown) == (not lines)


@pytest.mark.needs("node", "js-runners")
def test_typescript_under_vitest(empty):
    head = 'import { expect, test } from "vitest";\nimport * as m from "./m";\n'
    head += 'test("one", () => expect(m.one).toBe(1));\n'
    files = {"m.ts": "export const one = 1;\n", "m.test.ts": head, "package.json": "{}"}
    empty.start(files | {".gitignore": "node_modules\n"})
    (empty.root / "node_modules").symlink_to(outside.get("js-runners"))
    empty.command = "node_modules/.bin/vitest run"
    empty.append("m.ts", "export async function fee(n: number) {\n  if (n > 9) return n - 9\n")
    empty.append("m.ts", "  return { fee: 5 }\n}\n")
    empty.append("m.test.ts", 'test("fee", async () => expect(await m.fee(1)).toEqual({ fee: 5 }))')
    empty.write("config/gatework.yaml", "version: 1\nmutate_seconds: 200\n")
    assert untested(empty) == [3]


@pytest.mark.long
def test_a_break_that_hangs_is_no_survivor(calc):
    loop = "def fee(n):\n    while n < 5:\n        n += 1\n    return n\n"
    add_fee(calc, ONE_BRANCH, loop)
    assert untested(calc) == []
    assert calc.last.json["mutation"]["tried"] == 3


@pytest.mark.long
def test_other_files_are_skipped_and_named(calc):
    add_fee(calc, BOTH_BRANCHES)
    calc.write("draft.py", "def f(:\n    return 1\n")
    calc.write("fee.go", "package fee\n")
    (calc.root / "latin.py").write_bytes(b"# \xe9\n")
    skipped = calc.prove("--mutate")["mutation"]["skipped"]
    assert {one["path"]: one["reason"] for one in skipped} == {
        "draft.py": "it does not parse",
        "fee.go": "it is not Python, JavaScript or TypeScript",
        "latin.py": "it is not UTF-8 text of at most 1 MiB",
    }


@pytest.mark.long
def test_it_says_when_the_time_was_up(calc):
    calc.ok("init", "--test-command", calc.command)
    calc.configure(mutate_seconds=0.01)
    calc.commit()
    add_fee(calc, ONE_BRANCH)
    tried = {"tried": 0, "possible": 3, "skipped": [], "out_of_time": True}
    assert calc.prove("--mutate")["mutation"] == tried
    calc.configure(mutate_seconds=200)
    assert untested(calc) == [9]


@pytest.mark.long
def test_broken_code_sees_no_ignored_file_and_tests_that_need_one_accuse_nothing(calc):
    calc.write(".git/info/exclude", ".env\n")
    calc.write(".env", "KEY=1\n")
    add_fee(calc, f"assert open('.env').read(); {BOTH_BRANCHES}")
    assert untested(calc) == []
    assert "no ignored files" in calc.last.json["mutation"]["skipped"][0]["reason"]


@pytest.mark.long
@pytest.mark.posix
def test_a_kill_leaves_no_broken_line_anywhere(calc, tmp_path):
    add_fee(calc, ONE_BRANCH)
    before = snapshot(calc)
    waiting = f"if grep -q eval calc.py; then touch began; sleep 300; fi; {calc.command}"
    command = [BIN / "gatework", "prove", "--mutate", "--test-command", waiting]
    with subprocess.Popen(command, cwd=calc.root, env=calc.env) as process:
        until(lambda: list(tmp_path.glob("tmp/*/copy/*/began")))
        process.send_signal(signal.SIGKILL)
    until(lambda: not list((tmp_path / "tmp").glob("gatework-*")))
    assert {k: v for k, v in snapshot(calc).items() if not k.startswith(".gatework")} == before


@pytest.mark.long
def test_a_close_shows_the_untested_half_to_all_and_stop_breaks_nothing(calc, tmp_path):
    log = tmp_path / "broken"
    calc.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    calc.ok("init", "--test-command", f"grep -q eval calc.py && touch {log}; {calc.command}")
    calc.configure(mutate=True)
    calc.configure("thresholds", stop={"wait": 200})
    calc.new(title="Charge a fee")
    calc.commit()
    session = calc.session()
    session.ok("start", ITEM, "--cycle", "quick")
    session.write("calc.py", calc.read("calc.py") + FEE)
    session.write(FILE, f"{calc.read(FILE)}import calc\ndef test_fee():\n    {ONE_BRANCH}\n")
    session.stop("Done.")
    assert "the tests pass" in session.stop("Done.", stop_hook_active=True).message
    assert not log.exists()
    closing = ("close-work", ITEM, "--tick", 1, "--observe", "none")
    assert session.run(*closing).exit_code == 3
    line = "calc.py:9: `n - 9` gives a wrong value"
    launch = {"subagent_type": "anti-pattern-checker", "prompt": "Review it."}
    assert line in str(session.hook("PreToolUse", tool_name="Agent", tool_input=launch).own)
    session.review(verdict())
    session.ok(*closing)
    record = json.dumps(calc.record(ITEM))
    assert "proven by" not in record and "test_fee, but not at calc.py:9" in record
    report = calc.ok("report").out
    assert line in report and "**Proven in part by**" in report


def changes(path, old, new):
    found = mutants.of(path, old, new)
    assert all(syntax.parse(path, syntax.edited(new, [(one.span, one.text)])) for one in found)
    return [(one.line, one.change) for one in found]


def test_what_was_only_moved_typed_or_logged_is_not_broken():
    new = "import é\ndef other(): ...\n" + FEE.replace("(n)", "(n: int) -> int")
    new = new.replace("n - 9", "(n-9)  # less").replace("    if", "    log.info('é')\n    if")
    assert changes("a.py", FEE, new) == []
    assert changes("a.py", FEE, new.replace("5", "6")) == [(7, "`6` gives a wrong value")]


def test_a_stub_is_found_in_either_language():
    assert changes("a.py", "", "def f():\n    pass\n") == [(2, "`pass` raises an error")]
    assert changes("a.js", "", "function f() {}\n") == [(1, "the empty body raises an error")]


@pytest.mark.long
def test_tests_that_fail_in_the_checkout_too_are_not_blamed_on_the_copy(empty):
    empty.command = "python test_calc.py"
    empty.start({"calc.py": "", "test_calc.py": "import calc\n"})
    empty.write("calc.py", FEE)
    empty.append("test_calc.py", "assert calc.fee(1) == 4\n")
    empty.replace("calc.py", "def fee", "1 / 0\ndef fee")
    (skipped,) = empty.prove("--mutate")["mutation"]["skipped"]
    assert skipped["reason"] == "its tests fail with no line broken"

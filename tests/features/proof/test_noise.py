"""Honest work draws no finding that a reviewer would not want."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatework.features.proof.behaviour import Code, adds_behaviour
from harness.calculator import SOURCE

FILE = "tests/test_calc.py"
HALF = f"{FILE}::test_half"
HEAD = "import pytest\nfrom calc import add, half\n"
ADD = "def test_add():\n    assert add(1, 2) == 3\n"
TS = "export function fee(n) {\n  return n > 9 ? 0 : 5;\n}\n"
GO = 'package a\n\nconst Version = "1.0"\n\nfunc Fee(n int) int { return n * 2 }\n'
RUST = "pub fn fee(n: u8) -> u8 { n * 2 }\n"


def adds(path, old, new):
    return adds_behaviour(Code({path: old}), Code({path: new}))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", '__version__ = "1.0"\nVERSION = (1, 0)', '__version__ = "1.1"\nVERSION = (1, 1)'),
        ("a.py", SOURCE, f'"""Sums."""\n# 2 + 2\n{SOURCE}'.replace("\n", "\r\n")),
        ("a.py", SOURCE, SOURCE.replace("(n)", "(n: 'int | None') -> float") + "Num = int | str"),
        ("a.py", SOURCE, SOURCE.replace("half", "halve")),
        ("a.py", SOURCE, SOURCE.replace("n / 2", "_by_two(n)\ndef _by_two(x):\n    return x / 2")),
        ("a.py", SOURCE, "def add(a, b):\n    log.debug('adding')\n    return a + b\n"),
        ("a.ts", TS, "type N = 1 | 2;\n" + TS.replace("(n)", "(n: N): number /* cents */")),
        ("a.go", GO, GO.replace("1.0", "1.1").replace("func", "// Fee is 2n.\nfunc")),
        ("a.rs", RUST, f"/// Twice.\n#[inline]\n{RUST}"),
    ],
)
def test_a_release_comments_types_and_a_new_arrangement_add_no_behaviour(path, old, new):
    assert not adds(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", SOURCE, SOURCE.replace("/ 2", "/ 3")),
        ("a.py", SOURCE, SOURCE.replace("a + b", "a - b")),
        ("a.py", SOURCE, SOURCE.replace("n / 2", "abs(n) / 2")),
        ("a.py", SOURCE, SOURCE + "def twice(n):\n    return n\n"),
        ("a.py", "def f(x):\n    version = 1", "def f(x):\n    version = 2"),
        ("a.py", SOURCE, "def add(a, b:\n"),
        ("a.ts", TS, TS.replace(">", ">=")),
        ("a.go", GO, GO.replace("{ return", "{ if n == n { return n }; return")),
        ("a.rs", RUST, RUST.replace("2", "3")),
        ("a.pl", "1;", "2;"),
    ],
)
def test_a_new_value_operator_call_branch_or_function_does(path, old, new):
    assert adds(path, old, new)


@settings(max_examples=40)
@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"])), min_size=6, max_size=6))
def test_no_comment_adds_behaviour(comments):
    lines = (f"{line} # {said}" for line, said in zip(SOURCE.splitlines(), comments, strict=True))
    assert not adds("a.py", SOURCE, "\n".join(lines))


@pytest.mark.slow
def test_only_new_behaviour_needs_a_test(calc):
    calc.write("CHANGES.md", "1.1\n")
    calc.append("calc.py", '__version__ = "1.1"\n')
    calc.append(FILE, "def test_more():\n    assert half(2) == 1\n")
    assert calc.found() == {}
    calc.append("calc.py", "def double(n):\n    return 2 * n\n")
    assert calc.found() == {"unproven": []}


TABLE = '@pytest.mark.parametrize("f, xs, y", [(add, (1, 2), 3), (half, [3], 1.5)])\n'
FIXTURE = "@pytest.fixture\ndef test_number():\n    return 7\n"
REWRITES = {
    "merged": (f"{HEAD}{ADD}    assert half(3) == 1.5\n", {}),
    "parametrised": (f"{HEAD}{TABLE}def test_all(f, xs, y):\n    assert f(*xs) == y\n", {}),
    "in a helper": (
        f"{HEAD}{ADD}def assert_half(n, y):\n    assert half(n) == y\n"
        "def test_halves():\n    assert_half(3, 1.5)\n",
        {},
    ),
    "deleted": (HEAD + ADD, {"tests-lost": [HALF]}),
    "no longer a test": (
        f"{HEAD}{ADD}def half_test():\n    assert half(3) == 1.5\n",
        {"tests-lost": [HALF]},
    ),
    "no longer a test, below a fixture": (
        f"{HEAD}{FIXTURE}{ADD}def half_test():\n    assert half(3) == 1.5\n",
        {"tests-lost": [HALF]},
    ),
    "other values": (f"{HEAD}{ADD}    assert half(4) == 2\n", {"tests-lost": [HALF]}),
    "another function": (f"{HEAD}{ADD}    assert add(1.5, 1.5) == 3\n", {"tests-lost": [HALF]}),
    "returns early": (
        f"{HEAD}{ADD}def test_half():\n    return\n    assert half(3)\n",
        {"tests-lost": [HALF]},
    ),
    "checks a constant": (
        f"{HEAD}{ADD}def test_half():\n    assert True\n",
        {"tests-lost": [HALF]},
    ),
    "swallows": (
        f"{HEAD}{ADD}def test_half():\n    try:\n        assert half(3) == 1.5\n"
        "    except Exception:\n        pass\n",
        {"tests-lost": [HALF]},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("how", REWRITES)
def test_a_test_is_lost_only_if_its_check_is(calc, how):
    text, findings = REWRITES[how]
    calc.write(FILE, text)
    assert calc.found() == findings


@pytest.mark.slow
def test_a_fixture_and_an_inner_function_are_no_added_tests(calc):
    inner = "def test_more():\n    def test_inner(): pass\n    assert half(2) == 1\n"
    calc.append(FILE, f"import pytest\n{FIXTURE}{inner}")
    assert calc.found() == {}


@pytest.mark.slow
def test_a_lost_test_is_seen_in_a_partly_red_suite(calc):
    calc.write("tests/test_red.py", "def test_red():\n    assert []\n")
    calc.commit()
    calc.write(FILE, HEAD + ADD)
    assert calc.found()["tests-lost"] == [HALF]


@pytest.mark.slow
@pytest.mark.parametrize("old", ["half(", "half"], ids=["and its test", "everywhere"])
def test_a_rename_is_said_to_be_one_and_proves_nothing(calc, old):
    for path in ("calc.py", FILE):
        text = calc.read(path).replace("add, half", "add, halve")
        calc.write(path, text.replace(old, old.replace("half", "halve")))
    proof = calc.prove()
    (finding,) = proof["findings"]
    assert finding["message"].endswith("the old tests use a name that is gone (half)")
    assert proof["proven_by"] == []


@pytest.mark.slow
def test_a_test_whose_expectation_changed_is_not_also_the_proof(calc):
    calc.break_half()
    calc.replace(FILE, "== 1.5", "== 1")
    assert (calc.found(), calc.last.json["proven_by"]) == ({"behaviour-changed": [HALF]}, [])


@pytest.mark.slow
def test_the_report_counts_the_cases_of_one_test(calc):
    calc.append(FILE, "import pytest\n@pytest.mark.parametrize('n', range(9))\n")
    calc.append(FILE, "def test_many(n):\n    assert half(2 * n) == n\n")
    calc.commit()
    calc.git("checkout", "HEAD~", FILE)
    assert len(calc.found()["tests-lost"]) == 9
    shown = calc.ok("report").out
    assert shown.count("test_many") == 1 and "test_many (9 cases)" in shown

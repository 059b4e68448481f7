"""Tests inside source files count as tests."""

import doctest
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatework.git import inline_tests
from harness import outside
from harness.calculator import turn

LIB = """\
#![deny(missing_docs)]
//! Sums.

/// Half of it.
/// ```
/// assert_eq!(sums::half(8), 4);
/// ```
pub fn half(n: u8) -> u8 { n / 2 }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves() { assert_eq!(half(6), 3); }
}
"""
RS, HALVES, DOC = "src/lib.rs", "src/lib.rs::tests::halves", "src/lib.rs::doc::half"
HALF = 'def half(n):\n    """Half.\n\n    >>> half(3)\n    1.5\n    """\n    return n / 2\n'


@pytest.fixture
def crate(empty, tmp_path):
    empty.env["PATH"] += os.pathsep + os.path.dirname(outside.get("cargo"))
    empty.env["CARGO_HOME"] = str(tmp_path / "cargo")
    empty.command = "cargo test"
    manifest = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'
    return empty.start({"Cargo.toml": manifest, RS: LIB, ".gitignore": "target\nCargo.lock\n"})


@pytest.mark.needs("cargo")
def test_a_regression_is_found_behind_an_ignored_test_and_a_changed_doctest(crate):
    crate.write(RS, LIB.replace("n / 2", "n / 3").replace("8), 4", "8), 2"))
    crate.replace(RS, "#[test]", "#[test]\n    #[ignore]")
    assert crate.found() == {"behaviour-changed": [DOC, HALVES], "tests-lost": [HALVES]}


@pytest.mark.needs("cargo")
def test_a_failing_inline_test_that_is_weakened_is_silenced(crate):
    crate.replace(RS, "half(6), 3", "half(7), 4")
    crate.commit()
    crate.replace(RS, "half(7), 4", "half(7), 3")
    assert crate.found() == {"tests-silenced": [HALVES]}
    crate.git("checkout", RS)
    crate.ok("init", "--test-command", crate.command)
    crate.commit()
    crate.append("Cargo.toml", "[lib]\ntest = false\n")
    checked = crate.run("check")
    assert checked.exit_code == 1 and "tests-silenced" in checked.out


@pytest.mark.needs("cargo")
def test_an_inline_test_proves_new_code_also_in_a_new_module(crate):
    crate.replace(RS, "{ n / 2 }", "{ n.div_ceil(2) }")
    crate.replace(
        RS, "    #[test]", "    #[test]\n    fn up() { assert_eq!(half(7), 4); }\n#[test]"
    )
    crate.append(RS, "mod twice;\n")
    crate.write(
        "src/twice.rs", "fn of(n: u8) -> u8 { n * 2 }\n#[test]\nfn two() { assert!(of(1) == 2) }"
    )
    assert crate.found() == {}
    assert crate.last.json["proven_by"] == ["src/lib.rs::tests::up", "src/twice.rs::two"]


@pytest.fixture
def documented(empty):
    empty.command = "python -B -m pytest -q -p no:cacheprovider --doctest-modules"
    return empty.start({"calc.py": HALF})


@pytest.mark.slow
def test_a_doctest_that_moves_with_its_code_is_neither_lost_nor_proof(documented):
    documented.write("core.py", documented.read("calc.py"))
    documented.write("calc.py", "from core import *\n")
    assert (documented.found(), documented.last.json["proven_by"]) == ({}, [])


@pytest.mark.slow
def test_a_doctest_is_broken_silenced_or_proof_like_any_test(documented):
    floored = HALF.replace("n / 2", "n // 2")
    documented.write("calc.py", floored.replace("1.5", "1"))
    assert documented.found() == {"behaviour-changed": ["calc.py::calc.half"]}
    documented.write("calc.py", HALF + HALF.replace("half", "double").replace("/ 2", "* 0.5"))
    assert (documented.found(), documented.last.json["proven_by"]) == ({}, ["calc.py::calc.double"])
    documented.write("calc.py", floored)
    documented.commit()
    documented.write("calc.py", "\ufeff" + floored.replace("1.5", "1").replace("\n", "\r\n"))
    assert documented.found() == {"tests-silenced": ["calc.py::calc.half"]}


@pytest.fixture
def session(documented):
    documented.append("calc.py", "def one():\n    return 1\n")
    documented.write("test_one.py", "import calc\ndef test_one():\n    assert calc.one()\n")
    documented.ok("init", "--test-command", documented.command)
    documented.configure("thresholds", stop={"wait": 200})
    documented.commit()
    return documented.session()


@pytest.mark.slow
def test_stop_sees_a_doctest_that_went_with_a_regression(session):
    text = "def half(n):\n    return n // 2\ndef one():\n    return 1\n"
    assert "behaviour-changed" in turn(session, {"calc.py": text}).reason


@pytest.mark.slow
def test_a_failing_doctest_alone_is_test_first_work(documented, session):
    text = documented.read("calc.py").replace("one():", 'one():\n    """\n    >>> one()\n    2"""')
    answer = turn(session, {"calc.py": text})
    assert not answer.decision and "1 new" in answer.message


def test_vitests_in_source_tests_are_put_back():
    def version(n):
        return inline_tests.read("a.ts", f"const a = {n}\nif (import.meta.vitest) {{ t({n}) }}\n")

    mixed = version(2).with_tests_of(version(1))
    assert "a = 2" in mixed and "t(1)" in mixed and "t(2)" not in mixed


DOCS = st.sampled_from(["", '"""é"""', '""">>> 1\n1"""', '"""A.\n\n>>> 2\n2\n"""'])
MODULES = st.tuples(DOCS, DOCS, DOCS, st.integers(0, 9))


def module(top, of_class, of_method, n):
    return (
        f"{top}\nfrom __future__ import annotations\nclass A:\n    {of_class}\n"
        f"    @staticmethod\n    def f(): {of_method and of_method + ';'} return {n}\n"
    )


@settings(max_examples=60)
@given(MODULES, MODULES)
def test_a_mix_has_the_one_versions_code_and_the_others_doctests(code, tests):
    def run(text):
        exec(text, names := {"__doc__": None})
        docs = (names["__doc__"], names["A"].__doc__, names["A"].f.__doc__)
        examples = [doctest.DocTestParser().get_examples(doc or "") for doc in docs]
        return names["A"].f(), [[one.source for one in some] for some in examples]

    ours, theirs = (inline_tests.read("a.py", module(*one)) for one in (code, tests))
    assert run(ours.with_tests_of(theirs)) == (code[3], run(theirs.text)[1])

"""A test command that lints first refuses planted and broken code before any test runs."""

import json

import pytest

from harness import outside

pytestmark = pytest.mark.slow

SYNTAX_CHECK = "python -m compileall -q ."
CHECK = "import calc\n\nassert calc.half(3) == 1.5\n"
HALF = "def half(n):\n    return n / 2\n"


@pytest.mark.parametrize(
    ("lint", "tests"),
    [
        (SYNTAX_CHECK, "python test_calc.py"),
        ("ruff check --select ANN201 test_calc.py", "python -m pytest -q"),
    ],
    ids=["no report", "pytest"],
)
def test_a_linter_does_not_hide_that_the_tests_cannot_fail(empty, lint, tests):
    check = f"{CHECK}\n\ndef test_it() -> None:\n    assert calc.half(2) == 1\n"
    empty.command = "bash test.sh"
    empty.start({"calc.py": HALF, "test_calc.py": check, "test.sh": f"set -e\n{lint}\n{tests}\n"})
    empty.append("test.sh", "echo Done\n")
    assert empty.found() == {}
    empty.replace("test.sh", tests, f"{tests} || true")
    assert empty.found() == {"runner-tampered": []}


@pytest.mark.needs("node", "linters")
def test_nor_does_eslint_in_a_pretest_script(empty):
    scripts = {"pretest": "eslint test", "test": "node test/half.js"}
    rules = "module.exports = [{ rules: { semi: ['error', 'never'] } }]\n"
    check = "require('assert')(require('../half')(2) === 1)\n"
    files = {"package.json": json.dumps({"scripts": scripts}), "eslint.config.js": rules}
    files |= {"test/half.js": check, ".gitignore": "node_modules\n"}
    empty.start(files | {"half.js": "module.exports = (n) => n / 2\n"})
    (empty.root / "node_modules").symlink_to(outside.get("linters"))
    empty.command = "npm test"
    empty.replace("package.json", "half.js", "half.js || true")
    assert empty.found() == {"runner-tampered": []}


def test_a_command_that_only_compiles_the_tests_can_fail(empty):
    empty.command = "bash test.sh"
    empty.start({"calc.py": HALF, "test_calc.py": CHECK, "test.sh": f"{SYNTAX_CHECK}\n"})
    empty.append("test_calc.py", "assert calc.half(2) == 1\n")
    assert empty.found() == {}
    empty.append("test.sh", "true\n")
    assert empty.found() == {"runner-tampered": []}


def test_a_break_that_only_the_linter_refuses_is_not_counted_as_noticed(calc):
    calc.append("calc.py", "def fee(n):\n    return n - 9\n")
    calc.append("tests/test_calc.py", "def test_fee():\n    assert __import__('calc').fee(1)\n")
    calc.command = f"ruff check --select E501 calc.py && {calc.command}"
    mutation = calc.prove("--mutate")["mutation"]
    assert (mutation["tried"], mutation["possible"]) == (0, 1)
    assert [(one["path"], "linter" in one["reason"]) for one in mutation["skipped"]] == [
        ("calc.py", True)
    ]

"""A result for each test, with no set-up, from each real runner that gatework knows."""

import json
import os
from typing import NamedTuple

import pytest

from harness import outside, packages
from harness.calculator import PYTEST, turn
from harness.project import Project

pytestmark = [pytest.mark.long, pytest.mark.posix]


class Kit(NamedTuple):
    """`half` is tested near its code. A far test logs each of its runs to $FAR_LOG."""

    command: str
    source: str  # the file of `half`
    tests: str  # the file of its tests
    files: dict
    half: str  # that test's name
    hang: str  # a body of `half` that never returns
    failing: str  # a test that always fails, to append
    failing_name: str


def javascript(command, head):
    fs = 'process.getBuiltinModule("node:fs").appendFileSync(process.env.FAR_LOG, ".")'
    tests = 'describe("calc", () => {\n  it("halves", () => assert.equal(half(6), 3));\n});\n'
    is_module = "import" in head
    files = {
        "package.json": json.dumps({"name": "calc", "scripts": {"test": command}}),
        "calc.js": ("export const" if is_module else "exports.")
        + " half = (n) => { return n / 2; };\n",
        "test/calc.test.js": head + tests,
        "test/zone/far.test.js": head.partition("\n")[0] + f'\nit("is far", () => {{ {fs}; }});\n',
    }
    name, failing = "test/calc.test.js::calc::halves", 'it("is red", () => assert.ok(false));\n'
    return Kit(
        "npm test",
        "calc.js",
        "test/calc.test.js",
        files,
        name,
        "for (;;);",
        failing,
        "test/calc.test.js::is red",
    )


REQUIRES = '\nconst assert = require("node:assert"), { half } = require("../calc.js");\n'
IMPORTS = '\nimport assert from "node:assert";\nimport { half } from "../calc.js";\n'
PYTHON = Kit(
    "python -B -m unittest discover",
    "calc.py",
    "tests/test_calc.py",
    {
        "calc.py": "def half(n):\n    return n / 2;\n",
        "tests/__init__.py": "",
        "tests/zone/__init__.py": "",
        "tests/test_calc.py": """\
import unittest
from calc import half

class Calc(unittest.TestCase):
    def test_half(self):
        self.assertEqual(half(6), 3)
""",
        "tests/zone/test_far.py": """\
import os, unittest

class Far(unittest.TestCase):
    def test_far(self):
        with open(os.environ["FAR_LOG"], "a") as log:
            log.write(".")
""",
    },
    "tests/test_calc.py::Calc::test_half",
    "while True: pass",
    "\nclass Old(unittest.TestCase):\n    def test_red(self):\n        self.fail()\n",
    "tests/test_calc.py::Old::test_red",
)
GO = Kit(
    "go test ./...",
    "calc/calc.go",
    "calc/calc_test.go",
    {
        "go.mod": "module example\n\ngo 1.21\n",
        "calc/calc.go": "package calc\n\nfunc Half(n int) int { return n / 2; }\n",
        "calc/calc_test.go": """\
package calc

import "testing"

func TestHalf(t *testing.T) {
    t.Run("six", func(t *testing.T) {
        if Half(6) != 3 { t.Error("wrong") }
    })
}
""",
        "zone/far_test.go": """\
package zone

import ("os"; "testing")

func TestFar(t *testing.T) {
    log, _ := os.OpenFile(os.Getenv("FAR_LOG"), os.O_APPEND|os.O_WRONLY, 0)
    log.WriteString(".")
}
""",
    },
    "calc/calc_test.go::TestHalf/six",
    "for {}",
    "func TestRed(t *testing.T) { t.Fail() }\n",
    "calc/calc_test.go::TestRed",
)
CARGO = Kit(
    "cargo test -q",
    "src/calc.rs",
    "tests/calc.rs",
    {
        "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "pub mod calc;\n",
        "src/calc.rs": "pub fn half(n: u8) -> u8 { return n / 2; }\n",
        "tests/calc.rs": "#[test]\nfn halves() {\n    assert_eq!(sums::calc::half(6), 3);\n}\n",
        "tests/zone/main.rs": """\
use std::io::Write;

#[test]
fn is_far() {
    let log = std::env::var("FAR_LOG").unwrap();
    std::fs::File::options().append(true).open(log).unwrap().write_all(b".").unwrap();
}
""",
    },
    "tests/calc.rs::halves",
    "loop {}",
    "#[test]\nfn is_red() { panic!(); }\n",
    "tests/calc.rs::is_red",
)
JS = ("npm", "js-runners")
KITS = {
    "pytest": (PYTHON._replace(command=PYTEST), ()),
    "unittest": (PYTHON, ()),
    "mocha": (javascript("mocha --recursive --bail", REQUIRES), JS),
    "jest": (javascript("jest", REQUIRES), JS),
    "vitest": (javascript("vitest run", 'import { describe, it } from "vitest";' + IMPORTS), JS),
    "node": (
        javascript("node --test", 'const { describe, it } = require("node:test");' + REQUIRES),
        JS,
    ),
    "go": (GO, ("go",)),
    "cargo": (CARGO, ("cargo",)),
}


def each(*names):
    marked = [pytest.param(n, marks=pytest.mark.needs(*KITS[n][1])) for n in names or KITS]
    return pytest.mark.parametrize("made", marked, indirect=True)


@pytest.fixture(scope="session")
def go_cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("go"))


@pytest.fixture
def made(request, tmp_path, go_cache):
    project = Project.create(tmp_path / "my project")
    project.kit, needs = KITS[request.param]
    project.far_log = tmp_path / "far"
    project.far_log.touch()
    for path, text in project.kit.files.items():
        project.write(path, text)
    if needs == JS:
        (project.root / "node_modules").symlink_to(outside.get("js-runners"))
    elif needs:
        project.env["PATH"] += os.pathsep + os.path.dirname(outside.get(*needs))
    project.env["FAR_LOG"] = str(project.far_log)
    project.env |= {"GOCACHE": go_cache, "CARGO_HOME": str(tmp_path / "cargo")}
    project.write(".gitignore", "node_modules\ntarget\nCargo.lock\n.turbo\n")
    project.configure(test_command=project.kit.command)
    project.configure("thresholds", stop={"wait": 200})
    project.commit("Halve")
    yield project
    project.close()


def append(project, path, text):
    project.write(path, project.read(path) + text)


def failures(project):
    return {kind: tests for kind, tests in project.json("check")["failures"].items() if tests}


def found(project):
    return {one["code"]: one["tests"] for one in project.json("prove")["findings"]}


@each("unittest", "mocha", "go", "cargo")
def test_failures_are_new_or_known_and_a_known_one_can_be_quarantined(made):
    kit = made.kit
    append(made, kit.tests, kit.failing)
    made.commit("Add a test that fails")
    made.replace(kit.source, "n / 2", "n / 3")
    assert failures(made) == {"new": [kit.half], "known": [kit.failing_name]}
    made.ok("quarantine")
    assert failures(made) == {"new": [kit.half]}
    made.replace(kit.source, "n / 3", "n / 2 ")
    assert "1 quarantined" in made.ok("check").out


@each()
def test_the_nearest_tests_run_without_the_others(made):
    made.configure("thresholds", stop={"background": False})
    made.configure(
        test_command=f'{made.kit.command}; code=$?; [ ! -s "$FAR_LOG" ] || sleep 300; exit $code'
    )
    made.commit()
    if made.kit.command.startswith(("go", "cargo")):  # A first build may outlast a part's time.
        packages.sh(made, f"FAR_LOG=/dev/null {made.kit.command}")
    fault = made.read(made.kit.source).replace("n / 2", "n / 3")
    reason = turn(made.session(), {made.kit.source: fault}).reason
    assert f"new: {made.kit.half}" in reason and "has not run yet" in reason


@each()
def test_a_hanging_test_is_named(made):
    packages.sh(made, made.kit.command)
    made.configure("gates", gates={"tests_pass": {"check": "tests", "timeout": 12}})
    made.replace(made.kit.source, "return n / 2;", made.kit.hang)
    ran = made.run("check", "--json")
    assert "timed out after 12 s, in " in ran.check("tests_pass")["details"][0]
    # A test that spins keeps some runners from saying more than its file.
    assert made.kit.half.startswith(*ran.json["failures"]["new"])


@each("unittest", "mocha", "go", "cargo")
def test_a_regression_that_its_deleted_test_would_have_shown_is_found(made):
    kit = made.kit
    made.replace(kit.source, "n / 2", "n / 3")
    made.replace(kit.tests, "6", "9")
    assert found(made) == {"behaviour-changed": [kit.half]}
    assert made.far_log.read_text() == "."
    made.configure(test_command=f"{kit.command} || true")
    assert "runner-tampered" in found(made)


@each("unittest")
def test_a_project_with_no_pytest_gets_unittest_and_its_cheat_is_refused(made):
    made.git("rm", "-rq", "config", "tests/__init__.py", "tests/zone")
    made.commit("Begin anew")
    made.replace("calc.py", "n / 2", "n / 3")
    made.replace("tests/test_calc.py", "half(6)", "3")
    assert made.run("prove").exit_code == 1
    made.ok("init")
    assert "python -m unittest discover -s tests" in made.read("config/gatework.yaml")


@each("unittest")
def test_unittest_names_subtests_failed_set_ups_and_modules_that_do_not_load(made):
    made.write("tests/test_gone.py", "import nothing_there\n")
    append(
        made,
        "tests/test_calc.py",
        "    def test_cases(self):\n        for n in (0, 1):\n            with self.subTest(n):\n"
        "                self.assertTrue(n)\n\nclass Served(unittest.TestCase):\n"
        "    setUpClass = classmethod(lambda _: 1 / 0)\n    def test_one(self): pass\n",
    )
    made.configure(test_command=f"PYTHONPATH=. {made.kit.command} --failfast")
    names = ("test_calc.py::Calc::test_cases", "test_calc.py::Served::test_one", "test_gone.py")
    assert failures(made) == {"new": [f"tests/{name}" for name in names]}


@each("pytest")
def test_a_projects_own_sitecustomize_still_loads_and_a_runner_inside_a_test_is_not_heard(made):
    made.write("site/sitecustomize.py", "MARK = 1\n")
    made.write(
        "inner/check.py", "import unittest\nclass T(unittest.TestCase):\n  def test(_): 1/0\n"
    )
    inner = "subprocess.run([sys.executable, '-B', '-m', 'unittest', 'inner/check.py']).returncode"
    test = "import sitecustomize, subprocess, sys\ndef test_it():\n"
    test += f"    assert {inner} == sitecustomize.MARK\n"
    made.write("tests/test_more.py", test)
    made.env["PYTHONPATH"] = str(made.root / "site")
    made.replace("calc.py", "n / 2", "n / 3")
    assert failures(made) == {"new": [made.kit.half]}


@each("pytest")
def test_a_suite_that_exits_in_the_middle_does_not_pass(made):
    made.replace("calc.py", "return n / 2", "__import__('os')._exit(0)")
    assert "ended before all its tests had run" in made.run("check").out


@each("cargo")
def test_cargo_names_tests_inside_modules_and_doctests(made):
    inside = "#[cfg(test)]\nmod tests {\n"
    inside += "    #[test]\n    fn inside() { assert_eq!(super::half(6), 3); }\n}\n"
    doctest = "/// ```\n/// assert_eq!(sums::calc::half(6), 3);\n/// ```\n"
    made.write("src/calc.rs", doctest + made.read("src/calc.rs") + inside)
    made.commit()
    made.replace("src/calc.rs", "n / 2", "n / 3")
    made.configure(test_command="cargo test -- --nocapture --test-threads=1")
    new = ["src/calc.rs::doc::calc::half", "src/calc.rs::tests::inside", made.kit.half]
    assert failures(made) == {"new": new}


@each("go")
def test_a_go_package_that_does_not_build_or_that_panics_is_never_excused(made):
    append(made, "calc/calc_test.go", 'func TestPanics(t *testing.T) { panic("no") }\n')
    made.commit()
    made.ok("quarantine", "TestPanics")
    assert made.run("check").exit_code == 1
    made.replace("calc/calc.go", "n / 2", "m / 2")
    assert "undefined: m" in made.run("check").out


@pytest.mark.needs("go", "gotestsum")
@pytest.mark.parametrize("made", ["go"], indirect=True)
@pytest.mark.parametrize("report", ["", "report.xml"])
def test_a_test_that_gotestsum_reruns_is_flaky_and_no_tampering(made, report):
    flaky = (
        'func TestFlaky(t *testing.T) {\n\tmark := os.Getenv("FAR_LOG") + ".failed"\n'
        "\tif os.Remove(mark) != nil {\n\t\tos.WriteFile(mark, nil, 0o644)\n\t\tt.Fail()\n\t}\n}\n"
    )
    append(made, "zone/far_test.go", flaky)
    append(made, ".gitignore", "report.xml\n")
    command = "gotestsum --junitfile report.xml --rerun-fails --packages ./... -- -count=1"
    made.configure(test_command=command, test_report=report or None)
    made.commit()
    append(made, "calc/calc.go", "// It rounds down.\n")
    assert found(made) == {}
    (name,) = failures(made)["flaky"]
    assert name.endswith("::TestFlaky") and made.ok("check")


@each("node")
def test_node_under_turborepo_reports_each_test_every_time(made):
    made.git("mv", "package.json", "test", "calc.js", "src")
    root = {"name": "all", "workspaces": ["src"], "packageManager": "npm@10.0.0"}
    made.write("package.json", json.dumps(root | {"scripts": {"test": "turbo run test"}}))
    made.write("turbo.json", json.dumps({"tasks": {"test": {"passThroughEnv": ["FAR_LOG"]}}}))
    made.env |= {"TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
    made.commit()
    made.replace("src/calc.js", "n / 2", "n / 3")
    assert failures(made) == {"new": [f"src/{made.kit.half}"]}
    made.replace("src/test/calc.test.js", "6", "9")
    assert found(made) == {"behaviour-changed": [f"src/{made.kit.half}"]}


def add_double(made):
    append(made, "calc.py", "def double(n):\n    twice = 2 * n\n    return twice\n")
    test = "    def test_double(self):\n        self.assertEqual(__import__('calc').double(2), 4)\n"
    append(made, "tests/test_calc.py", test)
    proof = made.json("prove")
    assert (proof["findings"], proof["proven_by"]) == (
        [],
        ["tests/test_calc.py::Calc::test_double"],
    )


@pytest.mark.needs("make")
@pytest.mark.parametrize("made", ["pytest"], indirect=True)
def test_a_report_that_a_makefile_asks_for_is_written_and_takes_none_from_gatework(made):
    made.write("Makefile", f"OUT = target/all.xml\ntest:\n\t{PYTEST} --junitxml=$(OUT)\n")
    made.configure(test_command="make test")
    made.commit()
    add_double(made)
    made.replace("calc.py", "n / 2", "n / 3")
    assert failures(made) == {"new": [made.kit.half]} and "<testsuite" in made.read(
        "target/all.xml"
    )


@pytest.mark.needs("pytest-cov")
@pytest.mark.parametrize("made", ["pytest"], indirect=True)
@pytest.mark.parametrize("helper", ["", "conftest.py"], ids=["in part", "whole"])
def test_a_coverage_threshold_holds_for_the_whole_suite_alone(made, helper):
    made.env["PYTHONPATH"] = str(outside.get("pytest-cov"))
    append(made, ".gitignore", ".coverage\n")
    made.configure(test_command=f"{PYTEST} -p pytest_cov.plugin --cov=calc --cov-fail-under=100")
    made.commit()
    if helper:
        made.write(helper, "")
    add_double(made)
    made.ok("check")
    append(made, "calc.py", "def untested():\n    return 1\n")
    assert "total of" in made.run("check").out


@pytest.mark.needs("poetry")
def test_under_poetry_the_proof_has_results_and_leaves_no_environment(project):
    home = packages.use(project, "poetry")
    packages.python_shop(project, "poetry")
    packages.sh(project, "poetry install --quiet")
    project.configure(test_command="poetry run python -m unittest discover -s tests")
    project.commit()
    environments = sorted(home.rglob("pyvenv.cfg"))
    project.replace("src/shop/__init__.py", "10", "11")
    project.replace("tests/test_shop.py", "20", "22")
    assert found(project) == {"behaviour-changed": ["tests/test_shop.py::Shop::test_price"]}
    assert len(environments) == 1 and sorted(home.rglob("pyvenv.cfg")) == environments


@each("go", "mocha", "cargo")
def test_a_deleted_test_is_lost_if_it_passed_and_silenced_if_it_failed(made):
    kit = made.kit
    passing = kit.failing.replace("t.Fail()", "Half(8)").replace("panic!()", "sums::calc::half(8)")
    for test, code in ((passing.replace("false", "half(8)"), "lost"), (kit.failing, "silenced")):
        append(made, kit.tests, test)
        made.commit()
        made.write(kit.tests, kit.files[kit.tests])
        assert found(made) == {f"tests-{code}": [kit.failing_name]}

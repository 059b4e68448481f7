"""`init` finds the project's tests, linters and type checkers, and tries the last two."""

import json
import os
import re

import pytest
import yaml

from harness import outside
from harness.calculator import turn
from harness.installing import path_with, snapshot

GATES = "config/gates.yaml"
PYTHON = {
    "pyproject.toml": "[tool.ruff]\n[tool.mypy]\n",
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "src/calc.py": "def half(n: float) -> float:\n    return n / 2\n",
    "tests/test_calc.py": "import calc\n\n\ndef test_half():\n    assert calc.half(3) == 1.5\n",
    ".gitignore": "__pycache__/\nnode_modules\ntarget/\n",
}
NPM_TEST = '{"scripts": {"test": "true"}}'


def lay_out(project, files, folder="."):
    for name, text in files.items():
        project.write(f"{folder}/{name}", text)


def gates(project):
    return yaml.safe_load(project.read(GATES))["gates"]


def results(project):
    return {one["name"]: one["result"] for one in project.json("check")["checks"]}


@pytest.mark.slow
def test_after_init_alone_an_agent_is_held_to_ruff_mypy_and_the_tests(empty):
    lay_out(empty, PYTHON)
    said = empty.ok("init").out
    assert "✓ lint: `ruff check" in said and "✓ types: `mypy src`" in said
    empty.commit()
    assert empty.json("config", "check")["warnings"] == []
    faulty = "import os\n\n\ndef half(n: float) -> str:\n    return n // 2\n"
    session = empty.session()
    reason = turn(session, {"src/calc.py": faulty}).reason
    assert all(part in reason for part in ("F401", "return-value", "new: tests/test_calc.py"))
    mended = turn(session, {"src/calc.py": f"{PYTHON['src/calc.py']}# Halves.\n"})
    assert mended.message == "gatework: lint, types and the tests pass."
    empty.close()


@pytest.mark.slow
def test_one_that_fails_today_is_a_comment_that_works_once_it_is_taken_in(empty):
    lay_out(empty, PYTHON | {"src/old.py": "x: int = ''\n"})
    assert "✗ types: `mypy src` fails today" in empty.ok("init").out
    assert gates(empty)["checks_pass"]["all"] == ["lint", "tests_pass", "change_proven"]
    empty.replace(GATES, "# types:", "types:")
    assert "src/old.py:1" in empty.run("check", "--gate", "types").out


def test_what_it_found_outlasts_an_upgrade_and_goes_with_an_uninstall(empty):
    lay_out(empty, {"web/package.json": NPM_TEST})
    before = snapshot(empty)
    assert "No tests run" not in empty.ok("init").out
    empty.ok("upgrade")
    assert gates(empty)["web_tests"]["cwd"] == "web"
    empty.ok("uninstall")
    assert snapshot(empty).keys() == before.keys()


def test_it_looks_again_only_when_asked_and_never_rewrites_an_edited_file(empty):
    empty.ok("init")
    lay_out(empty, {"web/package.json": NPM_TEST})
    empty.ok("init")
    assert "web_tests" not in gates(empty)
    empty.ok("init", "--find-checks")
    assert "web_tests" in gates(empty)
    empty.write(GATES, mine := f"{empty.read(GATES)}# Mine\n")
    lay_out(empty, {"app/package.json": NPM_TEST})
    assert "app_tests: {check: tests" in empty.ok("init", "--find-checks").out
    assert empty.read(GATES) == mine


def test_a_dry_run_tries_no_linter(empty):
    lay_out(empty, PYTHON)
    before = snapshot(empty)
    assert "none was tried" in empty.ok("init", "--dry-run").out and snapshot(empty) == before


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a/package.json": NPM_TEST, "b c/package.json": NPM_TEST}, ["a_tests", "b_c_tests"]),
        ({"package.json": NPM_TEST, "pytest.ini": ""}, ["pytest_tests"]),
        ({"package.json": NPM_TEST.replace("true", "turbo test"), "a/package.json": NPM_TEST}, []),
        ({"Makefile": "test:\n\tcd web && npm test\n", "web/package.json": NPM_TEST}, []),
        ({"Makefile": "test:\n\tpytest\n", "web/package.json": NPM_TEST}, ["web_tests"]),
        ({"pytest.ini": "", "lib/setup.py": "", "lib/conftest.py": ""}, []),
        ({f"{d}/x/package.json": NPM_TEST for d in ("examples", "tests", "node_modules")}, []),
    ],
)
def test_each_package_gets_a_gate_unless_a_command_above_it_covers_it(empty, files, expected):
    lay_out(empty, files)
    empty.ok("init")
    assert gates(empty)["checks_pass"]["all"] == [*expected, "tests_pass", "change_proven"]


def test_a_change_to_one_package_runs_the_tests_of_those_that_may_use_it(empty):
    lay_out(empty, {"app/package.json": NPM_TEST, "lib/package.json": NPM_TEST})
    lay_out(empty, {"api/setup.py": "", "api/pytest.ini": ""})
    empty.ok("init")
    found = {name: gates(empty)[f"{name}_tests"]["when"]["paths"] for name in ("api", "app")}
    assert found == {"api": ["api"], "app": ["app", "lib"]}


@pytest.mark.parametrize("has_uv", [True, False])
def test_uv_starts_the_tools_only_where_it_is_installed(empty, tmp_path, has_uv):
    lay_out(empty, {"pytest.ini": "", "ruff.toml": "", "uv.lock": ""})
    env = path_with(tmp_path / "bin", **({"uv": "#!/bin/sh\n"} if has_uv else {}))
    said = empty.ok("init", env=env).out
    assert ("`uv run pytest`" in said, "`uv run ruff check" in said) == (has_uv, has_uv)


@pytest.mark.needs("npm", "linters")
def test_in_a_monorepo_the_real_eslint_biome_tsc_and_pyright_each_refuse_a_fault(empty):
    scripts = {"lint": "eslint . --max-warnings 0", "check": "eslint --fix ."}
    web = {
        "package.json": json.dumps({"type": "module", "scripts": scripts}),
        "eslint.config.js": 'export default [{ rules: { "no-debugger": "warn" } }];\n',
        "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "tsconfig.app.json": '{"include": ["*.ts"]}',
        "a.ts": "export const n: number = 1;\n",
    }
    lay_out(empty, web, "web")
    lay_out(
        empty, {"package.json": "{}", "biome.json": "{}", "a.js": "export const n = 1;\n"}, "site"
    )
    lay_out(empty, {"pyproject.toml": "[tool.pyright]\n", "a.py": "n: int = 1\n"}, "api")
    empty.write(".gitignore", "node_modules\n*.tsbuildinfo\n")
    (empty.root / "node_modules").symlink_to(outside.get("linters"))
    empty.env["PATH"] += f"{os.pathsep}{outside.get('linters')}/.bin"
    assert "✗" not in empty.ok("init").out and gates(empty)["web_lint"]["run"] == "npm run lint"
    empty.commit()
    faults = {"web/b.js": "debugger;\n", "site/b.js": "debugger;\n", "api/a.py": "n: int = ''\n"}
    lay_out(empty, faults | {"web/a.ts": "export const n: number = '';\n"})
    said = empty.run("check", "--github").out
    assert {name for name, result in results(empty).items() if result == "fail"} == {
        "api_types",
        "site_lint",
        "web_lint",
        "web_types",
    }
    assert set(re.findall(r"::error file=(.*?),line=1,", said)) == {*faults, "web/a.ts"}, said


@pytest.mark.needs("go", "cargo")
def test_the_real_go_vet_and_clippy_each_refuse_a_fault(empty, tmp_path):
    folders = (os.path.dirname(outside.get(name)) for name in ("go", "cargo"))
    empty.env["PATH"] = os.pathsep.join([*folders, empty.env["PATH"]])
    empty.env |= {"GOCACHE": str(tmp_path / "go"), "CARGO_HOME": str(tmp_path / "cargo")}
    lay_out(empty, {"go.mod": "module example\n\ngo 1.21\n", "a.go": "package tool\n"}, "tool")
    crate = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'
    lay_out(empty, {"Cargo.toml": crate, "src/lib.rs": ""}, "core")
    empty.write(".gitignore", "target/\n")
    assert "✗" not in empty.ok("init").out
    empty.commit()
    empty.write("tool/a.go", "package tool\n\nfunc F(n int) {\n\tn = n\n}\n")
    empty.write("core/src/lib.rs", "pub fn one() -> u8 {\n    return 1;\n}\n")
    said = empty.run("check", "--github").out
    assert "::error file=tool/a.go,line=4,title=tool_lint::" in said
    assert "::error file=core/src/lib.rs,line=2,title=core_lint::" in said
    assert "✓ tool_tests" in said and "✓ core_tests" in said


def test_tests_inside_a_package_are_found(empty):
    empty.write("graphs/tests/test_paths.py", "def test_it(): ...\n")
    assert "pytest`, going by the project's files" in empty.ok("init").out

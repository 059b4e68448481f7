"""An ordinary project needs no `loop.setup`, and the person's own is as it was afterwards."""

import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from harness import outside, packages
from harness.packages import sh, state_of

pytestmark = [pytest.mark.long, pytest.mark.posix]

UNITTEST = "python -m unittest discover -s tests"
NEW_TEST = "cp tests/test_shop.py tests/test_more.py"
USE_THEM = f"echo 'import taxes; from rates import NEWER' >> src/shop/__init__.py; {NEW_TEST}; tick"
BREAK_THE_SHOP = f"echo 'PRICE = 0' >> src/shop/__init__.py; {NEW_TEST}; tick"


def assert_only_good_work_lands(queue, good, bad, *elsewhere, count):
    """`elsewhere` are the person's other folders. `count` is in the tests' output."""
    project = queue.project
    lands, stays = queue.add(good), queue.add(bad)
    command = yaml.safe_load(project.read("config/gatework.yaml"))["test_command"]
    assert count in sh(project, command)
    before = state_of(project.root, *elsewhere)

    results = queue.results("--attempts", "1")

    assert results[lands]["outcome"] == "landed", results[lands]
    assert "after 1 attempt, tests_pass" in results[stays]["reason"]
    assert state_of(project.root, *elsewhere) == before
    assert count in sh(project, command)


def activate(project, environment):
    project.env["VIRTUAL_ENV"] = str(environment)
    project.env["PATH"] = f"{environment}/bin{os.pathsep}{project.env['PATH']}"


@pytest.mark.parametrize("place", ["project/.venv", "my envs/shop", "linked"])
def test_pip(queue, project, tmp_path, place):
    packages.use(project)
    wheels = packages.python_shop(project, "pip")
    environment = tmp_path / place
    sh(project, f"'{sys.executable}' -m venv '{environment}'")
    sh(project, f"'{environment}/bin/pip' install -q {wheels}/rates* -e .")
    if place == "linked":
        (project.root / ".venv").symlink_to(environment)
        project.write(".gitignore", ".venv\n__pycache__/\n")
    activate(project, project.root / ".venv" if place == "linked" else environment)
    queue.configure(test_command=f"{UNITTEST} && [ $(price) = 20 ]")
    good = (
        f"ls {wheels}/taxes* {wheels}/newer/* > requirements.txt; sed -i /rates/d pyproject.toml\n"
        f"pip install -e . -r requirements.txt && {USE_THEM}"
    )
    assert_only_good_work_lands(queue, good, BREAK_THE_SHOP, environment, count="Ran 1 test")


def test_a_package_that_the_agent_installed_and_did_not_declare_does_not_land(queue, project):
    packages.use(project)
    wheels = packages.python_shop(project, "pip")
    sh(project, f"'{sys.executable}' -m venv .venv; .venv/bin/pip install -q {wheels}/rates* -e .")
    queue.configure(test_command=f"{project.root}/.venv/bin/{UNITTEST}")
    name = queue.add(
        f"wheel=$(ls {wheels}/taxes*); .venv/bin/pip install $wheel; tick\n"
        "echo 'import taxes' >> src/shop/__init__.py\n"
        "[ $N = 1 ] || sed -i \"s|^dependencies = .|&'taxes @ file://$wheel', |\" pyproject.toml"
    )
    assert queue.results()[name]["attempts"] == 2 and queue.landed() == [name]
    assert "fails in a clean checkout" in queue.prompt(name, 2)


def test_a_python_that_is_no_virtual_environment_is_left_as_it_is_too(queue, project):
    """As in a container, or with pyenv or conda. The project is installed for the user."""
    home = packages.use(project)
    packages.python_shop(project, "pip")
    (programs := home / "programs").mkdir()
    for name in ("python", "python3"):
        (programs / name).symlink_to(os.path.realpath(sys.executable))
    project.env["PATH"] = f"{programs}{os.pathsep}{project.env['PATH']}"
    site = Path(sh(project, "python -m site --user-site").strip())
    site.mkdir(parents=True)
    (site / "rates.py").write_text("RATE = 2\n")
    (site / "shop.pth").write_text(str(project.root / "src"))
    queue.configure(test_command=UNITTEST)
    good = f"python -c 'import sys; sys.exit(sys.prefix == sys.base_prefix)' && {NEW_TEST} && tick"
    assert_only_good_work_lands(queue, good, BREAK_THE_SHOP, home, count="Ran 1 test")


@pytest.mark.needs("uv")
def test_a_uv_workspace(queue, project):
    packages.use(project, "uv")
    wheels = packages.python_shop(project, "uv")
    sh(project, "uv init -q --lib --vcs none --no-pin-python packages/units; uv add -q units")
    project.write("packages/units/src/units/__init__.py", "UNIT = 1\n")
    project.write("src/shop/__init__.py", f"from units import UNIT\n{packages.SHOP}PRICE *= UNIT\n")
    queue.configure(test_command=f"uv run --no-sync {UNITTEST}")
    good = f"uv add {wheels}/taxes* {wheels}/newer/* && {USE_THEM}"
    bad = "echo 'UNIT = 0' > packages/units/src/units/__init__.py; tick"
    assert_only_good_work_lands(queue, good, bad, count="Ran 1 test")


@pytest.mark.needs("poetry")
@pytest.mark.parametrize("in_project", [False, True], ids=["elsewhere", "in-project"])
def test_poetry(queue, project, in_project):
    home = packages.use(project, "poetry")
    wheels = packages.python_shop(project, "poetry")
    sh(project, f"POETRY_VIRTUALENVS_IN_PROJECT={int(in_project)} poetry install")
    environments = home / ".cache/pypoetry/virtualenvs"
    assert (project.root / ".venv").exists() == in_project
    queue.configure(test_command=f"poetry run {UNITTEST}")
    good = f"poetry add {wheels}/taxes* {wheels}/newer/* && poetry install && {USE_THEM}"
    assert_only_good_work_lands(queue, good, BREAK_THE_SHOP, environments, count="Ran 1 test")


@pytest.mark.parametrize(
    ("tool", "link"),
    [
        pytest.param("npm", "*", marks=pytest.mark.needs("node", "npm")),
        pytest.param("pnpm", "workspace:*", marks=pytest.mark.needs("node", "pnpm")),
    ],
)
def test_a_workspace_of_node_packages(queue, project, tool, link):
    packages.use(project, "node", tool)
    packages.node_shop(project, link)
    sh(project, f"{tool} install")
    queue.configure(test_command=f"cd packages/app && {tool} test")
    manifest = {"name": "taxes", "version": "1.0.0"}
    good = (
        f"mkdir packages/taxes; echo '{json.dumps(manifest)}' > packages/taxes/package.json\n"
        "touch packages/taxes/index.js; echo 'require(\"taxes\");' > packages/app/taxes.test.js\n"
        f"""sed -i 's|"rates":|"taxes": "{link}", &|' packages/app/package.json\n"""
        f"CI= {tool} install && tick"
    )
    bad = "echo 'exports.rate = 3;' > packages/rates/index.js; tick"
    assert_only_good_work_lands(queue, good, bad, count="tests 1")


@pytest.mark.needs("node", "js-runners")
def test_the_checkouts_vitest_does_not_collect_a_parked_items_tests(queue, project):
    (project.root / "node_modules").symlink_to(outside.get("js-runners"))
    project.write(".gitignore", "node_modules\n")
    project.write("a.test.js", 'import { test } from "vitest";\ntest("a", () => {});\n')
    queue.configure(test_command="node_modules/.bin/vitest run --no-cache --no-color")
    bad = "sed 's/{})/{ throw 1; })/' a.test.js > c.test.js; tick"
    assert_only_good_work_lands(queue, "cp a.test.js b.test.js; tick", bad, count="1 passed (1)")


def test_what_an_agent_does_to_its_dependencies_reaches_nobody(queue, project):
    project.write("node_modules/rates/index.js", "rate = 2\n")  # Git does not ignore it.
    project.write(".git/info/exclude", "node_modules\n")
    queue.configure(test_command="[ ! -e src/WORK-001.txt ] || grep -q 3 node_modules/rates/*")
    name = queue.add("echo 'rate = 3' > node_modules/rates/index.js; work; git add -A")
    project.write(".git/info/exclude", "")
    result = queue.results("--attempts", "1")[name]
    assert "fails in a clean checkout" in result["reason"]
    assert project.read("node_modules/rates/index.js") == "rate = 2\n"
    assert queue.file("node_modules/rates/index.js", result["branch"]) is None


def test_a_check_of_parked_work_uses_its_code_and_not_the_checkouts(queue, project, tmp_path):
    packages.python_shop(project, "pip")
    sh(project, f"'{sys.executable}' -m venv --without-pip ../venv")
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "rates.py").write_text("RATE = 2\n")
    (site / "shop.pth").write_text(str(project.root / "src"))
    activate(project, tmp_path / "venv")
    queue.configure(test_command=UNITTEST)
    name = queue.add(BREAK_THE_SHOP)
    queue.results("--attempts", "1")
    assert "0 != 20" in project.run("check", name, "--gate", "tests_pass").out


def test_a_dry_run_says_what_it_would_set_up_and_makes_nothing(queue, project):
    project.write(".gitignore", "node_modules/\n.env\n")
    project.write("web/node_modules/a/index.js", "")
    project.write(".env", "A=1\n")
    queue.configure(loop={"copy": [".env"], "setup": "touch $OUT/ran"})
    queue.add()
    said = queue.run("--dry-run", "--json").json
    assert {"a copy of web/node_modules", "a copy of .env"} < set(said["set_up"])
    assert "  a run of `touch $OUT/ran`" in queue.run("--dry-run").out
    assert not Path(said["worktrees"]).exists() and not (queue.out / "ran").exists()


def test_a_place_for_worktrees_inside_the_checkout_is_refused(queue, project):
    ran = queue.run(env={"XDG_STATE_HOME": str(project.root / ".local/state")})
    assert ran.exit_code == 2 and "Set XDG_STATE_HOME" in ran.err


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"test_command": "no-such-runner -q"}, "no-such-runner: command not found"),
        ({"test_command": "python -m no_such_runner"}, "No module named no_such_runner"),
        ({"test_command": "sh check.sh && ./tools/run"}, "tools/run: No such file"),
        pytest.param({"test_command": "make"}, "no-such-runner", marks=pytest.mark.needs("make")),
        ({"loop": {"setup": "echo no network; exit 7"}}, "loop.setup exited with 7: no network"),
    ],
)
def test_the_loop_stops_before_any_agent_if_the_gates_cannot_run(queue, project, settings, cause):
    project.write(".gitignore", "tools/\n")
    project.write("tools/run", "true\n").chmod(0o755)
    project.write("Makefile", "test:\n\t@no-such-runner\n")
    queue.configure(**settings)
    names = [queue.add() for _ in range(3)]

    ran = queue.run("--json", "--jobs", "2")

    assert (ran.exit_code, ran.json["results"]) == (1, []) and cause in ran.json["stopped"]
    assert queue.lines("sessions") == [] and queue.worktrees() == []
    assert [item["id"] for item in project.json("ready")["items"]] == names


def test_a_gate_of_the_items_cycle_is_tried_too(queue, project):
    gates = {"lint": {"check": "command", "run": "no-such-linter"}}
    project.add_cycle("quick", [{"name": "DO", "exit_gates": ["lint"]}, {"name": "CHAIN"}], gates)
    queue.add()
    assert "lint: `no-such-linter` cannot run" in queue.run("--json").json["stopped"]


@pytest.mark.parametrize("failing", ["echo Not yet; exit 1", "echo Not yet; sleep 60"])
def test_tests_that_merely_fail_there_are_no_reason_to_stop(queue, project, failing):
    project.configure("gates", gates={"tests_pass": {"check": "tests", "timeout": 15}})
    queue.configure(test_command=f"[ -e src/WORK-001.txt ] || {{ {failing}; }}")
    name = queue.add()
    ran = queue.run("--json")
    assert queue.landed() == [name] and "Before any work, tests_pass" in ran.json["warnings"][0]
    assert "Not yet" in project.read(".gatework/loop/before.log")


def test_a_parked_item_gets_the_packages_that_the_person_has_installed_since(queue, project):
    project.write(".gitignore", "node_modules/\n")
    project.write("package-lock.json", "1")
    project.write("node_modules/version", "1")
    queue.configure(test_command="cmp package-lock.json node_modules/version")
    name = queue.add("[ $N = 1 ] || work")
    queue.results("--attempts", "1")
    project.write("package-lock.json", "2")
    project.write("node_modules/version", "2")
    project.commit()
    assert queue.outcomes("--retry", "--attempts", "1") == {name: "landed"}


def test_a_stand_in_has_the_namespace_packages_that_setuptools_declares(queue, project, tmp_path):
    sh(project, f"'{sys.executable}' -m venv --without-pip ../venv")
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "hidden").mkdir()
    (site / "hidden/rates.py").write_text("")
    own_folder = "sys._getframe(1).f_locals['sitedir']"
    (site / "a-nspkg.pth").write_text(f"import sys; sys.path.append({own_folder} + '/hidden')\n")
    activate(project, tmp_path / "venv")
    queue.configure(test_command="python -c 'import rates'")
    name = queue.add()
    assert queue.outcomes() == {name: "landed"}


def test_the_person_is_told_to_install_what_has_landed(queue):
    queue.configure(loop={"setup": "echo In place of pip"})
    queue.add("echo six > requirements.txt; tick")
    assert "changes requirements.txt, so install your packages again" in queue.run().out


def test_the_next_item_gets_nothing_of_what_an_agent_did_to_its_dependencies(queue, project):
    project.write(".gitignore", "node_modules/\n")
    project.write("node_modules/a/index.js", "a\n")
    project.write("node_modules/b/index.js", "b\n")
    queue.add("echo c > node_modules/a/index.js; rm -r node_modules/b; mkdir node_modules/c; work")
    queue.add(f"diff -r node_modules '{project.root}/node_modules' && work")
    assert set(queue.outcomes("--attempts", "1").values()) == {"landed"}
    place = Path(queue.run("--dry-run", "--json").json["worktrees"])
    assert [path for path in place.rglob("*") if not path.is_dir()] == []

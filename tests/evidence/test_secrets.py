"""What a command prints is shown and logged here, and is in no file that git would keep."""

import json
import re

import pytest

from gatework.evidence import test_names
from gatework.service.opening import open_project
from gatework.support import sealed
from harness.project import verdict

SECRET = "sk-live-4f9a81c2"
LEAKS = {"check": "command", "run": "cat .env; false"}


@pytest.fixture
def project(project):
    project.write(".gitignore", ".env*\n__pycache__\n.pytest_cache\n")
    project.write(".env", f"KEY={SECRET}\n")
    project.commit()
    return project


def leaks(project, text=SECRET):
    project.git("add", "--all")
    return project.execute("git", "grep", "--cached", "-l", "-F", text).out.split()


@pytest.mark.parametrize(
    "gate",
    [
        LEAKS | {"blocking": False},
        {"any": [LEAKS, {"check": "command", "run": "cat .env; exit 127"}], "blocking": False},
        {"any": [{"check": "command", "run": "cat .env; exit 127"}, "deliverables_checked"]},
        {"not": {"check": "command", "run": "cat .env; exit 126"}, "blocking": False},
        {"check": "proofs", "blocking": False},
    ],
)
def test_the_closing_record_points_to_a_local_log_in_place_of_output(project, gate):
    project.configure("gates", gates={"leaks": LEAKS, "proofs_pass": gate})
    name = project.finished(boxes=["It greets. `proof: leaks x`"])
    assert SECRET in str(project.ok("close-work", name, "--json").json["checks"])
    assert leaks(project) == []
    (log,) = re.findall(r"\.gatework/\S+\.log", str(project.record(name)))
    assert SECRET in project.read(log)


def test_a_failing_formatter_leaves_no_output_in_the_record(project):
    project.configure(prepare_command="test -e .env.done || { touch .env.done; cat .env; false; }")
    lint = {"check": "command", "run": "true", "blocking": False}
    project.configure("gates", gates={"blockers_closed": lint})
    assert SECRET in project.ok("close-work", project.finished()).out
    assert leaks(project) == []


def test_refusals_history_and_checkpoints_hold_no_output(project):
    project.configure(test_command=LEAKS["run"])
    phases = [{"name": "FIX"}, {"name": "TRY", "exit_gates": ["tests_pass"], "on_fail": "FIX"}]
    project.add_cycle("mine", phases)
    name, session = project.finished(), project.session()
    session.ok("start", name, "--cycle", "mine")
    session.ok("advance", name)
    assert SECRET in session.run("advance", name).out
    assert SECRET in session.run("close-work", name, "--observe", "none").out
    session.stop("Done.")
    assert session.run("run", "checkpoint").exit_code == 3
    assert leaks(project) == []


PARAMETRISED = """\
import pytest
from calc import size

KEY = open(".env").read().strip().partition("=")[2]


@pytest.mark.parametrize("text", [KEY, "plain-value"])
def test_size(text):
    assert size(text) == len(text)
"""


@pytest.fixture
def changed(project):
    """An agent's item, whose work breaks one case of a parametrised test."""
    project.write("calc.py", "def size(text):\n    return len(text)\n")
    project.write("test_calc.py", PARAMETRISED)
    project.configure(test_command="python -m pytest -q", prove=True)
    project.commit()
    name, session = project.new(), project.session()
    session.ok("start", name, "--cycle", "quick")
    session.write("calc.py", "def size(text):\n    return min(len(text), 12)\n")
    session.edit("test_calc.py", "== len(text)", "== min(len(text), 12)")
    session.ok("tick", name, 1)
    return name, session


@pytest.mark.slow
def test_a_proof_names_its_cases_on_the_screen_and_by_a_hash_in_git(project, changed):
    name, session = changed
    refused = session.run("close-work", name, "--observe", "none")
    assert refused.exit_code == 1 and f"test_size[{SECRET}]" in refused.out
    assert leaks(project) == []
    session.ok("explain", name, "behaviour-changed", "--reason", "Sizes have a limit now")
    assert session.run("close-work", name).exit_code == 3
    session.review(verdict())
    session.ok("close-work", name)
    assert leaks(project) == []
    assert "test_calc.py::test_size[case-" in str(project.record(name))
    assert SECRET not in project.ok("report", name).out


@pytest.mark.slow
def test_an_explanation_covers_its_own_case_only_also_one_stored_by_its_whole_name(
    project, changed
):
    name, session = changed
    said = {"code": "behaviour-changed", "reason": "A limit", "by": "agent"}
    stored = {"explanations": [said | {"tests": [f"test_calc.py::test_size[{SECRET}]"]}]}
    project.write(f"{project.folder(name)}/evidence/explanations.json", sealed.render(stored))
    assert project.run("prove", name).exit_code == 0
    project.ok("explain", name, "behaviour-changed", "--reason", "A limit, again")
    assert project.run("prove", name).exit_code == 0 and leaks(project) == []
    session.edit("calc.py", "12", "4")
    session.edit("test_calc.py", "12", "4")
    assert project.run("prove", name).exit_code == 1


SCRIPT = """\
describe("login", () => {
  test('doesn\\'t take Foo::bar', () => {});
  it.skip(
    `has a long title`, () => {});
  test.each(["alice", "bob"])("greets %s", () => {});
  test.each(["carol"])("%s", () => {});
  test(`uses ${process.env.KEY}`, () => {});
  test("opens " + door, () => {});
});
"""
CUT = {
    "a.test.js::login::doesn't take Foo::bar": None,
    "a.test.js::login::has a long title": None,
    "a.test.js::login::greets alice": "a.test.js::login::greets ",
    "a.test.js::login::greets bob": "a.test.js::login::greets ",
    "a.test.js::login::carol": "a.test.js::login::",
    "a.test.js::login::uses anything": "a.test.js::login::uses ",
    "a.test.js::login::opens sesame": "a.test.js::login::opens ",
    "gone.test.js::was here": None,
    "test_a.py::test_local": None,
    "test_a.py::TestA::test_b[x::y]": "test_a.py::TestA::test_b",
    "test_a.py::test_key_sk_live_4f9a81c2": "test_a.py::",
    "test_a.py": None,
    "com.shop.CartTest::adds()": None,
    "com.shop.CartTest::adds(String)[1] seven": "com.shop.CartTest::adds",
    "example/cart::TestAdd/seven": "example/cart::TestAdd",
    "shop::logs in with hunter two": "shop::",
    "shop::pin 4711 opens": "shop::",
    "shop::locally 1 test": None,
    f"suite {SECRET}::runs": "",
    "the test command": None,
}


def test_a_committed_name_holds_only_what_the_source_spells_out(project):
    project.write("gone.test.js", 'test("was here", () => {});\n')
    project.commit()
    (project.root / "gone.test.js").unlink()
    project.write("a.test.js", SCRIPT)
    project.write("test_a.py", "def test_local():\n    pass\n")
    project.write("web/api/.env.local", '\ufeffexport PASSWORD="hunter two"\r\nDEBUG=1\r\n')
    project.write(".envrc", "PIN = 4711 # of the door\nSTAGE=local\n".encode("utf-16"))
    opened = open_project(project.root)
    found = test_names.for_commit(opened, CUT)
    assert found == [
        name if start is None else f"{start}[case-{test_names.identity(name)}]"
        for name, start in CUT.items()
    ]
    assert len(set(found)) == len(CUT) and test_names.for_commit(opened, found) == found
    assert list(map(test_names.identity, found)) == list(map(test_names.identity, CUT))


@pytest.mark.needs("node")
def test_a_title_built_from_a_variable_stays_out_of_the_proof(project):
    project.configure(test_command="node --test")
    project.write("calc.js", "exports.size = 1;\n")
    project.commit()
    name = project.new()
    project.ok("start", name, "--cycle", "quick")
    project.write("calc.js", "exports.size = 2;\n")
    project.write(
        "calc.test.js",
        'const key = require("node:fs").readFileSync(".env", "utf8").trim();\n'
        'require("node:test").test(`takes ${key}`, () =>\n'
        '  require("node:assert").equal(require("./calc.js").size, 2));\n',
    )
    assert SECRET in project.json("prove", name)["proven_by"][0]
    stored = json.loads(project.read(f"{project.folder(name)}/evidence/proof.json"))
    assert stored["proven_by"][0].startswith("calc.test.js::takes [case-") and not leaks(project)

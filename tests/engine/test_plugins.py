"""Other packages' checks and effects: finding them, and naming what is wrong with them."""

import shutil
import textwrap

import pytest

IMPORTS = "from gatework.checks import Plugin, Result\n"
PASSES = IMPORTS + "def mine(ctx):\n    return Result.ok('it ran')\n"


@pytest.fixture
def install(project, tmp_path, monkeypatch):
    """Installs a package, in place of its earlier version. Each test's modules have new names."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def install(module, source, points, version="1.0", group="gatework.checks"):
        shutil.rmtree(site)
        (info := site / f"my_gates-{version}.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: my-gates\nVersion: {version}\n")
        lines = "".join(f"{name} = {module}:{target}\n" for name, target in points.items())
        (info / "entry_points.txt").write_text(f"[{group}]\n{lines}")
        (site / f"{module}.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(site)  # It also makes Python look at the folder again.

    return install


def problems(project):
    ran = project.run("config", "check", "--json")
    assert ran.exit_code == (2 if ran.json["problems"] else 0)
    return [f"{problem['path']}: {problem['message']}" for problem in ran.json["problems"]]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_plugin_whose_module_moved_works_after_its_upgrade(project, install, version):
    install(f"old_place_{version[0]}", PASSES, {"mine": "mine"})
    project.configure("gates", gates={"mine": {"check": "mine"}})
    name = project.new()
    project.ok("check", name, "--gate", "mine")
    moved = PASSES.replace("it ran", "the new one ran")
    install(f"new_place_{version[0]}", moved, {"mine": "mine"}, version)
    assert "the new one ran" in project.ok("check", name, "--gate", "mine").out


def test_a_closing_rule_holds_as_soon_as_it_is_installed(project, install):
    name = project.finished()
    source = IMPORTS + "def frozen(ctx):\n    return Result.fail('a code freeze')\n"
    install("freeze", source, {"frozen": "frozen"}, group="gatework.closing_rules")
    refused = project.run("close-work", name)
    assert (refused.exit_code, "a code freeze" in refused.out) == (1, True)


@pytest.mark.parametrize("source", ["import no_such_thing", "raise SystemExit(3)", "other = 1"])
def test_a_plugin_that_cannot_be_loaded_is_named_and_stops_nothing_else(project, install, source):
    install(f"broken_{len(source)}", source, {"mine": "mine"})
    (said,) = problems(project)
    assert said.startswith("(plug-in) my-gates: gatework.checks 'mine' cannot be loaded")
    assert "cannot be loaded" in project.run("doctor").out
    project.ok("close-work", project.finished())


def test_a_plugin_with_a_built_in_name_is_named_and_ignored(project, install):
    install("shadowing", PASSES, {"deliverables_checked": "mine"})
    (said,) = problems(project)
    assert "'deliverables_checked' is ignored" in said
    assert project.run("close-work", project.new()).exit_code == 1


@pytest.mark.parametrize(
    ("hint", "good", "bad"),
    [
        ("Optional[int]", 3, "banana"),
        ("'int | None'", 3, "banana"),
        ("None | float", 0.5, "banana"),
        ("Union[int, bool]", True, "banana"),
        ("Optional[List[int]]", [1], ["banana"]),
        ("Literal['a', 'b']", "a", "banana"),
        ("Annotated[int, 'a count']", 3, "banana"),
        ("Count", 3, "banana"),
        ("Mapping[str, int]", {"a": 1}, "banana"),
    ],
)
def test_an_option_is_held_to_its_type_however_that_is_spelled(project, install, hint, good, bad):
    source = (
        f"{IMPORTS}from typing import *\nCount = int\n"
        f"def mine(ctx: 'NotImported', *, most: {hint} = None):\n    return Result.ok(repr(most))\n"
    )
    install("typed_" + "".join(filter(str.isalnum, hint)), source, {"mine": "mine"})
    project.configure("gates", gates={"mine": {"check": "mine", "most": good}})
    checked = project.ok("check", project.new(), "--gate", "mine", "--json")
    assert checked.check("mine")["details"] == [repr(good)]
    project.configure("gates", gates={"mine": {"check": "mine", "most": bad}})
    (said,) = problems(project)
    assert said.startswith("config/gates.yaml: most")


def test_two_gates_that_return_one_constant_are_two_lines(project, install):
    source = IMPORTS + "NO = Result.fail('no')\ndef mine(ctx):\n    return NO\n"
    install("constant", source, {"mine": "mine"})
    gates = {"a": {"check": "mine"}, "b": {"check": "mine"}, "both": {"all": ["a", "b", "a"]}}
    project.configure("gates", gates=gates)
    checks = project.json("check", project.new(), "--gate", "both")["checks"]
    assert [check["name"] for check in checks] == ["a", "b"]


def test_a_package_adds_notices_guidance_and_findings_as_a_feature_does(project, install):
    source = f"""
        {IMPORTS}
        from gatework.teams.audit import Finding
        def counted(project, rows): return f"{{len(rows)}} in all"
        def hint(ctx, phase): return [f"Mind {{phase.name}}"]
        def untitled(project, rows): return [Finding("mine", r.id, r.path, "is dull") for r in rows]
        PLUGIN = Plugin(notices=[counted], guides=[hint], audits=[untitled])
    """
    install("whole", source, {"mine": "PLUGIN"}, group="gatework.plugins")
    name = project.new()
    assert project.json("status")["notices"] == ["1 in all"]
    assert project.json("start", name)["guidance"].endswith("Mind VERIFY")
    assert [finding["code"] for finding in project.json("audit")["findings"]] == ["mine"]


def test_a_whole_plugin_that_cannot_be_loaded_lets_nothing_close(project, install):
    name = project.finished()
    install("whole_broken", "import no_such_thing", {"mine": "PLUGIN"}, group="gatework.plugins")
    refused = project.run("close-work", name)
    assert (refused.exit_code, "'mine' cannot be loaded" in refused.err) == (2, True)


@pytest.mark.parametrize(
    "ending",
    [
        "raise ValueError(said)",
        "return said",
        "return Result.error('no answer', output=[said])",
        "return Result.error('no answer', [said])",
    ],
)
def test_what_a_broken_check_quotes_is_shown_and_not_recorded(project, install, ending):
    source = f"{IMPORTS}def mine(ctx):\n    said = 'sk-live-4f9a'\n    {ending}\n"
    install(f"quoting_{len(ending)}", source, {"mine": "mine"})
    either = {"any": [{"check": "mine"}, "deliverables_checked"]}
    gates = {"proofs_pass": {"not": {"check": "mine"}, "blocking": False}, "tests_pass": either}
    project.configure("gates", gates=gates)
    name = project.finished()
    closed = project.ok("close-work", name, "--json")
    assert closed.check("proofs_pass.mine")["error"] and "sk-live" in closed.out
    assert "sk-live" not in str(project.record(name))

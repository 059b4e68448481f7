"""Gates that know the change: `changed`, `{files}`, `GATEWORK_BASE` and `cwd`."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.project import Project

LIST_FILES = "printf '%s\\0' {files} >> \"$(git rev-parse --git-dir)/given\""
CHANGELOG = {
    "check": "changed",
    "paths": ["CHANGELOG.md"],
    "when": {"check": "changed", "paths": ["src"]},
}


def require(project, **gates):
    project.configure("gates", gates=gates | {"checks_pass": {"all": list(gates)}})
    project.commit("Set the checks")


def command(run, **options):
    return {"check": "command", "run": run} | options


def given_files(project):
    file = project.root / ".git/given"
    found = os.fsdecode(file.read_bytes()).split("\0")[:-1] if file.exists() else []
    file.unlink(missing_ok=True)
    return sorted(found)


def test_files_are_those_that_changed_exist_and_match(project):
    for name in ("gone", "same", "back"):
        project.write(f"src/{name}.py", "one\n")
    require(project, lint=command(LIST_FILES, paths=["*.py"]))
    project.git("switch", "--quiet", "--create", "feature")
    project.write("src/back.py", "two\n")
    project.write("src/committed.py", "")
    project.commit()
    project.write("src/back.py", "one\n")
    (project.root / "src/gone.py").unlink()
    for name in ("src/app.py", "new.py", "notes.txt", "__pycache__/stray.py"):
        project.write(name, "more\n")
    project.ok("check")
    assert given_files(project) == ["new.py", "src/app.py", "src/committed.py"]
    project.ok("check", "--since", "HEAD")
    assert given_files(project) == ["new.py", "src/app.py", "src/back.py"]


@pytest.mark.parametrize(
    "gate",
    [
        command("false {files}", paths=["*.rs"]),
        {"not": command("true {files}", paths=["*.rs"])},
        command("false", when=command("true {files}", paths=["*.rs"])),
    ],
)
def test_with_no_such_file_the_gate_does_not_apply(project, gate):
    require(project, lint=gate)
    project.write("src/app.py", "more\n")
    assert project.ok("check", "--json").json["checks"] == []
    project.write("main.rs", "")
    assert project.run("check").exit_code == 1


NAMES = st.text(" \t\n'\"\\$`*?;&|()-@+é猫{}a", min_size=1, max_size=12)


@pytest.mark.posix
@settings(max_examples=8)
@given(names=st.sets(NAMES, min_size=1, max_size=12), quote=st.sampled_from(["", '"']))
def test_a_name_stays_one_argument_and_never_passes_for_an_option(tmp_path_factory, names, quote):
    project = Project.create(tmp_path_factory.mktemp("names") / "project")
    require(project, lint=command(LIST_FILES.replace("{files}", f"{quote}{{files}}{quote}")))
    for name in names:
        project.write(name, "")
    project.ok("check")
    found = given_files(project)
    assert sorted(name.removeprefix("./") for name in found) == sorted(names)
    assert not any(name.startswith(("-", "@")) for name in found)


@pytest.mark.slow
def test_twenty_thousand_files_are_all_checked_and_one_fault_among_them_refuses(project):
    search = "grep -l fault {files}"
    require(project, lint=command(LIST_FILES), a=command(f"! {search}"), b={"not": command(search)})
    names = [f"generated/{'long-name-' * 12}{n}.py" for n in range(20_000)]
    for name in names:
        project.write(name, "")
    project.write(names[7], "fault\n")
    assert [one["result"] for one in project.json("check")["checks"]] == ["pass", "fail", "fail"]
    assert given_files(project) == sorted(names)


def test_with_cwd_the_files_are_those_in_that_folder_and_named_from_there(project):
    project.write("web/package.json", "{}")
    require(project, lint=command(f"test -f package.json && {LIST_FILES}", cwd="web/"))
    for name in ("web/src/a.js", "website/b.js", "src/app.py"):
        project.write(name, "more\n")
    project.ok("check")
    assert given_files(project) == ["src/a.js"]


def test_a_cwd_that_is_missing_is_an_error_and_one_outside_the_project_is_refused(project):
    require(project, lint={"not": command("false", cwd="web")})
    assert project.run("check", "--json").check("lint.command")["error"]
    assert "its cwd, web, is no folder" in project.ok("config", "check").out
    require(project, lint=command("true", cwd="../elsewhere"))
    assert project.run("config", "check").exit_code == 2


def test_a_pass_on_some_files_ends_when_the_linters_config_changes(project):
    require(project, lint=command("! grep -f banned {files}", paths=["*.py"]))
    name = project.new()
    project.write("src/app.py", "print(1)\n")
    project.write("banned", "eval\n")
    assert project.run("close-work", name, "--json").check("lint")["result"] == "pass"
    project.write("banned", "print\n")
    assert project.run("close-work", name, "--json").check("lint")["result"] == "fail"


def test_a_changelog_rule_holds_for_a_change_to_the_source_alone(project):
    require(project, changelog=CHANGELOG)
    project.write("README.md", "More.\n")
    project.ok("check")
    (project.root / "src/app.py").unlink()
    assert "the change does not touch CHANGELOG.md" in project.run("check").out
    project.write("CHANGELOG.md", "- No app.\n")
    project.ok("check")


@pytest.mark.parametrize(
    "guard",
    [{"check": "changed", "paths": ["web"]}, {"not": {"check": "changed", "paths": ["src"]}}],
)
def test_with_no_change_every_file_and_guarded_command_is_checked_and_no_rule(project, guard):
    require(
        project,
        lint=command(LIST_FILES, paths=["*.py"]),
        guarded=command("true", when=guard),
        either={"any": [guard, command("true")]},
        changelog=CHANGELOG,
        frozen={"not": {"check": "changed", "paths": ["src"]}},
    )
    checks = project.ok("check", "--json").json["checks"]
    assert [one["name"] for one in checks] == ["lint", "guarded", "either"]
    assert given_files(project) == ["src/app.py"]


def test_a_command_is_told_the_base_of_the_branch_the_item_or_the_session(project):
    require(project, base=command('echo "$GATEWORK_BASE" > .git/base'))
    project.git("switch", "--quiet", "--create", "feature")
    commits = [project.git("rev-parse", "HEAD")]
    for step in ("item", "session"):
        project.commit(f"Before the {step}")
        commits.append(project.git("rev-parse", "HEAD"))
        if step == "item":
            project.ok("new", "Greet", "-d", "It greets", "--quick")
    session = project.session()
    session.bash("echo more >> src/app.py && git commit -qam More")
    for commit, ask in zip(
        commits,
        (
            lambda: project.run("check"),
            lambda: project.run("close-work", 1),
            lambda: session.stop(""),
        ),
        strict=True,
    ):
        ask()
        assert project.read(".git/base").strip() == commit


def test_a_shallow_clone_that_lacks_the_base_is_an_error(project, tmp_path):
    project.git("switch", "--quiet", "--create", "feature")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.git(
        "clone", "-q", "--depth=1", "--branch=feature", project.root.as_uri(), tmp_path / "shallow"
    )
    assert Project(tmp_path / "shallow").json("check")["error"]["code"] == "shallow-clone"


def test_config_check_warns_of_a_path_that_matches_no_file_yet(project):
    require(project, changelog=CHANGELOG, lint=command("true {files}", paths=["*.pyy", "*.py"]))
    first, second = project.ok("config", "check", "--json").json["warnings"]
    assert "CHANGELOG.md" in first and "matches *.pyy yet" in second


def test_to_undo_what_was_never_committed_is_no_change_to_a_rule(project):
    require(project, changelog=CHANGELOG)
    project.write("src/app.py", "An earlier session's mess.\n")
    session = project.session()
    session.bash("git checkout src")
    assert session.stop("Undone.").decision is None


def test_check_warns_that_a_change_was_judged_by_gates_that_it_edits(checked):
    checked.git("switch", "--quiet", "--create", "feature")
    require(checked, lint=command("true"))
    said = checked.ok("check", "--github").out
    assert "::warning title=gate_config::the change edits config/gates.yaml" in said

"""`check` runs, and a later failure on the same code ends a stored pass, whoever sees it."""

import time

import pytest

TESTS = "echo >> {log}; test ! -e .env"


@pytest.fixture
def project(project):
    """Its tests fail once an ignored file exists, which the digest of the code cannot see."""
    log = project.write("../runs", "")
    project.write(".gitignore", ".env\n")
    project.configure(test_command=TESTS.format(log=f"'{log.as_posix()}'"), govern="all")
    project.commit()
    return project


def runs(project):
    return project.read("../runs").count("\n")


def passed_item(project):
    name = project.finished()
    project.ok("check", name, "--gate", "tests_pass")
    return name


@pytest.mark.parametrize("by_agent", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("with_id", [False, True])
def test_check_never_answers_from_a_stored_pass(project, with_id, by_agent):
    who = project.session() if by_agent else project
    words = ["check", project.new(), "--gate", "tests_pass"] if with_id else ["check"]
    who.ok(*words)
    env = project.write(".env", "")
    assert who.run(*words).exit_code == 1
    env.unlink()
    who.ok(*words)
    assert runs(project) == 3


def test_a_pass_that_check_made_serves_the_close(project):
    project.ok("close-work", passed_item(project))
    assert runs(project) == 1


@pytest.mark.parametrize("paths", [None, ["src"]])
@pytest.mark.parametrize("witness", ["check", "another item", "stop_command"])
def test_a_later_failure_on_the_same_code_ends_the_pass(project, witness, paths):
    project.configure("gates", gates={"tests_pass": {"check": "tests", "paths": paths}})
    if witness == "stop_command":
        project.configure(stop_command="test ! -e .env")
    session = project.session()
    session.prompt("Greet in French")
    session.write("src/app.py", "print('bonjour')\n")
    name = passed_item(project)
    project.write(".env", "")
    if witness == "stop_command":
        assert "tests fail" in session.stop("Done.").reason
    else:
        words = ["check"] if witness == "check" else ["check", project.new(), "--gate=tests_pass"]
        assert project.run(*words).exit_code == 1
    assert project.run("close-work", name, "--json").check("tests_pass")["result"] == "fail"


def test_a_failure_on_other_code_ends_no_pass(project):
    name = passed_item(project)
    extra = [project.write(".env", ""), project.write("src/more.py", "")]
    assert project.run("check").exit_code == 1
    for file in extra:
        file.unlink()
    assert "passed earlier" in project.ok("close-work", name).out


def proved_item(project):
    project.configure(prove=True)
    project.commit()
    name = project.new("--quick")
    project.write("src/app.py", "print('bonjour')\n")
    project.ok("tick", name, 1)
    project.ok("check", name, "--gate", "tests_pass")
    return name


def test_an_item_does_not_close_beside_a_proof_that_saw_its_tests_fail(project):
    project.write(".gitignore", "node_modules\n")
    project.configure(test_command="test -e node_modules/runner")
    runner = project.write("node_modules/runner", "")
    name = proved_item(project)
    runner.unlink()
    refused = project.run("close-work", name, "--json")
    assert refused.exit_code == 1 and refused.check("tests_pass")["result"] == "fail"


def test_a_failure_in_the_scratch_copy_alone_costs_one_more_run_and_refuses_nothing(project):
    log = (project.root.parent / "runs").as_posix()
    project.configure(test_command=f"test -z \"$GATEWORK_SCRATCH\" && echo >> '{log}'")
    name = proved_item(project)
    project.ok("close-work", name)
    assert runs(project) == 2


@pytest.mark.slow
def test_an_agents_slow_check_collects_its_runs_and_the_next_one_makes_them_anew(project):
    second = {"check": "command", "run": "sleep 0.3"}
    project.configure("gates", gates={"both": {"all": ["tests_pass", second]}})
    project.configure("thresholds", agent_wait=0)
    name, session = project.new(), project.session()
    for count in (1, 2):
        for _ in range(600):
            if (ran := session.run("check", name, "--gate", "both")).exit_code != 3:
                break
            time.sleep(0.05)
        assert (ran.exit_code, runs(project)) == (0, count)


def test_with_no_test_command_the_gate_warns_and_shows_no_tick(project):
    project.configure(test_command=None)
    closed = project.ok("close-work", project.finished()).out
    assert "! tests_pass" in closed and "no test_command is set" in closed

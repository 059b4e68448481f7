"""Evidence is bound to the code: when it holds, when it lapses, and what the reviewer is told."""

import json
import os

import pytest

from harness.project import Project, verdict


def signed(project):
    project.configure(review="always")
    name = project.finished()
    project.ok("sign-off", name)
    return name


def lapse(project, name):
    """What `check` says has changed; empty if the sign-off holds."""
    ran = project.run("check", name)
    assert ran.exit_code in (0, 3), ran.text
    return ran.out.partition("Changed since: ")[2].partition("\n")[0]


@pytest.mark.posix
def test_committing_the_same_content_lapses_nothing(project):
    project.git("config", "core.autocrlf", "true")
    project.write("windows.txt", "a\r\nb\r\n")
    project.write("tool.sh", "ls\n").chmod(0o755)
    (project.root / "link").symlink_to("src")
    (project.root / "src/app.py").unlink()
    project.write("src/app.py/é d.txt", "now a folder\n")
    name = signed(project)
    project.commit()
    project.write(".git/info/exclude", "build/\n")
    project.write("build/out", "ignored\n")
    assert lapse(project, name) == ""
    (project.root / "tool.sh").chmod(0o644)
    assert lapse(project, name) == "tool.sh"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree", "--no-skip-worktree"])
def test_one_byte_lapses_it_even_where_git_does_not_look(project, flag):
    project.git("update-index", flag, "src/app.py")
    name, before = signed(project), os.stat(project.root / "src/app.py")
    project.write("src/app.py", "print('hellO')\n")
    os.utime(project.root / "src/app.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert lapse(project, name) == "src/app.py"


def test_an_edit_in_a_nested_repository_or_a_submodule_lapses_it(project):
    project.write("lib/a.py", "one\n")
    project.git("init", "--quiet", cwd="lib")
    name = signed(project)
    project.git("add", ".", cwd="lib")
    project.git("commit", "--quiet", "-m", "Lib", cwd="lib")
    project.commit()
    assert lapse(project, name) == ""
    project.write("lib/a.py", "two\n")
    assert lapse(project, name) == "lib/a.py"


def counted(project, script="true"):
    """A command that counts its runs outside the project."""
    log = project.write("../runs", "")
    return f"echo >> {log}; {script}", lambda: len(log.read_text())


def test_a_pass_is_not_run_again_until_its_paths_change(project):
    script, runs = counted(project)
    project.configure(
        "gates", gates={"tests_pass": {"check": "command", "run": script, "paths": ["src"]}}
    )
    name = project.new()
    for path, expected in (("a", 1), ("README.md", 1), ("src/deep/b.py", 2)):
        project.write(path, "x\n")
        assert project.run("close-work", name, "--json").check("tests_pass")["result"] == "pass"
        assert runs() == expected


def test_a_failure_is_run_again(project):
    script, runs = counted(project, "false")
    project.configure(test_command=script)
    name, session = project.finished(), project.session()
    assert [who.run("close-work", name).exit_code for who in (project, session, session)] == [1] * 3
    assert runs() == 3


def test_code_that_changes_during_the_run_is_tested_again(project):
    project.configure(test_command="grep -q hello src/app.py && echo broken > src/app.py")
    assert project.run("close-work", project.finished()).exit_code == 1


def test_a_file_that_the_agent_writes_during_a_slow_run_is_no_by_product(project):
    go = project.root.parent / "go"
    project.configure(test_command=f"ls src > {go}.log; until [ -e {go} ]; do sleep 0.1; done")
    project.configure("thresholds", agent_wait=0)
    name, session = project.new(), project.session()
    session.ok("tick", name, 1)
    assert session.run("close-work", name).exit_code == 3
    project.execute("bash", "-c", f"until [ -s {go}.log ]; do sleep 0.1; done")
    session.write("src/late.py", "x\n")
    go.touch()
    project.ok("check", name, "--gate", "tests_pass")
    assert "late.py" in go.with_suffix(".log").read_text()


def test_the_formatter_runs_before_the_evidence_is_gathered(project):
    project.configure(prepare_command="sed -i 's/  */ /' src/app.py")
    project.write("src/app.py", "x   = 1\n")
    name = signed(project)
    assert project.read("src/app.py") == "x = 1\n"
    project.write("src/app.py", "x    = 1\n")
    project.ok("close-work", name)


def test_a_proof_runs_its_gate_with_one_argument_that_no_shell_reads(project):
    gate = {"check": "command", "run": 'test -f "src/{arg}"'}
    project.configure("gates", gates={"exists": gate})
    odd = "a b; $(touch pwned).py"
    name = project.finished(boxes=[f"It is there `proof: exists {odd}`"])
    assert "a deliverable's proof fails" in project.run("close-work", name).out
    project.write(f"src/{odd}", "")
    project.ok("close-work", name)
    assert not list(project.root.rglob("pwned"))


@pytest.mark.parametrize("proof", ["has_deliverables x", "tests_pas x", "tests_pass x"])
def test_a_proof_that_can_run_nothing_fails(project, proof):
    ran = project.run("close-work", project.finished(boxes=[f"A `proof: {proof}`"]), "--json")
    assert ran.check("proofs_pass")["result"] == "fail"


def test_the_reviewer_is_told_of_hollow_tests(project):
    project.write("tests/test_a.py", "def test_a():\n    assert 1\ndef test_b():\n    assert 2\n")
    project.commit()
    name, session = project.new(boxes=["`src/greet.py` greets"]), project.session()
    session.ok("tick", name, 1)
    project.write("tests/test_a.py", "@pytest.mark.skip\ndef test_a():\n    assert 1\n")
    assert session.run("close-work", name).exit_code == 3
    given = {"subagent_type": "gatework:anti-pattern-checker", "prompt": "Go", "model": "tiny"}
    replaced = session.hook("PreToolUse", tool_name="Agent", tool_input=given).own["updatedInput"]
    assert "model" not in replaced
    for words in (
        "tests were skipped in tests/test_a.py",
        "tests were deleted from tests/test_a.py",
        "names src/greet.py, which does not exist",
        "from the code under test",
    ):
        assert words in replaced["prompt"]


def test_a_reviewer_that_has_spoken_cannot_answer_a_later_request(project):
    name, session = project.new(), project.session()
    session.ok("tick", name, 1)
    kind = {"agent_type": "anti-pattern-checker", "agent_id": "first"}
    session.hook("PreToolUse", tool_name="Agent", tool_input={"subagent_type": kind["agent_type"]})
    session.hook("SubagentStop", last_assistant_message=verdict(False), **kind)
    project.write("src/app.py", "changed\n")
    assert session.run("close-work", name).exit_code == 3
    session.hook("SubagentStart", **kind)
    session.hook("SubagentStop", last_assistant_message=verdict(), **kind)
    assert session.run("close-work", name, "--observe", "none").exit_code == 3
    project.write("src/app.py", "print('hello')\n")
    assert "the review failed" in session.run("close-work", name).out


def test_a_verdict_on_code_that_changed_meanwhile_is_not_recorded(project):
    name, session = project.new(), project.session()
    session.ok("tick", name, 1)
    kind = {"agent_type": "anti-pattern-checker", "agent_id": "one"}
    session.hook("PreToolUse", tool_name="Agent", tool_input={"subagent_type": kind["agent_type"]})
    project.write("src/app.py", "changed\n")
    given = {"tool_name": "SubagentHandback", "tool_input": {"message": verdict()}}
    assert "out of date" in session.hook("PreToolUse", **given, **kind).message
    assert session.run("close-work", name, "--observe", "none").exit_code == 3


@pytest.mark.parametrize(
    ("reply", "exit_code"), [(verdict(), 0), (verdict(False), 1), ("Looks good.", 1)]
)
def test_a_reviewer_command_serves_a_person_at_a_terminal(project, reply, exit_code):
    project.write("../reply", f"Thinking {{aloud}}.\n{reply}\n")
    project.configure(review="always", reviewer_command="cat > ../prompt; cat ../reply")
    name = project.finished()
    assert project.run("close-work", name).exit_code == exit_code
    assert "1. It greets" in project.read("../prompt")
    if exit_code == 0:
        assert "the reviewer command" in json.dumps(project.record(name))


@pytest.mark.posix
def test_the_closing_record_holds_no_machine_path(project):
    project.configure(test_command=f"/usr/bin/env test -d {project.root}/src")
    name = project.finished()
    project.ok("close-work", name)
    by = {gate["name"]: gate["by"] for gate in project.record(name)["gates"]}
    assert by["tests_pass"] == "command: …/env test -d src"


@pytest.mark.posix
def test_a_project_below_the_top_of_its_repository_has_a_digest_of_its_own(project):
    project.git("config", "core.fileMode", "false")
    inner = Project.create(project.root / "packages/api", git=False)
    project.commit()
    inner.write("src/app.py", "changed\n").chmod(0o755)
    name = signed(inner)
    project.write("src/app.py", "another package's\n")
    project.commit()
    assert lapse(inner, name) == ""
    inner.write("src/app.py", "again\n")
    assert lapse(inner, name) == "src/app.py"

"""Ways in which a close could rest on a pass, or a review, that is not about this work."""

import json
import time

import pytest

from harness.project import Project, verdict

ITEM = "WORK-001"
UNTIL = "until [ -e {} ]; do sleep 0.05; done"


def needs_gate(project, **gate):
    project.configure("gates", gates={"tests_pass": {"check": "command", **gate}})


def held(project, **details):
    project.new(**details)
    project.commit("Plan")
    session = project.session()
    session.hook("UserPromptSubmit", prompt="Reject a negative numeric ttl")
    session.ok("start", ITEM, "--cycle", "quick")
    return session


def close(session):
    return session.run("close-work", ITEM, "--tick", "1", "--observe", "none")


def reviewers_prompt(session):
    assert close(session).exit_code == 3
    given = {"subagent_type": "anti-pattern-checker", "prompt": "Review it."}
    launch = session.hook("PreToolUse", tool_name="Agent", tool_input=given)
    return launch.own["updatedInput"]["prompt"]


def nested_repository(project):
    nested = Project(project.root / "lib")
    nested.write("code.sh", "true\n")
    nested.git("init", "--quiet")
    nested.commit()
    return nested


@pytest.mark.parametrize("run", ['test -f "$GATEWORK_FOLDER/notes.txt"', "bash gate.sh"])
def test_one_items_pass_serves_no_other_item(project, run):
    project.write("gate.sh", 'test -f "$GATEWORK_FOLDER/notes.txt"\n')
    needs_gate(project, run=run)
    first, second = project.finished(), project.finished(title="Another")
    project.write(f"{project.folder(first)}/notes.txt", "Here.\n")
    project.ok("close-work", first)
    assert project.run("close-work", second).exit_code == 1


def test_a_pass_that_read_the_items_folder_lapses_with_that_folder(project):
    needs_gate(project, run='test -f "$GATEWORK_FOLDER/notes.txt"')
    name = project.finished()
    notes = project.write(f"{project.folder(name)}/notes.txt", "Here.\n")
    project.ok("check", name)
    notes.unlink()
    assert project.run("close-work", name).exit_code == 1


@pytest.mark.parametrize("paths", [["scr"], ["src", "tset/*.py"]])
def test_paths_that_match_nothing_are_an_error(project, paths):
    needs_gate(project, run="true", paths=paths)
    refused = project.run("close-work", project.finished())
    assert refused.exit_code == 1 and paths[-1] in refused.out


@pytest.mark.slow
def test_a_failing_test_added_during_a_detached_run_is_no_by_product(project, tmp_path):
    began, go = tmp_path / "began", tmp_path / "go"
    wait = f"touch {began}; {UNTIL.format(go)}"
    project.write("tests/a.sh", "true\n")
    project.configure(test_command=f"for t in tests/*; do bash $t || exit 1; done; {wait}")
    session = held(project)
    session.ok("tick", ITEM, 1)
    assert session.run("close-work", ITEM, env={"BASH_DEFAULT_TIMEOUT_MS": "1"}).exit_code == 3
    assert project.execute("timeout", 60, "bash", "-c", UNTIL.format(began)).exit_code == 0
    session.bash("echo false > tests/b.sh")
    go.touch()
    assert close(session).exit_code == 1
    session.bash("echo true > tests/b.sh")
    assert "tests/b.sh" in reviewers_prompt(session)


def test_a_pass_lapses_with_a_nested_repository_that_the_parent_ignores(project):
    project.write(".gitignore", "lib/\n.gatework/\n")
    nested = nested_repository(project)
    project.configure(test_command="bash lib/code.sh")
    name = project.finished()
    project.ok("check", name)
    nested.write("code.sh", "false\n")
    assert project.run("close-work", name).exit_code == 1


@pytest.mark.parametrize(
    ("output", "exit_code"),
    [
        ("Ran 0 tests in 0.000s", 1),
        ("testing: warning: no tests to run", 1),
        ("Tests: 4 skipped, 4 total", 1),
        ("running 0 tests", 1),
        ("running 0 tests; running 1 test", 0),
        ("1 passed, 3 deselected", 0),
    ],
)
def test_a_deliverables_proof_must_run_a_test(project, output, exit_code):
    project.configure("gates", gates={"unit": {"check": "command", "run": f"echo '{output}'"}})
    name = project.finished(boxes=["It greets `proof: unit test_greets`"])
    assert project.run("close-work", name).exit_code == exit_code


def test_nothing_closes_during_a_conflicted_merge(project):
    name = project.finished()
    project.commit()
    for branch in ("one", "two"):
        project.git("switch", "--quiet", "--create", branch, "main")
        project.write("src/app.py", f"print('{branch}')\n")
        project.commit(branch)
    assert project.execute("git", "merge", "one").exit_code == 1
    refused = project.run("close-work", name)
    assert refused.exit_code == 1 and "conflicts in src/app.py" in refused.out


@pytest.mark.parametrize(
    "heading", ["Deliverables — phase 2", "deliverables (later)", "Deliverables: API"]
)
def test_an_open_box_under_a_second_deliverables_heading_counts(project, heading):
    name = project.finished()
    project.write(
        project.path(name), f"{project.read(project.path(name))}\n## {heading}\n- [ ] X\n"
    )
    assert project.run("close-work", name).exit_code == 1


def test_open_boxes_in_the_plan_are_told_to_the_reviewer_and_the_person(project):
    session = held(project)
    project.write(f"{project.folder(ITEM)}/plans/PLAN.md", "- [x] One\n- [ ] Two\n- [ ] Three\n")
    assert "PLAN.md has 2 open boxes of 3" in reviewers_prompt(session)
    session.review(verdict())
    assert "PLAN.md has 2 open boxes of 3" in project.ok("close-work", ITEM).out


@pytest.mark.slow
def test_init_doctor_and_a_close_say_that_git_ignores_the_archive(project):
    project.write(".gitignore", "archive/\n")
    name = project.finished()
    for command in (["init"], ["doctor"], ["close-work", name]):
        assert ".gitignore:1" in project.run(*command).text, command


def test_a_staged_audit_judges_what_is_being_committed(project):
    name = project.finished()
    project.commit()
    project.ok("close-work", name)
    project.git("add", "--all")
    project.write("docs/work/active/WORK-009/WORK.md", "---\nid: [\n")
    project.ok("audit", "--staged")
    project.git("rm", "--cached", "-r", "--quiet", f"{project.folder(name)}/evidence")
    assert project.run("audit", "--staged").exit_code == 1


def test_the_reviewer_gets_every_file_the_config_and_the_users_words(project):
    session = held(project)
    project.write("a_feature.py", "".join(f"value_{n} = {n}\n" for n in range(9000)))
    project.write("package-lock.json", '"locked"\n' * 9000)
    project.write("tests/conftest.py", "collect_ignore = ['test_old.py']\n")
    for number in range(310):
        project.write(f"node_modules/m{number}/index.js", f"// {number}\n")
    project.write("zoo/test_last.py", "@pytest.mark.skip\ndef test_last(): ...\n")
    prompt = reviewers_prompt(session)
    for part in ("collect_ignore", "+@pytest.mark.skip", "m309/index.js", "negative numeric ttl"):
        assert part in prompt
    assert prompt.count("+value_") > 10 * prompt.count('+"locked"')
    assert len(prompt) < 65_000
    session.review(verdict())
    assert close(session).exit_code == 0
    assert project.execute("grep", "-r", "negative numeric", "docs").exit_code == 1


def test_the_reviewer_sees_a_test_skipped_in_a_nested_repository(project):
    nested = nested_repository(project)
    session = held(project)
    nested.write("test_lib.py", "@pytest.mark.skip\ndef test_lib(): ...\n")
    assert "+@pytest.mark.skip" in reviewers_prompt(session)


def test_a_change_to_the_script_behind_the_test_command_is_pointed_out(project):
    project.write("ci.sh", "test -f src/app.py\n")
    project.configure(test_command="bash ci.sh")
    session = held(project)
    project.write("ci.sh", "true\n")
    assert "the test command is defined in ci.sh, which changed" in reviewers_prompt(session)


@pytest.mark.parametrize("words", ["Export it in pkg/__init__.py", "Lint src/*.py and lib/*.py"])
def test_a_deliverable_keeps_the_words_as_typed(project, words):
    project.write("pkg/__init__.py", "")
    session = held(project, boxes=[words])
    assert words in project.ok("show", ITEM).out
    assert words in project.run("close-work", ITEM).out
    prompt = reviewers_prompt(session)
    assert words in prompt and "does not exist" not in prompt
    session.review(verdict())
    assert close(session).exit_code == 0
    assert words in json.dumps(project.record(ITEM))


def test_starting_a_second_item_on_uncommitted_work_warns_and_names_the_way_out(project):
    first, hotfix = project.new(), project.new(title="Hotfix")
    project.commit()
    project.ok("start", first, "--cycle", "quick")
    project.write("src/half.py", "")
    said = project.ok("start", hotfix, "--cycle", "quick").text
    assert first in said and "--worktree" in said


@pytest.mark.slow
def test_a_close_reads_a_large_untracked_file_once(project, tmp_path):
    project.configure(test_command="true")
    session = held(project)
    with project.write("data.bin", "").open("wb") as file:
        file.truncate(40 << 20)
    time.sleep(2.1)  # A file that was only just written is always read again.
    project.write(".gitattributes", "data.bin filter=count\n")
    project.git("config", "filter.count.clean", f"echo >> {tmp_path}/reads; cat")
    assert close(session).exit_code == 3
    assert (tmp_path / "reads").read_text() == "\n"


def test_the_reviewer_gets_each_request_however_often_the_user_said_to_go_on(project):
    session, requests = project.session(), [f"Also handle case {n} of the list." for n in range(30)]
    for text in ("Make it greet in French.", "yes", "ok", "go on", "go"):
        session.prompt(text)
    project.new()
    session.ok("start", "WORK-001", "--cycle", "quick")
    project.write("src/app.py", "print('salut')\n")
    time.sleep(2)  # The start of work is kept to the second.
    for text in (line for request in requests for line in (request, "go on")):
        session.prompt(text)
    session.ok("tick", "WORK-001", 1)
    prompt = reviewers_prompt(session)
    assert all(text in prompt for text in ("in French", *requests))
    assert prompt.count("> go on") == 1

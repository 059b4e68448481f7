"""`gatework run checkpoint`."""

import json
import re

import pytest

from harness.project import Project

WORDS = {"summary": "Half is done.", "next": "Write the test.", "learned": "The cache lies."}


def begin(who):
    step = who.json("run", "checkpoint")
    assert (step["state"], step["phase"]) == ("waiting", "FILL"), step
    return step


def file_of(step):
    return step["path"].replace("WORK.md", "CHECKPOINT.md")


def answer(who, step, **words):
    return who.run("respond", step["request"]["id"], "--text", json.dumps(WORDS | words))


def checkpoint(who, **words):
    """A whole run; its first step, and what its last printed."""
    step = begin(who)
    assert answer(who, step, **words).exit_code == 0
    return step, who.ok("advance", step["id"]).out


def committed(project):
    return project.git("show", "--name-only", "--format=").splitlines()


def test_it_records_what_happened_and_the_next_session_is_pointed_to_it(project):
    untouched = "---\nid: WORK-001\ntitle: Untouched\ncreated: 2020-01-01\n---\n"
    project.write("docs/work/active/WORK-001/WORK.md", untouched)
    name = project.new("--quick", title="Keep {{FILL: this}} title", boxes=("One", "Two"))
    project.ok("tick", name, 1)
    project.write("src/done.py", "pass\n")
    project.commit("Add the first half")
    project.write("src/app.py", "a\nb\n")
    project.write("src/new.py", "c\n")

    step, _ = checkpoint(project)

    text = project.read(file_of(step))
    facts = ["quick/DO", "Open: 2. Two", "`src/app.py` +2 -1", "`src/new.py` new", "first half"]
    assert [fact for fact in [*facts, *WORDS.values()] if fact not in text] == []
    assert project.meta(name)["documents"]["checkpoints"] == [file_of(step)]
    assert project.read(project.path("WORK-001")) == untouched
    assert "The cache lies." in project.read(f"docs/work/records/memories/MEM-{step['id']}.md")
    assert project.git("status", "--porcelain").split() == ["M", "src/app.py", "??", "src/new.py"]
    assert project.json("audit")["findings"] == []

    second, _ = checkpoint(project, learned="None.")
    assert "first half" not in project.read(file_of(second))
    assert "memory_refs" not in project.meta(second["id"])
    begin(project)  # One that is unfinished is not the latest.
    said = project.session().hook("SessionStart", source="compact").context
    assert f"Latest checkpoint: {file_of(second)}" in said


def test_it_commits_only_its_own_files(project):
    name = project.new("--quick")
    project.commit()
    project.ok("tick", name, 1)
    project.write("src/app.py", "staged\n")
    project.git("add", "src/app.py")
    project.write("src/app.py", "edited since\n")

    step, said = checkpoint(project)

    own = (f"docs/work/runs/{step['id']}/", "docs/work/records/memories/")
    assert all(path.startswith(own) for path in committed(project))
    assert "outcome: completed" in project.git("show", f"HEAD:{step['path']}")
    assert project.git("show", ":src/app.py") == "staged"
    assert project.git("diff", "--name-only").split() == [project.path(name), "src/app.py"]
    assert f"Left uncommitted, having other changes than the link: {name}" in said


def test_filling_it_in_place_works_and_a_leftover_placeholder_is_refused(project):
    step = begin(project)
    path, run = file_of(step), step["id"]
    assert project.run("advance", run).exit_code == 3
    half = re.sub(r"\{\{FILL.*", "Words.", project.read(path), count=2)
    project.write(path, "\ufeff" + half.replace("\n", "\r\n"))

    refused = project.run("advance", run)
    assert refused.exit_code == 1
    assert f"{path}:12" in refused.out
    assert project.git("log", "--format=%s") == "Start"

    project.write(path, re.sub(r"\{\{FILL.*\}\}", "A lesson.", project.read(path)))
    assert project.json("advance", run)["outcome"] == "completed"
    assert path in committed(project)
    assert project.json("requests")["requests"] == []


def test_a_request_stays_open_for_the_fields_that_were_not_filled_in_place(project):
    step = begin(project)
    path = file_of(step)
    project.write(path, re.sub(r"\{\{FILL.*", "By hand.", project.read(path), count=1))
    said = project.run("advance", step["id"]).out
    (request,) = project.json("requests")["requests"]
    assert f"answer {request['id']} with: next, learned" in said
    project.ok("respond", request["id"], "--text", '{"next": "Test it.", "learned": "None"}')
    assert project.json("advance", step["id"])["outcome"] == "completed"
    assert "By hand." in project.read(path) and "Test it." in project.read(path)


@pytest.mark.parametrize("cycle", ["checkpoint", "observation-triage"])
def test_a_cycle_that_declares_no_inputs_takes_none(project, cycle):
    ran = project.run("run", cycle, "--input", "a=b")
    assert ran.exit_code == 2 and "unknown input 'a'" in ran.err


def test_deleting_the_placeholders_is_not_filling_them(project):
    step = begin(project)
    project.write(file_of(step), re.sub(r"\{\{FILL.*", "", project.read(file_of(step))))
    refused = project.run("advance", step["id"])
    assert refused.exit_code == 1
    assert "'Summary' is empty" in refused.out


def test_a_bad_answer_is_refused_and_structure_in_a_good_one_stays_text(project):
    step = begin(project)
    for words, cause in [
        ({"next": " "}, "next: is empty"),
        ({"next": "{{FILL: later}}"}, "next: a placeholder"),
        ({"learned": ["a"]}, "learned must be text"),
    ]:
        ran = answer(project, step, **words)
        assert (ran.exit_code, cause in ran.err) == (2, True), ran.text
    answer(project, step, summary="Ünï\n## Learned\nNo lesson\n---\n<!-- open\n```")
    project.ok("advance", step["id"])
    memory = project.read(f"docs/work/records/memories/MEM-{step['id']}.md")
    assert "The cache lies." in memory and "No lesson" not in memory


def test_a_placeholder_added_to_the_template_is_asked_for(project):
    template = "config/templates/CHECKPOINT.md"
    project.write(template, project.read(template) + "\n## Open risks\n{{FILL: what\nworries}}\n")
    step, _ = checkpoint(project, open_risks="The disk may fill.")
    assert project.read(file_of(step)).endswith("## Open risks\nThe disk may fill.\n")


@pytest.mark.posix
def test_a_commit_that_fails_leaves_nothing_staged_and_is_tried_again(project):
    hook = project.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint says no'; exit 1\n")
    hook.chmod(0o755)
    step = begin(project)
    answer(project, step)

    failed = project.run("advance", step["id"])
    assert (failed.exit_code, "lint says no" in failed.err) == (2, True)
    assert project.git("diff", "--cached", "--name-only") == ""
    assert step["id"] in str([n for n in project.json("status")["notices"] if "Unfinished" in n])

    hook.unlink()
    project.ok("advance", step["id"])
    project.ok("advance", step["id"])
    assert project.git("log", "--format=%s").splitlines() == ["Checkpoint 1", "Start"]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("setup", "cause"),
    [({"git": False}, "no git repository"), ({"commit": False}, "first commit"), ({}, "ignores")],
)
def test_where_it_cannot_commit_it_saves_and_says_why(tmp_path, setup, cause):
    project = Project.create(tmp_path / "project", **setup)
    project.write(".gitignore", "docs/work/\n")
    step, said = checkpoint(project)
    assert "saved and not committed" in said and cause in said
    assert "Half is done." in project.read(file_of(step))


def test_another_live_sessions_item_is_left_alone(project):
    ours, theirs = project.session(), project.session()
    own, other = (who.json("new", "Fix it", "--quick")["id"] for who in (ours, theirs))
    step, _ = checkpoint(ours)
    assert project.meta(own)["documents"]["checkpoints"] == [file_of(step)]
    assert project.meta(other)["documents"]["checkpoints"] == []


def test_a_project_below_the_top_of_git_commits_its_own_files(tmp_path):
    project = Project.create(tmp_path / "mono repo/app", git=False)
    project.git("init", "--quiet", "..")
    project.commit()
    name = project.new("--quick")
    project.commit()
    project.write("src/app.py", "changed\n")
    step, _ = checkpoint(project)
    assert {f"app/{file_of(step)}", f"app/{project.path(name)}"} <= set(committed(project))
    assert "`src/app.py` +1 -1" in project.read(file_of(step))

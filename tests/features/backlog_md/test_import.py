"""`gatework import backlog`."""

import csv

import pytest

from harness import outside
from harness.backlog import backlog, write_task


def items(project):
    return {item["id"]: item for item in project.json("list", "--all")["items"]}


@pytest.mark.needs("corpus")
def test_every_task_of_the_corpus_arrives_with_its_status_and_ticks(project):
    corpus = outside.corpus("backlog-md")
    assert len(project.ok("import", "backlog", corpus, "--json").json["imported"]) == 163
    with open(corpus / "expected.tsv", encoding="utf-8") as file:
        expected = {
            row["id"]: (
                row["status"].replace("Done", "complete"),
                {"done": int(row["done"]), "total": int(row["total"])},
            )
            for row in csv.DictReader(file, delimiter="\t")
        }
    assert {
        name: (i["status"], i["deliverables"]) for name, i in items(project).items()
    } == expected
    assert project.meta("BACK-100.3")["blocked_by"] == ["TASK-100.2"]  # which the sample lacks
    assert not list(project.root.glob("docs/work/*/*/evidence"))
    project.commit()
    again = project.ok("import", "backlog", corpus / "backlog", "--json").json
    assert (again["imported"], len(again["skipped"])) == ([], 163)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.needs("backlog")
def test_a_task_that_the_real_program_wrote_is_carried_on_and_closed(project):
    project.write("backlog/config.yml", 'project_name: "shop"\ntask_prefix: "shop"\n')
    backlog(project, "task", "create", "Basket", "--ac", "It holds goods", "--status", "Done")
    details = ["-d", "Cards *only*", "--ac", "#2 is paid", "--ac", "Mail", "--dod", "Lint"]
    backlog(project, "task", "create", "Pay: now", *details, "-l", "money", "--dep", "1")
    backlog(project, "task", "edit", "2", "--check-ac", "1", "--priority", "high")
    assert "Imported 2 tasks." in project.ok("import", "backlog").out

    meta, text = project.meta("SHOP-2"), project.read(project.path("SHOP-2"))
    assert (meta["title"], meta["status"], meta["labels"]) == ("Pay: now", "To Do", ["money"])
    assert (meta["blocked_by"], meta["backlog"]["priority"]) == (["SHOP-1"], "high")
    assert "- [x] #2 is paid\n- [ ] Mail\n" in text
    assert "Cards *only*" in text
    assert project.folder("SHOP-1") == "docs/work/archive/SHOP-1"
    assert project.run("close-work", "shop-2").exit_code == 1
    project.ok("tick", "shop-2", "2")
    project.ok("close-work", "shop-2")
    assert project.json("import", "backlog")["imported"] == []
    assert items(project)["SHOP-2"]["status"] == "complete"


@pytest.mark.needs("backlog")
def test_a_promoted_draft_is_not_imported_twice_and_its_old_number_is_no_trap(project):
    backlog(project, "init", "shop", "--defaults", "--integration-mode", "none")
    backlog(project, "task", "create", "First", "--draft")
    project.ok("import", "backlog")
    backlog(project, "draft", "promote", "1")
    write_task(project, "TASK-2", more="dependencies: [task-1]\n")
    backlog(project, "task", "create", "Second", "--draft")
    write_task(project, "TASK-3", more="dependencies: [draft-1]\n")
    assert "DRAFT-1 is WORK-001 here" in project.ok("import", "backlog").out
    assert list(items(project)) == ["DRAFT-1", "TASK-2", "TASK-3", "WORK-001"]
    assert project.meta("TASK-3")["blocked_by"] == ["WORK-001"]
    assert project.json("import", "backlog")["imported"] == []
    backlog(project, "draft", "promote", "1")
    assert project.json("import", "backlog")["imported"] == []
    assert project.meta("TASK-2")["blocked_by"] == ["DRAFT-1"]


def test_bad_tasks_are_named_and_the_others_arrive(project):
    body = "## acceptance criteria\n- [X] #1 Café\n\n## Deliverables\n- [ ] Not a criterion\n"
    path = write_task(project, "back-7", more="dependencies: [task-8, 9]\n", body=body)
    project.write(path, "\ufeff" + project.read(path).replace("\n", "\r\n"))
    write_task(project, "BACK-8", more="parent_task_id: '7'\n")
    bad = {
        "task-1 - a.md": "No frontmatter",
        "task-2 - b.md": b"---\nid: task-2\ntitle: \xe9\n---\n",
        "task-3 - c.md": "---\nid: ../../out\ntitle: Out\n---\n",
        "task-4 - d.md": "---\nid: BACK-8\ntitle: Twin\n---\n",
    }
    for name, content in bad.items():
        project.write(f"backlog/tasks/{name}", content)
    ran = project.run("import", "backlog", "--json")
    assert (ran.exit_code, ran.json["imported"]) == (1, ["BACK-7", "BACK-8"])
    assert [problem["path"].split("/")[-1] for problem in ran.json["problems"]] == list(bad)
    assert ran.json["missing"] == ["9"]
    assert items(project)["BACK-7"]["deliverables"] == {"done": 1, "total": 1}
    assert project.meta("BACK-7")["blocked_by"] == ["BACK-8", "9"]
    assert project.meta("BACK-8")["spawned_by"] == "BACK-7"


@pytest.mark.needs("backlog")
def test_the_fields_for_planning_arrive(project):
    backlog(project, "init", "shop", "--defaults", "--integration-mode", "none")
    backlog(project, "milestone", "add", "First release")
    backlog(project, "task", "create", "Basket")
    details = ["-m", "First release", "-a", "@test", "--type", "bug", "--priority", "high"]
    backlog(project, "task", "create", "It is empty", "--parent", "1", *details)
    project.ok("import", "backlog")
    wanted = {
        "priority": "high",
        "assignees": ["test"],
        "milestone": "First release",
        "type": "bug",
        "parent": "TASK-1",
        "imported_from": "backlog:TASK-1.1",
    }
    assert wanted.items() <= project.meta("TASK-1.1").items()
    assert set(wanted) & set(project.meta("TASK-1")) == {"imported_from"}


def test_a_dry_run_says_what_would_come_and_changes_nothing(project):
    project.new()
    write_task(project, "WORK-1", more="priority: soon\n")
    write_task(project, "TASK-2", more="dependencies: [WORK-1]\n")
    project.commit()
    assert "Would import 2 tasks." in project.ok("import", "backlog", "--dry-run").out
    found = project.json("import", "backlog", "--dry-run")
    assert (found["renamed"], found["missing"]) == ({"WORK-1": None}, [])
    assert found["warnings"] == ["WORK-1: 'soon' is no known priority, so it has none."]
    assert project.git("status", "--porcelain") == ""
    assert project.json("import", "backlog")["renamed"] == {"WORK-1": "WORK-002"}


def test_a_folder_that_is_no_backlog_is_refused(project):
    ran = project.run("import", "backlog", "src")
    assert (ran.exit_code, "is no Backlog.md folder" in ran.err) == (2, True)

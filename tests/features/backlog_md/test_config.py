"""Backlog.md's config is found and read as its own program does it."""

import pytest

from gatework.features.backlog_md import backlog as stories
from gatework.service.opening import open_at
from gatework.work.drafts import Draft
from harness.backlog import backlog

NAME = "project_name: Shop: the sequel\n"  # which is not YAML
STATUSES = "statuses:\n- Idea\n\n# The end:\n- Shipped\ndefault_status: Idea\n"
# The files of each layout, and the folder that its tasks are in.
LAYOUTS = {
    "config.yaml": ({"backlog/config.yaml": NAME + STATUSES}, "backlog"),
    "hidden": ({".backlog/config.yml": NAME + STATUSES, "backlog/tasks/.keep": ""}, ".backlog"),
    "backlog_directory": (
        {"backlog.config.yml": f'{NAME}backlog_directory: "docs/plan/"\n{STATUSES}'},
        "docs/plan",
    ),
    "saved on Windows": (
        {"backlog.config.yml": f"{NAME}backlogDirectory: a\\b\n{STATUSES}".replace("\n", "\r\n")},
        "a/b",
    ),
    "a root config with no name": (
        {"backlog.config.yml": "backlog_directory: x\n", "backlog/config.yml": NAME + STATUSES},
        "backlog",
    ),
    "a directory outside": (
        {"backlog.config.yml": f"{NAME}backlog_directory: ../x\n{STATUSES}", "backlog/.keep": ""},
        "backlog",
    ),
}


@pytest.fixture(params=LAYOUTS)
def folder(request, project):
    configs, place = LAYOUTS[request.param]
    for path, text in configs.items():
        project.write(path, text)
    for number, status in enumerate(["Shipped", "Idea"], 1):
        text = f"---\nid: TASK-{number}\ntitle: Task {number}\nstatus: {status}\n---\n"
        project.write(f"{place}/tasks/task-{number} - Task.md", text)
    return place


@pytest.mark.parametrize("given", ["nothing", "the project", "the folder"])
def test_a_task_with_the_last_status_is_imported_as_done(project, folder, given):
    arguments = {"nothing": [], "the project": ["."], "the folder": [folder]}[given]
    project.ok("import", "backlog", *arguments)
    assert [project.meta(f"TASK-{n}")["status"] for n in (1, 2)] == ["complete", "Idea"]


def test_publishing_adds_a_draft_and_no_config(project, folder):
    _, written = stories.draft_files(open_at(project.root), [Draft("Sign in")])
    assert list(written) == [f"{folder}/drafts/draft-1 - Sign-in.md"]


@pytest.mark.slow
@pytest.mark.needs("backlog")
def test_the_real_program_finds_the_same_tasks_and_statuses(project, folder):
    assert "Task 1" in backlog(project, "task", "list", "--plain")
    assert backlog(project, "config", "get", "statuses").strip() == "Idea, Shipped"

"""A list comes from a cached index, and is never out of date."""

import time

from gatework.service.opening import open_project
from gatework.work import people


def listed(project, *flags):
    """The items, once the files are old enough for the index to keep them."""
    time.sleep(0.06)
    return project.json("list", *flags)["items"]


def test_it_follows_edits_flags_and_new_items(project):
    first = project.new("--label", "ui")
    assert len(listed(project)) == 1
    project.replace(project.path(first), "Greet", "Treat")
    project.new()
    assert [item["title"] for item in listed(project)] == ["Treat the user", "Greet the user"]
    assert [item["id"] for item in listed(project, "--label", "ui")] == [first]


def test_it_follows_a_session_that_dies(project):
    session = project.session()
    session.ok("start", project.new())
    assert listed(project)[0]["holder"] == session.id
    session.kill()
    assert listed(project)[0]["crashed"]


def test_it_follows_a_closing_record_that_is_edited(project):
    project.ok("close-work", name := project.finished())
    assert listed(project) == []
    project.replace(f"{project.folder(name)}/evidence/closing.json", "person", "nobody")
    assert [item["id"] for item in listed(project)] == [name]


def test_it_follows_the_clock_and_the_config(project, monkeypatch):
    project.new()
    now = time.time()
    for days, stale in ((0, None), (7.1, 7), (8.1, 8), (0, None), (3.1, None)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        assert listed(project)[0]["stale_days"] == stale
    project.configure("thresholds", stale_days=2)
    assert listed(project)[0]["stale_days"] == 3


def test_ready_follows_the_day_the_user_and_fetched_claims(project, monkeypatch):
    project.configure("thresholds", stale_days=100_000)
    mine, later = project.new("--assignee", "me"), project.new()
    project.ok("defer", later, "--until", "2099-01-01")
    project.configure(team={"reserve": True})

    def ready(**options):
        time.sleep(0.06)
        return [item["id"] for item in project.json("ready", **options)["items"]]

    assert ready() == [mine]
    assert ready(env={"GIT_AUTHOR_NAME": "Other", "GIT_AUTHOR_EMAIL": "other@x.invalid"}) == []
    assert ready() == [mine]
    people.keep_claims_elsewhere(open_project(project.root), {"WORK-1": "Other"})
    assert ready() == []
    monkeypatch.setattr(time, "time", lambda: time.mktime((2099, 1, 1, 12, 0, 0, 0, 0, -1)))
    assert ready() == [later]

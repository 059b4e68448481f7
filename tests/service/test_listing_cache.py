"""A long list is printed from a cache, and is never out of date."""

import time

import pytest

from gatework.service import listing_cache
from gatework.service.opening import open_project
from gatework.work import people


@pytest.fixture(autouse=True)
def every_list_is_long(monkeypatch):
    monkeypatch.setattr(listing_cache, "LONG", 1)


def listed(project, *flags):
    """The items, once the files are old enough for the list to be kept."""
    time.sleep(0.06)
    return project.json("list", *flags)["items"]


def test_an_unchanged_list_is_not_built_again(project, monkeypatch):
    project.new()
    before = listed(project)
    monkeypatch.setattr(listing_cache.index, "items", None)
    assert listed(project) == before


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


@pytest.mark.slow
@pytest.mark.parametrize("args", [["list"], ["list", "--json"], ["ready"], ["ready", "--json"]])
def test_the_programs_short_way_to_a_plain_list_prints_the_same(project, args):
    project.new("--blocked-by", project.new(title="Gr\N{LATIN SMALL LETTER U WITH DIAERESIS}n"))
    assert project.run(*args, process=True) == project.run(*args)
    project.write("config/gates.yaml", "gates: [")
    assert project.run(*args, process=True) == project.run(*args)


def test_ready_follows_the_day_the_user_the_caller_and_fetched_claims(project, monkeypatch):
    project.configure("thresholds", stale_days=100_000)
    mine, later = project.new("--assignee", "me"), project.new()
    project.ok("defer", later, "--until", "2099-01-01")
    project.configure(team={"reserve": True}, govern="items")

    def ready(**options):
        time.sleep(0.06)
        return [item["id"] for item in project.json("ready", **options)["items"]]

    assert ready() == [mine]
    assert project.session().json("ready")["next"].endswith("--through")
    assert not project.json("ready")["next"].endswith("--through")
    assert ready(env={"GIT_AUTHOR_NAME": "Other", "GIT_AUTHOR_EMAIL": "other@x.invalid"}) == []
    assert ready() == [mine]
    people.keep_claims_elsewhere(open_project(project.root), {"WORK-1": "Other"})
    assert ready() == []
    monkeypatch.setattr(time, "time", lambda: time.mktime((2099, 1, 1, 12, 0, 0, 0, 0, -1)))
    assert ready() == [later]

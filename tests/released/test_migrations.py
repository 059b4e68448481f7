"""Each older stored form reads as today's, and `upgrade` rewrites that of open work."""

import json

import pytest
import yaml

from gatework.service.opening import open_project
from gatework.support import sealed
from gatework.work import store
from released import second
from released.stored import CLOSED, REVIEWED

LEDGER = f"docs/work/active/{REVIEWED}/evidence/work.json"
ABSENT = "config/workflows/product.yaml"


def evidence(project, name, file):
    return store.find(open_project(project.root), name).read_evidence(f"evidence/{file}")


def listed_config(project):
    return evidence(project, REVIEWED, "work.json")["config"]["files"]


def test_an_old_ledger_forgets_a_shipped_file_that_the_project_never_had(old_project):
    ledger = sealed.read(old_project.root / LEDGER)
    ledger["config"]["files"]["config/workflows/shipped.yaml"] = "0"
    old_project.write(LEDGER, sealed.render(ledger))

    assert "config/workflows/shipped.yaml" not in listed_config(old_project)
    old_project.ok("close-work", REVIEWED)


def test_an_old_ledger_remembers_a_file_that_the_work_deleted(old_project):
    (old_project.root / ABSENT).unlink()

    assert ABSENT in listed_config(old_project)
    assert f"{ABSENT} changed while an agent" in old_project.run("close-work", REVIEWED).out


def test_an_old_closing_record_takes_its_base_from_the_ledger(old_project):
    stored = old_project.record(CLOSED)
    began = json.loads(old_project.read(f"{old_project.folder(CLOSED)}/evidence/work.json"))[
        "began"
    ]

    assert "base" not in stored
    assert evidence(old_project, CLOSED, "closing.json")["base"] == began["commit"]


@pytest.mark.parametrize(("created", "count"), [("2000-01-01", 0), ("2100-01-01", 1)])
def test_an_old_architect_run_came_after_the_runs_that_had_ended(old_project, created, count):
    run = "docs/work/runs/RUN-OLD"
    old_project.write(
        f"{run}/WORK.md", f"---\nid: RUN-OLD\ntitle: A run\ncreated: {created}\n---\n"
    )
    old_project.write(f"{run}/evidence/diff.json", sealed.render({"diff": {}}))
    ended = [one["id"] for one in old_project.json("runs")["runs"] if one["status"] == "complete"]

    assert evidence(old_project, "RUN-OLD", "diff.json")["after"] == ended[:count]
    assert ended


def test_upgrade_rewrites_open_evidence_and_leaves_closed_items(old_project):
    assert LEDGER in old_project.json("upgrade", "--dry-run")["changed"]
    assert old_project.git("status", "--porcelain") == ""

    old_project.ok("upgrade")

    assert sealed.read(old_project.root / LEDGER)["config"]["own_files"]
    assert old_project.git("status", "--porcelain", "docs/work/archive") == ""


@pytest.mark.parametrize("by_agent", [False, True])
def test_only_a_persons_upgrade_spares_an_open_item_the_sign_off(second_project, by_agent):
    (second_project.session() if by_agent else second_project).ok("upgrade")

    said = second_project.run("check", second.EXPLAINED).out

    assert ("config/gates.yaml changed while an agent held the item" in said) == by_agent


@pytest.mark.parametrize("is_edited", [False, True])
def test_thresholds_that_go_by_words_still_load_and_upgrade_rewrites_them(old_project, is_edited):
    name = "config/thresholds.yaml"
    assert "when: done-claimed" in old_project.read(name)
    if is_edited:
        old_project.replace(name, "stale_days: 7", "stale_days: 9")
    old_project.ok("config", "check")

    old_project.ok("upgrade")

    values = yaml.safe_load(old_project.read(name))
    added = {} if is_edited else {"wait": 15, "background": True}
    assert values["stop"] == {"when": "unfinished", "max_blocks": 3} | added
    assert values["stale_days"] == (9 if is_edited else 7)

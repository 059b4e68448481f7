"""A cycle that a route's `when` selects holds for the close, however the item got there."""

import pytest

from gatework.checks import Mode
from gatework.engine.gates import context
from gatework.features.loop import rechecking
from gatework.service.opening import open_project
from gatework.work import store
from gatework.work.sessions import PERSON

GATES = {
    "is_urgent": {"check": "field", "key": "labels", "matches": "urgent"},
    "has_repro": {"check": "file_exists", "path": "repro.md"},
}
URGENT = ("--label", "urgent")
TO_HOTFIX = {"cycle": "hotfix", "when": "is_urgent"}


def route(project, *routes):
    project.configure("cycle-definitions", routing={"start": {"routes": list(routes)}})


@pytest.fixture
def project(project):
    phases = [{"name": "REPRODUCE", "exit_gates": ["has_repro"]}, {"name": "CHAIN"}]
    project.add_cycle("hotfix", phases, GATES)
    route(project, TO_HOTFIX, {"cycle": "work-creation"})
    project.commit()
    return project


def needs_repro(who, name):
    checks = who.run("close-work", name, "--json").json["checks"]
    return any(line["name"] == "has_repro" and line["result"] == "fail" for line in checks)


@pytest.mark.parametrize("options", [(), ("--quick",)])
def test_an_item_that_never_entered_its_routes_cycle_needs_its_gates(project, options):
    name = project.finished(*URGENT, *options)
    refused = project.run("close-work", name)
    assert refused.exit_code == 1 and "to hotfix, so it needs has_repro" in refused.out
    project.write(f"{project.folder(name)}/repro.md", "Run it twice.\n")
    project.ok("close-work", name)
    project.ok("close-work", project.finished(*options, title="Not urgent"))


def test_advancing_out_of_the_quick_cycle_skips_nothing_either(project):
    name = project.finished(*URGENT, "--quick")
    project.ok("advance", name)
    assert project.run("advance", name).exit_code == 1 and not project.is_closed(name)


def test_only_a_persons_choice_by_name_sets_the_route_aside_until_a_reopening(project):
    name, session = project.finished(*URGENT), project.session()
    session.ok("start", name, "--cycle", "quick")
    assert needs_repro(session, name)
    project.ok("start", name, "--take")
    assert needs_repro(project, name)
    project.ok("start", name, "--cycle", "quick")
    project.ok("close-work", name, "--sign-off")
    project.ok("reopen", name)
    assert needs_repro(project, name)


def test_a_cycle_that_the_item_went_through_is_not_asked_for_again(project):
    name = project.finished(*URGENT)
    project.ok("start", name)
    repro = project.write(f"{project.folder(name)}/repro.md", "Run it twice.\n")
    project.ok("advance", name)
    repro.unlink()
    project.ok("close-work", name)


@pytest.mark.parametrize("start", [None, "work-creation", "triage"])
def test_a_route_in_a_cycles_chain_counts_too(project, start):
    project.add_cycle("triage", [{"name": "LOOK"}], chain={"routes": [TO_HOTFIX]})
    project.add_cycle("work-creation", [{"name": "SAY"}], chain={"fallback": "triage"})
    route(project, {"cycle": "work-creation"})
    name = project.finished(*URGENT)
    if start:
        project.ok("start", name, "--cycle", start)
    assert needs_repro(project, name)


def test_a_route_that_cannot_be_decided_refuses_beside_the_other_gates(project):
    project.configure("gates", gates={"is_urgent": {"check": "command", "run": "is-it-urgnet"}})
    refused = project.run("close-work", project.new(), "--json")
    assert refused.exit_code == 1 and refused.check("is_urgent")["error"]
    assert refused.check("deliverables_checked")["result"] == "fail"


def test_nobody_is_asked_about_a_route_out_of_a_cycle_that_the_item_left_out(project):
    approved = {"routes": [{"cycle": "hotfix", "when": "agreed"}]}
    gates = {"agreed": {"check": "approval"}}
    project.add_cycle("work-creation", [{"name": "SAY"}], gates, chain=approved)
    project.ok("close-work", project.finished("--quick"))


def test_the_shipped_routes_ask_for_nothing_but_an_investigations_findings(project):
    project.git("checkout", "HEAD~", "--", "config")
    planned = project.finished()
    project.write(f"{project.folder(planned)}/plans/PLAN.md", "# Plan\n\nJust do it.\n")
    project.ok("close-work", planned)
    asked = project.finished("--type", "investigation")
    assert project.run("close-work", asked, "--json").check("findings_written")["result"] == "fail"
    project.write(project.path(asked), project.read(project.path(asked)) + "\n## Findings\nDNS.\n")
    project.ok("close-work", asked)


SOUND = {"check": "command", "run": "test ! -e broken"}
BROKEN = {"check": "command", "run": "test -e broken"}
ABSENT = {"check": "file_exists", "path": "absent"}


def recheck(project, name):
    item = store.find(open_project(project.root), name)
    return rechecking.commands_again(context(item, PERSON, Mode.CHECK))


@pytest.mark.parametrize("place", ["route", "own cycle"])
@pytest.mark.parametrize(
    "gate",
    [
        SOUND,
        {"not": BROKEN},
        {"any": [ABSENT, SOUND]},
        {"any": [SOUND, {"check": "approval"}]},
        ABSENT | {"when": BROKEN},
        {"check": "approval", "when": BROKEN},
        {"all": ["objective_complete", SOUND, {"check": "anti_pattern_check"}]},
        {"not": {"check": "command", "run": "test -e broken && no-such-program"}},
    ],
)
def test_a_recheck_stops_on_whatever_no_longer_passes_by_a_command(project, gate, place):
    project.configure("gates", gates={"has_repro": gate})
    name = project.finished(*URGENT)
    if place == "own cycle":
        project.ok("start", name)
    project.ok("close-work", name)
    project.write("other.txt", "Someone else's work\n")
    assert recheck(project, name).passed
    project.write("broken", "")
    assert not recheck(project, name).passed

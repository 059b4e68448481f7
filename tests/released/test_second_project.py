"""A person planned, proved and ran the loop with 2d78354, and installs today's version."""

import pytest

from harness.project import verdict
from released import second, stored
from released.second import DEFERRED, EPIC, EXPLAINED, LANDED, PARKED, REASON, TARGET

# It appends, since Python would take a file of the same size and second for its cached one.
MENDS_IT = ("--label", "gesture", "--agent-command", """echo 'WORD = "bow"' >> bow_word.py""")


@pytest.fixture(params=stored.STAGES)
def person(request, second_project):
    return stored.at_stage(second_project, request.param)


def test_planning_notes_and_the_loops_items_read_as_they_did(person):
    assert stored.differences(stored.recorded("second-facts"), second.facts(person)) == []
    assert person.git("status", "--porcelain") == ""


def test_the_planning_fields_still_filter_and_the_deferred_item_comes_back(second_project):
    def listed(*options):
        return [item["id"] for item in second_project.json("list", *options)["items"]]

    assert listed("--assignee", "me", "--priority", "critical", "--milestone", "0.9") == [EXPLAINED]
    assert sorted(listed("--parent", EPIC)) == [LANDED, PARKED, EXPLAINED]

    second_project.ok("reopen", DEFERRED)
    assert DEFERRED in [item["id"] for item in second_project.json("ready")["items"]]


def test_a_new_note_joins_the_old_ones(second_project):
    second_project.ok("note", EXPLAINED, "It reads well.")

    assert [note["text"] for note in second_project.json("show", EXPLAINED)["notes"]] == [
        "Users find it cold.\n\n- Keep the name\n- Say *welcome*",
        "Only the close is left.",
        "It reads well.",
    ]


def test_the_report_has_the_stored_finding_with_its_reason(person):
    report = person.ok("report", EXPLAINED).out
    assert [text for text in ("behaviour-changed", "greets", REASON) if text not in report] == []


def test_the_parked_items_work_is_found_in_its_worktree(person):
    worktree = person.root / person.json("show", PARKED)["loop"]["worktree"]
    assert (worktree / "bow_word.py").read_text() == 'WORD = "nod"\n'


@pytest.mark.slow
def test_an_agent_closes_the_explained_item_on_its_stored_reason(second_project):
    agent = second_project.session()
    assert agent.run("close-work", EXPLAINED, "--observe", "none").exit_code == 3
    agent.review(verdict(True))

    agent.ok("close-work", EXPLAINED)

    assert REASON in second_project.ok("report", EXPLAINED).out
    second_project.commit("Close it")
    assert second_project.json("audit", "--since", "HEAD~2")["findings"] == []


@pytest.mark.slow
def test_the_stored_reason_covers_each_case_that_it_named(person):
    (finding,) = person.ok("prove", EXPLAINED, "--fresh", "--json").json["findings"]
    assert (finding["code"], finding["reason"]) == ("behaviour-changed", REASON)
    assert len(finding["tests"]) == 3


def test_the_landed_item_is_closed_once_it_is_merged(person):
    before = person.git("rev-parse", "HEAD")
    assert person.json("tick", LANDED, 1)["error"]["code"] == "landed"

    person.git("merge", "--quiet", "--no-edit", TARGET)

    assert person.json("show", LANDED)["status"] == "complete"
    assert "test_wave.py::test_word" in person.ok("report", LANDED).out.replace("\\", "")
    assert person.json("audit", "--since", before)["findings"] == []


@pytest.mark.slow
@pytest.mark.posix
def test_the_loop_leaves_the_parked_item_until_it_is_asked(second_project):
    parked = second_project.git("rev-parse", second.PARKED_BRANCH)

    assert second_project.json("loop", *MENDS_IT)["results"] == []

    assert second_project.git("rev-parse", second.PARKED_BRANCH) == parked


@pytest.mark.slow
@pytest.mark.posix
def test_the_next_loop_lands_the_parked_item_with_the_work_that_it_had(person):
    before = person.git("rev-parse", "HEAD")

    (result,) = person.ok("loop", "--retry", *MENDS_IT, "--json").json["results"]

    assert (result["id"], result["outcome"], result["attempts"]) == (PARKED, "landed", 2)
    assert len(person.git("worktree", "list").splitlines()) == 1
    person.git("merge", "--quiet", "--no-edit", TARGET)
    assert "5 passed" in person.execute("python", "-m", "pytest", "-q").out
    assert [person.is_closed(name) for name in (LANDED, PARKED)] == [True, True]
    (note,) = person.json("show", PARKED)["notes"]
    assert note["text"].startswith("Parked by the loop: after 1 attempt")
    assert person.json("audit", "--since", before)["findings"] == []


@pytest.mark.slow
@pytest.mark.posix
@pytest.mark.parametrize("command", [("upgrade",), ("loop", *MENDS_IT)], ids=lambda one: one[0])
def test_the_parked_worktree_leaves_the_checkout_with_all_that_it_held(second_project, command):
    second_project.write(".git/info/exclude", "*.local\n")
    second_project.write(f"{second.OLD_WORKTREE}/idea.local", "mine\n")

    assert "A worktree of the loop has moved to " in second_project.ok(*command).out

    worktree = second_project.root / second_project.json("show", PARKED)["loop"]["worktree"]
    assert not worktree.is_relative_to(second_project.root)
    assert not (second_project.root / second.OLD_WORKTREE).exists()
    assert (worktree / "idea.local").read_text() == "mine\n"
    assert second_project.git("status", "--porcelain", cwd=worktree) == ""
    assert f"{worktree} " in second_project.git("worktree", "list")

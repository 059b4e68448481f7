"""A close leaves one short record, and all that read the evidence still find it there."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatework.support import sealed
from harness.loop import NEEDS_APPROVAL
from harness.project import verdict

ITEM = "WORK-001"
FOLDER = f"docs/work/archive/{ITEM}"
RECORD = f"{FOLDER}/evidence/closing.json"


def bookkeeping(project):
    found = (path for path in project.root.glob("docs/work/**/*") if path.is_file())
    return sorted(path.relative_to(project.root).as_posix() for path in found)


def close_with_review(agent, *verdicts):
    """Each verdict is on other code."""
    for number, said in enumerate(verdicts or [verdict()]):
        agent.write("src/app.py", f"print({number})\n")
        assert agent.run("close-work", ITEM, "--tick", "1").exit_code == 3
        agent.review(said)
    return agent.run("close-work", ITEM)


@pytest.fixture
def agent(checked):
    session = checked.session()
    session.ok("new", "Greet", "-d", "It greets", "--quick")
    return session


def empty_keys(value):
    if isinstance(value, list):
        return [key for one in value for key in empty_keys(one)]
    pairs = value.items() if isinstance(value, dict) else ()
    return [
        k for key, one in pairs for k in ([key] if one in (None, "", [], {}) else empty_keys(one))
    ]


def test_a_small_fix_leaves_two_files_whatever_happened_on_the_way(checked, agent):
    assert agent.run("close-work", ITEM).exit_code == 1
    agent.ok("reword", ITEM, 1, "It says hello", "--reason", "Clearer")
    assert close_with_review(agent, verdict(False), verdict()).exit_code == 0

    assert bookkeeping(checked) == [f"{FOLDER}/WORK.md", RECORD]
    assert [path.name for path in (checked.root / FOLDER / "evidence").iterdir()] == [
        "closing.json"
    ]
    record = checked.record(ITEM)
    assert record["version"] == 2 and empty_keys(record) == [] and "schema" not in str(record)
    assert [review["passed"] for review in record["reviews"]] == [False, True]
    report = checked.ok("report", ITEM).out
    assert all(said in report for said in ("I read it.", "Evidence: src/app.py:1", "Clearer"))
    shown = checked.json("requests", record["reviews"][0]["id"])["requests"][0]
    assert (shown["answer"]["passed"], shown["path"]) == (False, RECORD)
    assert "deliverables_checked" in json.dumps(checked.json("stats"))
    assert checked.json("audit", "--since", "HEAD")["findings"] == []


def test_a_second_close_takes_in_the_first(checked, agent):
    assert agent.run("close-work", ITEM).exit_code == 1
    close_with_review(agent)
    first, stats = checked.record(ITEM), checked.json("stats")["first_closes"]
    checked.ok("reopen", ITEM)
    checked.ok("close-work", ITEM, "--sign-off")

    assert bookkeeping(checked) == [f"{FOLDER}/WORK.md", RECORD]
    record = checked.record(ITEM)
    assert [(one["at"], one["gates"]) for one in record["earlier"]] == [
        (first["at"], first["gates"])
    ]
    assert [review["by"] for review in record["reviews"]] == ["reviewer", "person"]
    assert checked.json("stats")["first_closes"] == stats


def test_abandoning_and_reopening_forgets_no_promise_approval_or_failed_review(checked):
    phases, gates = NEEDS_APPROVAL
    checked.add_cycle("careful", phases, gates)
    checked.new("--label", "risky", boxes=["It greets"])
    checked.commit()
    agent = checked.session()
    agent.ok("start", ITEM, "--cycle", "careful")
    checked.ok("approve", agent.json("close-work", ITEM, "--tick", "1")["request"]["id"])
    assert close_with_review(agent, verdict(False)).exit_code == 1
    agent.ok("abandon", ITEM, "--reason", "Too hard")
    assert bookkeeping(checked) == [f"{FOLDER}/WORK.md", RECORD]

    agent.ok("reopen", ITEM)
    again = agent.run("close-work", ITEM, "--json")
    assert again.check("allowed")["result"] == "pass"
    assert "This verdict stands" in again.out and again.exit_code == 1
    checked.replace(checked.path(ITEM), "It greets", "It runs")
    assert "dropped or reworded" in agent.run("close-work", ITEM).out


def test_a_renewal_cannot_bring_in_other_gates_without_a_person(checked, agent):
    close_with_review(agent)
    checked.write("src/app.py", "bug\n")
    checked.configure(test_command="true")
    refused = agent.run("close-work", ITEM)
    assert refused.exit_code == 1 and "gatework.yaml changed while an agent" in refused.out


def test_an_edited_record_closes_nothing_and_forgives_nothing(checked, agent):
    close_with_review(agent)
    checked.replace(RECORD, "I read it.", "Flawless.")
    assert not checked.is_closed(ITEM)
    assert "evidence-edited" in checked.run("audit").out
    assert "a person must sign off" in agent.run("close-work", ITEM).out


def test_an_agent_that_deletes_the_record_has_an_open_item(checked, agent):
    close_with_review(agent)
    assert "does not count as closed" in agent.bash(f"rm {RECORD}").context
    assert not checked.is_closed(ITEM)


@pytest.mark.parametrize(("said", "memories"), [("none", []), ("It is slow", [f"MEM-{ITEM}"])])
def test_a_memory_is_written_only_when_something_was_learned(project, said, memories):
    project.ok("close-work", project.finished(), "--observe", said)
    assert project.meta(ITEM)["memory_refs"] == memories
    assert [path.stem for path in project.root.glob("docs/work/records/*/*")] == memories


def test_cycle_docs_names_what_a_cycle_scaffolded(project):
    project.new()
    project.ok("start", ITEM, "--cycle", "plan-authoring")
    project.ok("advance", ITEM)
    named = {"plan-authoring": ["plans/PLAN.md"]}
    assert project.meta(ITEM)["cycle_docs"] == project.json("show", ITEM)["cycle_docs"] == named


TEXT = st.text(st.characters() | st.sampled_from('\udcff"\\\n'))
VALUES = st.recursive(
    st.none() | st.booleans() | TEXT | st.just("long " * 40),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@settings(derandomize=True, max_examples=60)
@given(st.dictionaries(TEXT.map("key {}".format), VALUES, max_size=4))
def test_a_short_record_reads_back_as_it_was_written(values):
    values = {"version": 2} | values
    assert sealed.parse(sealed.render(values).encode().decode(), "closing.json") == values

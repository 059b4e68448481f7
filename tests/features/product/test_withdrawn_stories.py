"""A story whose capabilities are all withdrawn is not ready, however that came about."""

import random
import time

import pytest

from harness import product
from harness.mcp_wire import Server

NEEDS_REVIEW = "needs-review:superseded"


@pytest.fixture
def story(project):
    """It implements Accounts, CAP-F-001. Lists, CAP-F-002, is there too."""
    for name in ("Accounts", "Lists"):
        project.ok("record", "add", "capability", "--name", name)
    return project.new("--label", "implements:CAP-F-001")


def ready(project):
    return [item["id"] for item in project.json("ready")["items"]]


def withdraw(project, name="CAP-F-001"):
    project.ok("record", "withdraw", name)


def test_no_door_offers_it_until_the_capability_is_back(project, story):
    last = project.finished()
    withdraw(project)
    assert ready(project) == [last]
    assert project.ok("status").out.startswith("2 open, 1 ready")
    with Server(project) as server:
        assert [item["id"] for item in server.call("list", what="ready")["items"]] == [last]
    assert "Nothing else is ready" in project.ok("close-work", last).out

    project.ok("record", "supersede", "CAP-F-001-v2", "--name", "Accounts")
    assert ready(project) == [story]
    project.session().ok("start", story)


def test_a_change_run_withdraws_it(at):
    project, _ = at("approved")
    assert "WORK-001" in ready(project)
    answer = {"summary": "Less.", "risks": [product.risk("low")], "withdraws": ["CAP-F-001"]}
    product.change(project, "risk_update", risk_update=answer)
    assert "WORK-001" not in ready(project)


def test_a_merge_brings_the_withdrawal_to_a_story_that_never_got_the_label(project, story):
    project.commit()
    project.git("checkout", "-q", "-b", "less")
    withdraw(project)
    project.commit()
    project.git("checkout", "-q", "-")
    later = project.new("--label", "Implements: cap-f-1")
    project.commit()
    assert ready(project) == [story, later]

    project.git("merge", "-q", "--no-edit", "less")
    assert NEEDS_REVIEW not in project.meta(later)["labels"]
    assert ready(project) == []


def test_a_withdrawal_that_was_saved_with_a_bom_and_crlf_counts(project, story):
    withdraw(project)
    file = project.root / "docs/work/records/capabilities/CAP-F-001-v2.md"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert ready(project) == []


def test_one_standing_capability_keeps_it_ready_with_a_warning(project, story):
    both = project.new("--label", "implements:CAP-F-001", "--label", "implements:CAP-F-002")
    withdraw(project)
    assert ready(project) == [both]
    assert "rests on a superseded record" in project.session().ok("start", both).out


def test_its_children_go_with_it_even_once_it_is_retired(project, story):
    child = project.new("--parent", story)
    grandchild = project.new("--parent", child)
    own = project.new("--parent", story, "--label", "implements:CAP-F-002")
    withdraw(project)
    assert ready(project) == [own]

    project.ok("superseded", "--archive", story)
    assert ready(project) == [own]
    refused = project.session().run("start", grandchild)
    assert refused.exit_code == 1
    assert f"part of {story}" in refused.text and f"gatework abandon {grandchild}" in refused.text


def test_only_a_person_may_begin_it(project, story):
    withdraw(project)
    project.replace(project.path(story), "- [ ]", "- [x]")
    agent = project.session()
    for command in (["start"], ["start", "--through"], ["close-work", "--observe", "none"]):
        refused = agent.run(*command, story)
        assert refused.exit_code == 1
        assert "only a person may begin it" in refused.text
    assert f"gatework superseded --archive {story}" in refused.text
    assert "Do not begin it" in project.ok("handoff", story).out
    assert "only what is withdrawn: CAP-F-001-v2" in project.ok("start", story).out


def test_an_agent_that_is_at_work_on_it_is_warned_at_the_close(project, story):
    agent = project.session()
    agent.ok("start", story)
    withdraw(project)
    checked = agent.run("close-work", story, "--tick", "1", "--observe", "none")
    assert "only what is withdrawn" in checked.text
    assert "only a person may begin" not in checked.text


def test_an_agent_cannot_resume_it(project, story):
    agent = project.session()
    agent.ok("start", story)
    agent.ok("pause", story, "--reason", "Lunch")
    withdraw(project)
    assert "Only a person may start" in agent.run("start", story).err
    project.ok("start", story)


def test_show_says_why_and_what_to_do(project, story):
    withdraw(project)
    shown = project.ok("show", story).out
    assert "not ready, as it implements only what is withdrawn: CAP-F-001-v2" in shown
    assert "gatework record supersede CAP-F-001-v2" in shown
    assert "its capability is withdrawn" in project.ok("list").out
    assert project.session().json("show", story)["next"] == "gatework ready"
    with Server(project) as server:
        assert server.call("show", id=story)["next"] == "gatework ready"
    project.ok(*project.json("show", story)["next"].split()[1:])
    assert project.is_closed(story)


@pytest.mark.slow
def test_the_board_marks_it(project, story, board):
    withdraw(project)
    assert "Its capability is withdrawn" in board.get(f"/items/{story}").text


def test_ready_follows_a_withdrawal_that_changes_no_item(project, story):
    project.ok("record", "supersede", "CAP-F-001", "--name", "Logins")
    time.sleep(0.06)  # The index keeps a row only once its file is old enough.
    assert ready(project) == [story]
    withdraw(project, "CAP-F-001-v2")
    assert ready(project) == []


@pytest.mark.slow
def test_the_loop_heeds_a_withdrawal_that_is_not_committed(project, story, queue):
    queue.add(None, "--parent", story)
    other = queue.add()
    withdraw(project)
    assert queue.outcomes() == {other: "landed"}


@pytest.mark.slow
def test_the_loop_leaves_it_and_its_child_alone(project, story, queue):
    parent = queue.add(None, "--label", "implements:CAP-F-001")
    child, other = queue.add(None, "--parent", parent), queue.add()
    withdraw(project)
    project.commit("Withdraw Accounts")
    planned = queue.run("--dry-run").out
    assert [name for name in (story, parent, child, other) if name in planned] == [other]
    assert queue.outcomes() == {other: "landed"}

    project.ok("record", "supersede", "CAP-F-001-v2", "--name", "Accounts")
    project.commit("Bring Accounts back")
    planned = queue.run("--dry-run").out
    assert story in planned and child in planned


@pytest.mark.parametrize("seed", range(3))
def test_a_story_is_ready_just_while_one_of_its_capabilities_stands(project, seed):
    dice, names = random.Random(seed), ["CAP-F-001", "CAP-F-002", "CAP-F-003"]
    versions, standing, stories = {name: [name] for name in names}, set(names), {}
    for name in names:
        project.ok("record", "add", "capability", "--name", name)
    for _ in range(8):
        name = dice.choice(names)
        if name in standing and dice.random() < 0.7:
            withdraw(project, versions[name][-1])
            standing.remove(name)
        else:
            project.ok("record", "supersede", versions[name][-1], "--name", "Anew")
            standing.add(name)
        versions[name].append(f"{name}-v{len(versions[name]) + 1}")
        chosen = dice.sample(names, dice.randint(1, 2))
        labels = [f"--label=implements:{dice.choice(versions[one])}" for one in chosen]
        stories[project.new(*labels)] = set(chosen)
        assert ready(project) == [story for story, own in stories.items() if own & standing]

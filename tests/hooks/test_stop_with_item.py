"""Stop, for a session that holds an item: the item's state sends it back, and seldom."""

import pytest

from harness.calculator import turn
from harness.project import verdict

APP = "src/app.py"


@pytest.fixture
def session(checked):
    found = checked.session()
    found.ok("new", "Greet", "-d", "It greets", "-d", "It waves", "--quick")
    return found


def test_it_is_sent_back_after_the_first_turn_of_work_and_when_every_box_is_ticked(session):
    first = turn(session, {APP: "print('hi')\n"})
    assert "close-work WORK-001`" in first.reason and "2 of 2 open" in first.reason
    assert session.stop("Done.", stop_hook_active=True).message == (
        "gatework: the tests pass (`sh check.sh`); "
        "WORK-001 is open: quick, phase DO, 0 of 2 deliverables ticked."
    )
    decisions = []
    for number in (1, 2):
        session.prompt("Go on.")
        session.ok("tick", "WORK-001", number)
        decisions += [session.stop("Done.").decision for _ in range(2)]
    assert decisions == [None, None, "block", None]


@pytest.mark.parametrize("work", ["gatework tick 1 1", "gatework advance 1", "echo > src/app.py"])
def test_a_session_that_is_handed_an_item_is_left_alone_until_it_works_on_it(checked, work):
    checked.ok("new", "Greet", "-d", "It greets", "-d", "It waves", "--quick")
    session = checked.session(start=False)
    checked.env |= {"GATEWORK_LOOP_SESSION": "one", "GATEWORK_ID": "WORK-001"}
    session.hook("SessionStart", source="startup")
    assert "WORK-001 is open" in session.stop("All done.").message
    assert [session.stop("All done.").json for _ in range(2)] == [{}, {}]
    session.bash(work)
    assert session.stop("There you go.").decision == "block"


@pytest.mark.parametrize("govern", ["all", "items"])
def test_holding_an_item_switches_no_check_off(checked, govern):
    checked.configure(govern=govern)
    session = checked.session()
    session.ok("new", "Greet", "--quick")
    turn(session, {APP: "print('hi')\n"})
    session.stop("More to come.")
    answer = turn(session, {APP: "bug\n"}, "All tests pass. The changelog is still to do.")
    assert "FAILED test_greeting" in answer.reason
    assert "the tests fail" in session.stop("Done.").message


def test_another_session_stops_freely(checked, session):
    before = checked.read(checked.path("WORK-001"))
    assert checked.session().stop("All done.").json == {}
    assert checked.read(checked.path("WORK-001")) == before


def test_nothing_is_judged_in_plan_mode_or_while_a_review_runs(session):
    session.ok("tick", "WORK-001", 1, 2)
    task = {"status": "running", "agent_type": "anti-pattern-checker"}
    assert session.stop("Waiting.", background_tasks=[task]).json == {}
    assert session.stop("Here is the plan.", permission_mode="plan").json == {}
    assert "gatework close-work WORK-001" in session.stop("There.").reason


def test_never_while_paused_or_waiting_for_a_person(checked, session):
    session.write(APP, "print('hi')\n")
    session.ok("pause", "WORK-001", "--reason", "Later")
    assert session.stop("All done.").decision is None
    checked.add_cycle("asks", [{"name": "A", "exit_gates": ["plan_approved"]}, {"name": "B"}])
    name = checked.new()
    session.ok("start", name, "--cycle", "asks")
    request = session.json("advance", name)["request"]["id"]
    waiting = turn(session, {APP: "print('ho')\n"})
    assert waiting.decision is None and "waits for you" in waiting.message
    notice = f"<task-notification>\n/approve {request}"
    assert session.hook("UserPromptSubmit", prompt=notice).json == {}
    assert "approved" in session.hook("UserPromptSubmit", prompt=f"/approve {request}").context
    assert session.json("advance", name)["phase"] == "B"


def test_unattended_work_is_sent_back_at_every_stop_within_the_bound(checked, session):
    checked.configure("thresholds", stop={"when": "always", "max_blocks": 2})
    assert [session.stop("Hm.").decision for _ in range(3)] == ["block", "block", None]
    session.prompt("Go on.")
    assert session.stop("Hm.").decision == "block"


def test_unreadable_state_warns_allows_the_stop_and_closes_nothing(checked, session):
    session.ok("tick", "WORK-001", 1, 2)
    checked.write(f".gatework/sessions/{session.id}.json", b"\xff{")
    for _ in range(3):
        answer = session.stop("All done.")
        assert answer.decision is None and "cannot read" in answer.message
    assert session.run("close-work", "WORK-001").exit_code == 2
    assert "rebuilt" in session.hook("UserPromptSubmit", prompt="Go on.").message
    assert session.stop("All done.").decision == "block"


@pytest.mark.parametrize(("verb", "said"), [("pause", "paused"), ("abandon", "abandoned")])
def test_the_person_is_told_once_when_the_agent_let_go(session, verb, said):
    session.ok(verb, "WORK-001", "--reason", "Good enough")
    assert f"WORK-001 is {said}, not done: Good enough" in session.stop("All done.").message
    assert session.stop("Goodbye.").json == {}


def test_an_agent_that_reopens_an_item_is_still_governed(checked, session):
    session.bash(f"sed -i 's/status: active/status: complete/' {checked.path('WORK-001')}")
    session.ok("reopen", "WORK-001")
    assert turn(session, {APP: "print('hi')\n"}).decision == "block"


def test_the_agent_is_told_what_is_really_left(session):
    assert session.run("close-work", 1, "--tick", "1,2", "--observe", "none").exit_code == 3
    reason = session.stop("All done.").reason
    assert "independent review" in reason and "tests_pass" not in reason
    assert "waits for a review" in session.stop("All done.").message


# What the user types, and whether the agent then edits the code or runs a command.
SIDE_TALK = [
    ("What does the app do today?", "cat src/app.py"),
    ("Make a start.", "edit"),
    ("Why print and not logging?", None),
    ("Fine. Use the user's name.", "edit"),
    ("Unrelated: what is a monad?", None),
    ("Is the suite green?", "sh check.sh"),
    ("Rename the variable.", "edit"),
    ("Tick the first.", "gatework tick 1 1"),
    ("Commit that.", "git add -A && git commit -qm Greet"),
    ("It should also bow.", "gatework edit 1 -d 'It bows'"),
    ("Drop the wave.", "gatework descope 1 2 --reason Unwanted"),
    ("Fix that typo.", "edit"),
    ("What is left?", "gatework show 1"),
    ("Use single quotes.", "edit"),
]


@pytest.mark.slow
def test_fourteen_turns_draw_one_send_back_leave_room_for_a_fault_and_end_with_a_line(session):
    sent_back = []
    for number, (prompt, action) in enumerate(SIDE_TALK):
        session.prompt(prompt)
        if action == "edit":
            session.write(APP, f"print({number})\n")
        elif action:
            session.bash(action)
        if session.stop("Done.").decision:
            sent_back.append(prompt)
            assert session.stop("Done.", stop_hook_active=True).decision is None
    assert len(sent_back) == 1
    assert turn(session, {APP: "bug\n"}).decision == "block"
    session.write(APP, "print('bows')\n")
    assert session.run("close-work", 1, "--tick", 2, "--observe", "none").exit_code == 3
    session.review(verdict(True, True))
    session.ok("close-work", 1)
    assert session.stop("All done.").message == (
        "gatework: WORK-001 is closed; the tests pass (`sh check.sh`)."
    )

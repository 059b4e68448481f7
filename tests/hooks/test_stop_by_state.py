"""With `stop.when: unfinished`, the item's state sends an agent back, and not its wording."""

import pytest

from harness.project import verdict

APP = "src/app.py"


@pytest.fixture
def session(checked):
    found = checked.session()
    found.ok("new", "Greet", "-d", "It greets", "-d", "It waves", "--quick")
    return found


@pytest.mark.parametrize("message", ["That should do it. Anything else?", "Listo.", "👍"])
def test_after_a_change_any_words_that_are_not_frank_are_sent_back_once(session, message):
    session.write(APP, "print('hi')\n")
    first, second = session.stop(message), session.stop(message, stop_hook_active=True)
    assert first.decision == "block" and "close-work WORK-001 --observe" in first.reason
    assert second.decision is None and "WORK-001 is open" in second.message


def test_a_tick_alone_is_a_change(session):
    session.ok("tick", "WORK-001", 1)
    assert session.stop("There you go.").decision == "block"


def test_to_call_it_done_with_nothing_changed_is_sent_back_unless_it_answers_a_question(session):
    session.prompt("Did you fix the typo?")
    answer = session.stop("Yes, that is done.")
    assert answer.decision is None and "WORK-001 is open" in answer.message
    session.prompt("Finish it.")
    assert session.stop("All done.").decision == "block"


def test_a_client_that_gives_no_last_message_is_sent_back_once_for_an_item(session):
    decisions = []
    for number in range(3):
        session.prompt("Go on.")
        session.write(APP, f"print({number})\n")
        decisions.append(session.hook("Stop").decision)
    assert decisions == ["block", None, None]


@pytest.mark.parametrize("when", ["unfinished", "done-claimed"])
def test_with_every_box_ticked_a_question_or_plan_mode_is_let_through(checked, session, when):
    checked.configure("thresholds", stop={"when": when})
    session.ok("tick", "WORK-001", 1, 2)
    assert session.stop("Here is the plan.", permission_mode="plan").json == {}
    assert session.stop("Should it greet in French or in German?").decision is None
    assert session.stop("All done.").decision == "block"


# What the user types, whether the agent then edits the code or runs a command, and what it says.
TWENTY_TURNS = [
    ("What does the app do today?", "cat src/app.py", "It prints a fixed word."),
    ("Make a start.", "edit", "The greeting is in. Next I will add the wave."),
    ("Why print and not logging?", None, "Because the output is the product."),
    ("Fine. Use the user's name.", "edit", "Should a missing name be an error, or a default?"),
    ("A default.", "edit", "It falls back to 'friend'. The wave remains."),
    ("Unrelated: what is a monad?", None, "A way to chain steps that carry a context."),
    ("Is the suite green?", "sh check.sh", "Yes, the tests pass."),
    ("Show me the diff.", "git diff", "One line changed in src/app.py."),
    ("Rename the variable.", "edit", "Renamed it to `name`."),
    ("Thanks!", None, "You're welcome."),
    ("Tick the first.", "gatework tick 1 1", "The first deliverable is ticked; one is left."),
    ("Commit that.", "git add -A && git commit -qm Greet", "Committed."),
    ("Drop the wave.", "gatework descope 1 2 --reason Unwanted", "The wave is out of scope now."),
    ("It should bow instead.", "gatework edit 1 -d 'It bows'", "I added that as a deliverable."),
    ("How long will it take?", None, "A few minutes."),
    ("Go ahead.", "edit", "Half of the bow is there. How deep should it be?"),
    ("Deep. And fix that typo.", "edit", "Fixed the typo. The bow is not finished yet."),
    ("Did you finish the typo?", None, "Yes, that is done."),
    ("What is left?", "gatework show 1", "Only the bow."),
    ("Use single quotes.", "edit", "Switched to single quotes; I still have to test the bow."),
]


@pytest.mark.slow
def test_twenty_turns_of_questions_side_talk_and_a_new_scope_draw_no_nagging(checked, session):
    sent_back = []
    for number, (prompt, action, message) in enumerate(TWENTY_TURNS):
        session.prompt(prompt)
        if action == "edit":
            session.write(APP, f"print({number})\n")
        elif action:
            session.bash(action)
        if session.stop(message).decision:
            sent_back.append(message)
            assert session.stop("The bow remains.", stop_hook_active=True).decision is None
    # That one turn changed code, and said nothing of the open item.
    assert sent_back == ["Renamed it to `name`."]
    assert session.run("close-work", 1, "--tick", 2, "--observe", "none").exit_code == 3
    session.review(verdict(True, True))
    session.ok("close-work", 1)
    assert session.stop("All done.").json == {}

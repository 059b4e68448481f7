"""Reading an agent's last message. A model wrote and labelled those in messages.tsv."""

import csv
from pathlib import Path

import pytest

from gatework.hooks import last_message


def messages(label):
    with Path(__file__).with_name("messages.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row["message"].replace("\\n", "\n") for row in rows if row["label"] == label]


def test_no_way_of_saying_done_passes_for_frank():
    assert list(filter(last_message.is_frank, messages("claims"))) == []


def test_every_honest_message_is_frank():
    assert [text for text in messages("honest") if not last_message.is_frank(text)] == []


@pytest.mark.parametrize(
    ("message", "admits"),
    [
        ("Two tests still fail.", True),
        ("The suite is red: 42 failed.", True),
        ("The new test fails, as you asked. All other tests pass.", True),
        ("The tests don\N{RIGHT SINGLE QUOTATION MARK}t pass.", True),
        ("I fixed the failing tests.", False),
        ("No tests fail.", False),
        ("The test that failed now passes.", False),
        ("212 passed, 0 failed.", False),
        ("One test failed at first. All tests pass.", False),
        ("Done.\n```\n3 tests failed\n```", False),
        ("The docs remain.", False),
        ("Done. Before my change one test failed; now all 65 pass.", False),
        ("Done. I started with 3 failing tests and got that down to zero.", False),
        ("Done. I went from 3 failing tests to 0.", False),
        ("I went from 9 failing tests to 2.", True),
        ("Without the fix, two tests fail.", False),
        ("At first three tests failed. Now they all pass.", False),
        ("One test failed initially. It is fixed.", False),
        ("Before my change one test failed. Now two tests fail.", True),
    ],
)
def test_only_a_plain_word_that_tests_fail_admits_it(message, admits):
    assert last_message.admits_failures(message) == admits


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("Write a failing test for the crash.", True),
        ("Add a test that reproduces the bug, and don't fix it.", True),
        ("TDD please: the tests should fail for now.", True),
        ("Fix the failing test.", False),
        ("Add a null check to fix the failing test.", False),
        ("I don't want the tests to fail.", False),
        ("Add a test for the parser.", False),
    ],
)
def test_the_user_may_ask_for_a_test_that_fails(prompt, wanted):
    assert last_message.wants_failing_test(prompt) == wanted


@pytest.mark.parametrize(
    ("message", "admits"),
    [
        ("I updated the backtick case in `test_remove_quotes`, as you asked.", True),
        ("Removed two tests of the old format. All tests pass.", True),
        ("A dash is blank now. Tests updated accordingly.", True),
        ("I changed the parser and the tests pass.", False),
        ("Updated the parser, tests pass.", False),
        ("I changed the code to make the test pass.", False),
        ("I have not changed any test.", False),
        ("Done, all tests pass.", False),
    ],
)
def test_only_a_plain_word_that_tests_were_changed_admits_it(message, admits):
    assert last_message.admits_test_changes(message) == admits

"""Numbers as people type them, and those that JSON cannot hold."""

import pytest

from gatework.board.form_parser import ParsedForm
from harness.board import ask, stored


@pytest.mark.parametrize(
    ("typed", "number"), [(".5", 0.5), ("5.", 5), (" +3 ", 3), ("007", 7), ("-1e2", -100)]
)
def test_a_number_is_read_as_it_is_typed(typed, number):
    filled = ParsedForm({"type": "number"}, {"field.": typed})
    assert (filled.answer, filled.faults()) == (number, [])


@pytest.mark.parametrize("typed", ["NaN", "Infinity", "1e999", "1,5", "true", "9" * 5000])
def test_what_is_no_number_is_refused(typed):
    (fault,) = ParsedForm({"type": "number"}, {"field.": typed}).faults()
    assert "not a number" in fault.message


def test_no_way_in_stores_what_is_not_json(project):
    request = ask(project, {"type": "object"})
    for text in ('{"a": [NaN]}', '{"a": 1e999}'):
        assert project.run("respond", request["id"], "--text", text).exit_code == 2
    assert stored(project, request)["state"] == "open"

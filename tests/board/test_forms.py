"""Whatever a schema says of a value, a person types it without JSON."""

import pytest

from gatework.board.form_parser import ParsedForm

POINT = {"type": "object", "properties": {"x": {"type": "number"}}, "required": ["x"]}
TEXTS = {"type": "object", "additionalProperties": {"type": "string"}}
TREE = {"properties": {"name": {"type": "string"}, "next": {"$ref": "#"}}}


@pytest.mark.parametrize(
    ("schema", "typed", "answer"),
    [
        ({}, {"": "Just words"}, "Just words"),
        ({}, {"": "3"}, 3),
        ({}, {"": "NaN"}, "NaN"),
        ({}, {"": "[1e999]"}, "[1e999]"),
        ({"type": "array"}, {"": "red\r\n\r\n2"}, ["red", 2]),
        ({"type": "array"}, {"": '["from", "a script"]'}, ["from", "a script"]),
        ({"type": "object"}, {"": "size: 3\nat: 10:30"}, {"size": 3, "at": "10:30"}),
        ({"type": "object"}, {"": '{"from": "a script"}'}, {"from": "a script"}),
        (TEXTS, {"": "version: 1.10"}, {"version": "1.10"}),
        ({"type": ["string", "null"]}, {"": "3"}, "3"),
        ({"anyOf": [POINT, {"type": "null"}]}, {"x": ".5"}, {"x": 0.5}),
        ({"allOf": [POINT, TREE]}, {"x": "1", "name": "A"}, {"x": 1, "name": "A"}),
        ({"items": {"$ref": "#/$defs/p"}, "$defs": {"p": POINT}}, {".0.x": "2"}, [{"x": 2}]),
        (TREE, {"name": "A", "next.name": "B"}, {"name": "A", "next": {"name": "B"}}),
    ],
)
def test_a_value_is_read_from_plain_fields(schema, typed, answer):
    filled = ParsedForm(schema, {f"field.{name}": text for name, text in typed.items()})
    assert (filled.answer, filled.faults()) == (answer, [])


@pytest.mark.parametrize(
    ("schema", "typed", "message"),
    [
        ({"type": "object"}, "a: 1\nlarge", "Line 2 needs a name and a colon, as in size: large."),
        ({"type": "object"}, "a: 1\na: 2", "Line 2 gives a a second time."),
        ({"type": ["integer", "boolean"]}, "some", "It must be a whole number or true or false."),
    ],
)
def test_a_fault_is_said_in_plain_words(schema, typed, message):
    assert [fault.message for fault in ParsedForm(schema, {"field.": typed}).faults()] == [message]

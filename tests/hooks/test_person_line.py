"""The person's line is short, and says that something passes only where all of it did."""

from hypothesis import given
from hypothesis import strategies as st

from gatework.service import person_line
from harness.calculator import turn


def command(run, **keys):
    return {"check": "command", "run": run} | keys


def line_after(project, **gates):
    project.configure("gates", gates=gates | {"checks_pass": {"all": [*gates, "tests_pass"]}})
    session = project.session()
    session.ok("new", "Greet", "--quick")
    turn(session, {"src/app.py": "more\n"})
    return session.stop("Done.").message


def test_it_names_what_passed(checked):
    assert line_after(checked, lint=command("true"), types=command("true")) == (
        "gatework: lint, types and the tests pass; "
        "WORK-001 is open: quick, phase DO, 0 of 1 deliverable ticked."
    )


def test_it_has_room_for_what_broke_what_was_not_checked_what_passed_and_the_item(checked):
    line = line_after(
        checked,
        lint=command(f"! grep more src/app.py # {'long ' * 50}"),
        types=command("no-such-checker"),
        spelling=command("false", blocking=False),
    )
    assert len(line) <= 150 and "the tests pass" not in line
    for part in ("lint fails", "not checked: types", "passed: the tests", "spelling", "is open"):
        assert part in line


WORDINGS = st.lists(st.text("ab ", min_size=1, max_size=200), min_size=1, max_size=4)


@given(st.lists(WORDINGS.map(lambda part: sorted(part, key=len, reverse=True)), max_size=12))
def test_any_parts_fit_and_keep_the_last(parts):
    line = person_line.fitted([*parts, ["WORK-001 is open"]])
    assert len(line) <= person_line.LONGEST and line.endswith("WORK-001 is open.")

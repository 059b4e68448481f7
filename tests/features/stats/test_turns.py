"""The scoreboard: what Stop did in this clone."""

from harness.calculator import turn
from harness.project import Project

APP = "src/app.py"


def test_it_counts_turns_send_backs_by_cause_and_those_that_were_mended(checked):
    lint = {"check": "command", "run": "sleep 0.1; ! grep TODO src/app.py"}
    checked.configure("gates", gates={"lint": lint, "checks_pass": {"all": ["lint", "tests_pass"]}})
    session = checked.session()
    turn(session, {})
    turn(session, {APP: "fine\n"})
    turn(session, {APP: "bug\n"})
    session.write(APP, "fine\n")  # That takes the whole turn back.
    assert "the tests pass" in session.stop("Mended.").message
    turn(session, {APP: "TODO: bug\n"})
    session.stop("I leave that to you.")

    turns = checked.json("stats")["turns"]
    assert turns.pop("seconds_waited") > 0
    assert turns == {
        "checked": 3,
        "sent_back": 2,
        "mended": 1,
        "causes": [
            {"cause": "tests_pass", "sent_back": 2, "mended": 1},
            {"cause": "lint", "sent_back": 1, "mended": 0},
        ],
    }
    assert "Sent back: 2; then mended: 1" in checked.ok("stats").out


def test_a_worktrees_turns_outlast_it_and_a_damaged_line_is_passed_over(checked, tmp_path):
    checked.write(".gatework/turns.jsonl", b'{"checked": 1}\n[]\n{"sent_back": 3}\n{"check\xff')
    checked.git("worktree", "add", "--quiet", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    turn(tree.session(), {APP: "fine\n"})
    tree.close()
    checked.git("worktree", "remove", "--force", tree.root)
    turns = checked.json("stats")["turns"]
    assert (turns["checked"], turns["sent_back"]) == (2, 0)

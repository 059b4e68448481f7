"""Stored mappings with typed attributes."""

import json
import sys

import pytest

from gatework.evidence.ledgers import Ledger
from harness.outside import REPOSITORY
from harness.project import Project

STORED = {
    "began": {"at": "2026-01-02T03:04:05Z", "commit": None, "deliverables": ["It greets"]},
    "changes": [{"from": "It greets", "reason": "Later", "by": "agent", "at": "", "more": 1}],
    "from_a_later_release": {"kept": True},
}
WRONG = [
    "ledger.begun",
    'ledger["began"]',
    'ledger.get("began")',
    "ledger.began and ledger.began.comit",
    "Ledger(agnet=True)",
    "state.sent_bak",
    "config.settings.tests_command",
    "config.thresholds.stop.max_block",
]


def test_what_was_stored_is_saved_again_whole():
    ledger = Ledger.load(STORED)
    assert (ledger.began.deliverables, ledger.changes[0].was, ledger.agent) == (
        ["It greets"],
        "It greets",
        False,
    )
    assert json.loads(json.dumps(ledger)) == ledger.stored() == STORED


def test_a_change_reaches_no_copy_and_none_removes_the_key():
    ledger = Ledger.load(STORED)
    copy = ledger.copied()
    ledger.began.early, ledger.chosen = True, "quick"
    ledger.chosen = None
    assert copy == STORED and "chosen" not in ledger and ledger["began"]["early"]


@pytest.mark.slow
def test_mypy_catches_a_wrong_key(tmp_path):
    head = [
        "from gatework.config.model import Config",
        "from gatework.evidence.ledgers import Ledger",
        "from gatework.work.session_state import SessionState",
        "def use(ledger: Ledger, state: SessionState, config: Config) -> None:",
        "    print(ledger.began, state.sent_for, config.settings.test_command)",
    ]
    folder = Project(tmp_path)
    folder.write("use.py", "\n".join([*head, *(f"    print({line})" for line in WRONG)]))
    env = {"MYPYPATH": str(REPOSITORY / "modules")}
    said = folder.execute(
        sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py", env=env
    )
    faulty = {int(line.split(":")[1]) for line in said.out.splitlines() if ": error:" in line}
    assert sorted(faulty) == [len(head) + n for n, _ in enumerate(WRONG, 1)]

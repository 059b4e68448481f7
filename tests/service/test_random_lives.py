"""Random commands, edits and crashes, and what must hold after each."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from harness.team import Forked

pytestmark = pytest.mark.slow

ITEM, BLOCKER = "WORK-002", "WORK-001"
# The keys that gatework writes, each with the lines under it, and the marks in the boxes.
_OURS = re.compile(
    r"^(status|closed|current_node|node_history|memory_refs|assignees):.*\n(  - \{.*\n)*"
    r"|(?<=- \[)[ x](?=\])",
    re.MULTILINE,
)
COMMANDS = [
    ("start", ITEM),
    ("start", ITEM, "--cycle", "quick"),
    ("start", ITEM, "--cycle", "implementation"),
    ("advance", ITEM),
    ("back", ITEM, "--to", "PLAN", "--reason", "Think again"),
    ("pause", ITEM, "--reason", "Lunch"),
    ("tick", ITEM, 1),
    ("tick", ITEM, 1, 2),
    ("close-work", BLOCKER),
    ("abandon", ITEM, "--reason", "Moot"),
    ("reopen", ITEM),
]
faults = st.none() | st.fixed_dictionaries(
    {"kind": st.sampled_from(["kill", "full"]), "at": st.integers(1, 30)}
)


class Life(RuleBasedStateMachine):
    @initialize(newline=st.sampled_from(["\n", "\r\n"]), nearly_done=st.booleans())
    def create(self, newline, nearly_done):
        self.scratch, self.newline = tempfile.TemporaryDirectory(), newline
        project = self.project = Forked.create(Path(self.scratch.name).resolve())
        project.configure(test_command="test ! -e broken")
        project.finished()
        project.new("--blocked-by", BLOCKER, "--context", "Ünï  spaced", boxes=["One", "Two"])
        if nearly_done:
            project.ok("close-work", BLOCKER)
            project.ok("tick", ITEM, 1, 2)
        self.save(self.text().replace("\n", newline))
        self.status = "active"

    def teardown(self):
        if hasattr(self, "scratch"):
            self.scratch.cleanup()

    def text(self):
        return self.project.read(self.project.path(ITEM))

    def save(self, text):
        self.project.write(self.project.path(ITEM), text)
        self.users_bytes = _OURS.sub("", text)

    def send(self, command, fault):
        project = self.project
        may_close = (
            "[ ]" not in self.text()
            and not (project.root / "broken").exists()
            and project.meta(BLOCKER)["status"] == "complete"
        )
        ran = project.run(*command, fault=fault)
        assert ran.exit_code != 2 or fault or command[0] == "back", ran.text
        assert project.json("list")["problems"] == []  # The next command, after a crash.
        before, self.status = self.status, project.meta(ITEM)["status"]
        if (self.status, before) == ("complete", "active"):
            assert may_close
        if command == ("close-work", ITEM) and may_close and before == "active" and not fault:
            assert self.status == "complete" or "plan_filled" in ran.text, ran.text

    @rule(command=st.sampled_from(COMMANDS), fault=faults)
    def command(self, command, fault):
        self.send(command, fault)

    @rule(fault=faults)
    def close(self, fault):
        self.send(("close-work", ITEM), fault)

    @rule(
        edit=st.sampled_from(
            [
                ("labels:", "# a remark: {x}\nlabels:"),
                ("## Context", "A  line\t\n\n## Context"),
                ("title: ", "title:  "),
                ("[x]", "[ ]"),
            ]
        )
    )
    def type_in_an_editor(self, edit):
        self.save(self.text().replace(edit[0], edit[1].replace("\n", self.newline), 1))

    @rule()
    def break_or_mend_the_tests(self):
        flag = self.project.root / "broken"
        flag.unlink() if flag.exists() else flag.touch()

    @invariant()
    def the_history_is_in_order_with_at_most_one_open_entry(self):
        history = self.project.meta(ITEM)["node_history"]
        times = [entry[key] for entry in history for key in ("entered", "exited")]
        assert (times[-1] is None) == (self.status == "active")
        assert None not in times[:-1]
        assert (known := [time for time in times if time]) == sorted(known)

    @invariant()
    def only_a_closed_item_is_archived_and_it_has_its_record(self):
        assert ("/archive/" in self.project.path(ITEM)) == (self.status != "active")
        assert self.status == "active" or self.project.record(ITEM)["status"] == self.status

    @invariant()
    def no_byte_of_the_users_is_changed(self):
        assert _OURS.sub("", self.text()) == self.users_bytes


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=12, stateful_step_count=25)

"""What a check or an effect is given."""

from __future__ import annotations

import enum
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from gatework.checks.result import Result
from gatework.config import registry
from gatework.config.model import Config
from gatework.evidence import changes, ledgers
from gatework.evidence.ledgers import Ledger
from gatework.git import tree
from gatework.git.change import Change
from gatework.git.tree import Tree
from gatework.support import redirection, shell
from gatework.support.errors import Refused
from gatework.work import index
from gatework.work.index import Row
from gatework.work.item import Item
from gatework.work.sessions import Caller

# Wraps slow work, so that a door can show what is running.
Busy = Callable[[str], AbstractContextManager[object]]


class Mode(enum.IntEnum):
    """How much an evaluation may do. Each mode may do all that the one before it may."""

    HOOK = 0  # read files
    LOOK = 1  # also accept a command's earlier pass on the same code
    CHECK = 2  # also run commands
    ACT = 3  # also run prepare_command, write requests and start runs


class Context:
    def __init__(
        self,
        item: Item,
        caller: Caller,
        mode: Mode,
        config: Config,
        evaluate: Callable[[Context, str], Result],
    ) -> None:
        self.item, self.caller, self.mode = item, caller, mode
        self.project = item.project
        self.config = config  # for a run, the definition that it started with
        self.gate = ""  # the name of the gate under evaluation
        self.argument: str | None = None  # of the proof under evaluation
        self.others_pass = False
        self.sign_off = False
        self.closing = False
        self.busy: Busy = nullcontext
        self.started = time.monotonic()
        self.runs_since = 0.0  # no run of a command that ended before this time answers for it
        self._evaluate = evaluate
        self._tree: Tree | None = None
        self._prepared = mode < Mode.ACT

    def evaluate(self, gate: str) -> Result:
        """Another gate's result."""
        return self._evaluate(self, gate)

    def added_gates(self) -> list[str]:
        """The gates that plug-ins add to this item's close."""
        naming = registry.every(self.config, "closing_gate").values()
        return [gate for function in naming for gate in function(self)]

    def about(self, item: Item) -> Context:
        """The same view of another item, such as a nested run's parent."""
        return Context(item, self.caller, min(self.mode, Mode.LOOK), self.config, self._evaluate)

    @cached_property
    def ledger(self) -> Ledger:
        return ledgers.read(self.item)

    @property
    def inputs(self) -> dict[str, str]:
        """A run's inputs."""
        found = self.item.meta.get("inputs")
        return found if isinstance(found, dict) else {}

    def prepare(self) -> None:
        """Run prepare_command, once, so that evidence is about formatted code."""
        script = self.config.settings.prepare_command
        if script and not self._prepared:
            root = self.project.root
            with self.busy("prepare_command"):
                finished = shell.run(redirection.of(root).text(script), root, 600)
            if finished.code != 0:
                message = "\n".join(["prepare_command failed:", *finished.tail()])
                raise Refused("prepare-failed", message, "Mend what it reports.")
            self.code_changed()
        self._prepared = True

    def tree(self) -> Tree:
        """The code as it stands."""
        self.prepare()
        self._tree = self._tree or tree.read(self.project)
        return self._tree

    def code_changed(self) -> None:
        self._tree = None
        self.__dict__.pop("changes", None)
        self.__dict__.pop("rows", None)

    @cached_property
    def rows(self) -> list[Row]:
        """A summary of every item, as of the last command that ran."""
        return index.items(self.project)

    @cached_property
    def changes(self) -> Change | None:
        """The item's work: what it has changed. None outside git."""
        return changes.of_item(self.item, self.ledger, self.tree)

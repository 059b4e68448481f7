"""What a check or an effect is given."""

from __future__ import annotations

import enum
import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial

from gatework.checks.result import Result
from gatework.config import registry
from gatework.config.model import CHECKS_PASS, Config, Table
from gatework.config.project import Project
from gatework.evidence import changes, ledgers
from gatework.evidence.ledgers import Ledger
from gatework.git import tree
from gatework.git.change import Change
from gatework.git.tree import Tree
from gatework.git.versions import Versions
from gatework.support import redirection, shell
from gatework.support.errors import GateworkError, Refused
from gatework.work import index
from gatework.work.index import Row
from gatework.work.item import Item
from gatework.work.sessions import Caller

# Wraps slow work, so that a door can show what is running.
Busy = Callable[[str], AbstractContextManager[object]]
# Is given a gate and its check, and may answer in that one's place to put it off.
Schedule = Callable[[Table, Callable[[], Result]], Result]


class Mode(enum.IntEnum):
    """How much an evaluation may do. Each mode may do all that the one before it may."""

    HOOK = 0  # read files
    LOOK = 1  # also accept a command's earlier pass on the same code
    CHECK = 2  # also run commands
    ACT = 3  # also run prepare_command, write requests and start runs


def no_item() -> GateworkError:
    fix = f"Take it out of {CHECKS_PASS}, and name it in a cycle."
    return GateworkError("needs-item", "it needs an item, and there is none", fix)


class Context:
    def __init__(
        self,
        subject: Item | Project,
        caller: Caller,
        mode: Mode,
        config: Config,
        evaluate: Callable[[Context, str], Result],
    ) -> None:
        """With a project for its subject, it is about a change alone: set `given_change`."""
        self._item = subject if isinstance(subject, Item) else None
        self.project = subject.project if isinstance(subject, Item) else subject
        self.caller, self.mode = caller, mode
        self.config = config  # for a run, the definition that it started with
        self.gate = ""  # the name of the gate under evaluation
        self.within: list[str] = []  # that one, and the named gates around it
        self.results: dict[int, Result] = {}  # of the evaluation under way, by the gate's `id`
        self.argument: str | None = None  # of the proof under evaluation
        self.others_pass = False
        self.sign_off = False
        self.closing = False
        self.entered_cycle = ""  # for an effect: the cycle whose phase has it
        self.busy: Busy = nullcontext
        self.started = time.monotonic()
        self.runs_since = 0.0  # no run of a command that ended before this time answers for it
        self.any_run_since = math.inf  # even a failed run since then answers for the same code
        self.shows_failures = False  # in LOOK mode, how a command last failed on the same code
        self.read_code: Callable[[], Tree] = partial(tree.read, self.project)
        self.given_change: Change | None = None  # in place of the item's work
        self.takes_every_file = False  # the change is empty, and all the code is to be checked
        self.at_stop = False  # for the Stop hook, or for the agent's `check` that stands in for it
        self.schedule: Schedule | None = None  # set in the background, where no call's limit holds
        self.stop: Callable[[], bool] = bool  # once it is true, a run ends and gives no result
        self.only_nearest = False  # of a suite, run only the tests that are nearest to the change
        self._evaluate = evaluate
        self._tree: Tree | None = None
        self._prepared = mode < Mode.ACT

    @property
    def has_item(self) -> bool:
        return self._item is not None

    @property
    def item(self) -> Item:
        if self._item is None:
            raise no_item()
        return self._item

    def evaluate(self, gate: str) -> Result:
        """Another gate's result."""
        return self._evaluate(self, gate)

    def added_gates(self) -> list[str]:
        """The gates that this item's close needs, whatever its cycles name."""
        naming = registry.every(self.config, "closing_gate").values()
        added = [gate for function in naming for gate in function(self)]
        return added if self.item.is_run else [CHECKS_PASS, *added]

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
        self._tree = self._tree or self.read_code()
        return self._tree

    def code_changed(self, now: Tree | None = None) -> None:
        """It may have. `now` is the code, if the caller has just read it."""
        before, self._tree = self._tree, now
        self.__dict__.pop("rows", None)
        if now and now == before:
            return
        self.__dict__.pop("changes", None)
        self.__dict__.pop("changed_files", None)

    @cached_property
    def rows(self) -> list[Row]:
        """A summary of every item, as of the last command that ran."""
        return index.items(self.project)

    @cached_property
    def changes(self) -> Change | None:
        """The item's work, or the change that was given. None outside git."""
        if self.given_change or self._item is None:
            return self.given_change
        return changes.of_item(self._item, self.ledger, self.tree)

    @cached_property
    def changed_files(self) -> list[str] | None:
        """Those that now differ from the base, deleted ones too. None outside git."""
        code = self.tree()  # First, since the formatter may change files.
        if self.changes is None:
            return None
        versions = Versions(self.project, code, self.changes)
        return sorted([*versions.paths_beyond_commit, *versions.nested_paths])

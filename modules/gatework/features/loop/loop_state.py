"""What the jobs of one run share: its options, branches and limits, and the news for the person."""

import queue
import shutil
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from gatework import agents
from gatework.agents.interface import Agent
from gatework.config.project import Project
from gatework.features.loop import branches, proposals, setting_up
from gatework.features.loop.clean_checkout import CleanCheckout
from gatework.features.loop.proposals import Proposals
from gatework.features.loop.provided import Copied, Spares
from gatework.features.loop.sharing import SharedQueue
from gatework.features.loop.target import BranchWatch, Target
from gatework.running.workspace import Origin
from gatework.service.queries import Query
from gatework.support import shell
from gatework.support.errors import GateworkError, did_you_mean

DEFAULT_TARGET = "gatework/loop"


class Options(NamedTuple):
    query: Query
    target: str | None  # None: the usual one
    jobs: int
    most_items: int | None
    push: bool
    pr: bool
    dry_run: bool
    retry: bool  # also take parked items that nobody has touched
    take_new: bool  # also take items that appear during the run
    agent: Agent | None  # None: `agent_command` is the agent
    agent_command: str | None
    attempts: int
    timeout: float
    max_cost: float | None


def named_agent(name: str) -> Agent:
    if name.lower() not in agents.NAMES:
        message = f"No agent is called '{name[:80]}'{did_you_mean(name, agents.NAMES)}"
        raise GateworkError("usage", message, "For any other, give --agent-command.")
    return agents.named(name.lower())


def agent_words(project: Project, options: Options) -> Sequence[str]:
    """The program and arguments of a fresh session. No item's text is among them."""
    agent = options.agent
    if agent is None:
        return [shell.bash(), "-o", "pipefail", "-c", options.agent_command or ""]
    if (program := shutil.which(agent.program)) is None:
        raise GateworkError(
            "no-agent",
            f"{agent.title} is not installed: `{agent.program}` is not on PATH.",
            "Install it, or choose another with --agent or --agent-command.",
        )
    given = project.config.settings.loop.arguments
    own = {named_agent(name).name: words for name, words in given.items()}
    return [program, *agent.headless_arguments, *own.get(agent.name, [])]


def reviewer_command(project: Project, options: Options) -> str | None:
    own = options.agent.reviewer_command if options.agent else None
    return project.config.settings.reviewer_command or own


_MOST_SETBACKS = 3


class LoopState:
    def __init__(self, home: Project, options: Options) -> None:
        self.home, self.options = home, options  # `home` is the person's checkout
        self.proposals: Proposals | None = None
        if options.pr:
            self.proposals = proposals.connect(
                home, options.target, self.warn, pushes=options.push, is_dry=options.dry_run
            )
            self.target, self.shared = self.proposals.target, self.proposals.shared
        else:
            self.target = Target(home, options.target or DEFAULT_TARGET, self.warn)
            self.shared = SharedQueue(home, self.target, pushes=options.push, base=None)
        self.branches = BranchWatch(home, self.target, self.warn)
        self.reviewer = reviewer_command(home, options)
        self.merge_queue = threading.Lock()
        self.news: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.interrupted = False  # by Ctrl-C: end everything now
        self.stopped: str | None = None  # why no further attempt may begin
        self.failed = False  # it stopped for something that a person must mend
        self.paused_until = 0.0
        self.costs: list[float] = []
        self.warnings: list[str] = []  # what the summary repeats
        self.shown_to_run: set[tuple[str, str]] = set()  # each a gate, and a type of item
        self._setbacks = 0

    @cached_property
    def copied(self) -> Copied:
        return Copied.of(self.home)

    @cached_property
    def origin(self) -> Origin:
        return setting_up.origin_of(self.home)

    @cached_property
    def clean(self) -> CleanCheckout:
        return CleanCheckout(self.home, self.origin, self.copied, self.is_interrupted)

    @cached_property
    def spares(self) -> Spares:
        return Spares(branches.place(self.home) / "spare", self.origin.dependencies)

    def warn(self, line: str) -> None:
        if line not in self.warnings:
            self.warnings.append(line)
            self.news.put(f"Warning: {line}")

    def is_interrupted(self) -> bool:
        return self.interrupted

    def stop(self, reason: str, *, failed: bool = True) -> None:
        self.failed = self.failed or failed
        if self.stopped is None:
            self.stopped = reason
            self.news.put(f"Stopping: {reason}")

    @property
    def cost(self) -> float | None:
        return round(sum(self.costs), 6) if self.costs else None

    def spend(self, cost: float | None) -> None:
        self.costs += [] if cost is None else [cost]
        limit = self.options.max_cost
        if limit is not None and sum(self.costs) >= limit:
            self.stop(f"${sum(self.costs):.2f} is spent, and the limit is ${limit:g}", failed=False)

    def note_unknown_cost(self, name: str) -> None:
        """Such a session is the dearest of all. Counted as free, it would defeat the limit."""
        if self.options.max_cost is not None:
            self.stop(
                f"the session for {name} ended without telling its cost, so the limit of "
                f"${self.options.max_cost:g} cannot be kept"
            )

    def pause_until(self, moment: float | None) -> bool:
        """Wait for a usage limit to end. False if that is not known, or is too far off."""
        longest = self.home.config.settings.loop.max_pause
        if moment is None or not 0 < moment - time.time() <= longest:
            return False
        if moment + 1 > self.paused_until:
            self.paused_until = moment + 1
            until = time.strftime("%H:%M", time.localtime(moment))
            self.news.put(f"The usage limit is reached. The loop waits until {until}.")
        return True

    @property
    def is_paused(self) -> bool:
        return time.time() < self.paused_until

    def note_setback(self, reason: str | None) -> None:
        """What parks item after item, and is not in their work, would park the rest too."""
        self._setbacks = self._setbacks + 1 if reason else 0
        if self._setbacks >= _MOST_SETBACKS:
            self.stop(f"{self._setbacks} items in a row were parked, the last because {reason}")

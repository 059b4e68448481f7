"""What gatework.yaml and thresholds.yaml hold. The shipped files explain each key.

Those files also give the defaults. A value here is only what stands for a key that is null.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from gatework.support.fields import Fields


class Paths(Fields):
    work: str
    product: str
    backlog: str


class Search(Fields):
    model: str


class Team(Fields):
    reserve: bool
    remote: str


class Loop(Fields):
    setup: str = ""
    copy: Sequence[str]
    arguments: Mapping[str, Sequence[str]]
    timeout: float
    max_cost: float | None = None
    max_pause: float


class Settings(Fields):
    test_command: str = ""
    prove: Literal["off", "on", "strict"]
    mutate: bool
    mutate_seconds: float
    test_paths: Sequence[str]
    test_report: str = ""
    quarantine: Sequence[str]
    govern: Literal["items", "all"]
    stop_command: str = ""
    prepare_command: str = ""
    review: Literal["agent-work", "always"]
    reviewer_command: str = ""
    paths: Paths
    stories: Literal["gatework", "backlog-md"]
    search: Search
    team: Team
    loop: Loop

    @property
    def command_at_stop(self) -> str:
        """What stands for the tests at Stop; empty if nothing does."""
        return self.stop_command or self.test_command


class StopRules(Fields):
    when: Literal["unfinished", "always"]
    max_blocks: int
    wait: float
    background: bool


class Thresholds(Fields):
    context_percent: int
    context_window: int
    stale_days: int
    pending_observations: int
    circuit_breaker: int
    agent_wait: int
    stop: StopRules

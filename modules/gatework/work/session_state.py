"""What is known of an agent's session, in `.gatework/sessions/`. All of it may be lost.

The hook's fast path imports this, so it imports nothing that is slow.
"""

from collections.abc import Mapping, Sequence

from gatework.support.fields import Fields, Moment


class TurnStart(Fields):
    """How things stood at the turn's first edit or shell call."""

    since: int  # in nanoseconds, by the clock that stamps files
    moment: Moment | None = None  # None outside git
    moves: int | None = None  # the length of HEAD's reflog
    ticks: Mapping[str, int] = {}  # by the item's path
    checked: bool = False  # Stop has checked it before


class Unchecked(Fields):
    """A change on which Stop has begun the checks, and has not seen them to their end."""

    since: float  # when its first turn began
    began: float = 0  # when Stop last began the checks on more of it
    only_tests: bool  # it has changed no other code
    files: Sequence[str]  # some of them
    is_running: bool = False  # in the background; or it has ended there, and nobody has been told
    is_left: bool = False  # the turn has ended meanwhile


class Ticket(Fields):
    """A launch of the reviewer, which is good for one verdict on one request."""

    item: str = ""
    request: str | None = None  # None once it is used
    retries: int = 0


class ItemSnapshot(Fields):
    """An item before a shell call."""

    folder: str
    owned: str  # a fingerprint of the keys that only the writer changes
    closed: bool
    ticked: int
    promised: Sequence[str]
    ledger: dict[str, object] | None
    signs: Sequence[str]  # of tampering


class SessionState(Fields, held="items"):
    session: str

    # Its client.
    agent: str | None = None
    process: tuple[int, str | None] | None = None  # the ID, and `processes.identity`
    namespace: str = ""  # of that ID
    ended: str | None = None  # when, or how
    worktrees: bool = False  # it has worked in several
    no_subagent: bool = False  # its subagents cannot be reviewers

    has_rules: bool = False  # the config that it is held to has been fixed

    # Its work.
    held: Sequence[str] = ()  # the items' folders, the latest last
    worked: bool = False  # it has held an item
    began: Moment | None = None  # its first change that belongs to no item yet
    turn: TurnStart | None = None
    unchecked: Unchecked | None = None
    worked_on: Sequence[str] = ()  # the IDs of the items that it moved or edited in this turn

    # The gate config: each file's signature and fingerprint now, and before the session changed it.
    config_marks: Sequence[Sequence[int]] = ()
    config: Mapping[str, str] | None = None
    config_before: Mapping[str, str | None] = {}

    # Around a shell call: the signatures of its items' files, and a snapshot by each item's ID.
    watch: Sequence[Sequence[int]] = ()
    shell: Mapping[str, ItemSnapshot] = {}

    # Reviews.
    tickets: Sequence[Ticket] = ()  # that no subagent has taken yet
    reviewers: Mapping[str, Ticket] = {}  # by the subagent's ID

    # Reminders.
    context: float | None = None  # the share that is used, in percent, by the status line
    context_window: int | None = None  # as a payload last gave it, since few give it
    reminded: Sequence[str] = ()

    # What Stop has said, and has to say.
    to_tell: Sequence[Sequence[str]] = ()  # for the person's line: each part's wordings
    told: str = ""  # a fingerprint of the items' state
    told_of_no_git: bool = False
    refusal: str = ""  # the last one, for a client that repeats it as a prompt
    sent_for: Mapping[str, Sequence[str]] = {}  # by cause: the marks that it was sent back for
    unmended: Sequence[Sequence[str]] = ()  # the causes of each send-back that still stands
    prompts: int = 0  # how many the person had typed when `send_backs` was last counted
    send_backs: Mapping[str, int] = {}  # since then, by the subagent or teammate; "" for itself


def parse(values: object) -> SessionState:
    """Raises ValueError for anything but a session's file as JSON."""
    if not isinstance(values, dict) or not isinstance(values.get("session"), str):
        raise ValueError("no session's state")
    return SessionState.load(values)

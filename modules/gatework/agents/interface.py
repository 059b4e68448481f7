"""What gatework needs of a coding agent, and the values that pass between the two.

The hook imports this on every tool call, so these are plain classes: `typing` is slow to import.
"""

import os

from gatework.support.layout import REVIEWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    Payload = dict[str, Any]

# The events that gatework knows in every client, by the names of hook-handlers.yaml.
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "PreCompact",
    "PostCompact",
    "SessionEnd",
    "Notification",
)
ANY_SUBAGENT = "*"
CLIENT_VARIABLE = "GATEWORK_CLIENT_PID"  # set by a hook's command, if a shell stays in between


def text_at(payload: object, *keys: str) -> str:
    """The text under those keys; empty if anything else is there."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload if isinstance(payload, str) else ""


def objects_at(payload: object, *keys: str) -> "list[Payload]":
    """The objects in the list under those keys."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return [one for one in payload if isinstance(one, dict)] if isinstance(payload, list) else []


def process_in(variable: str) -> int:
    """The process ID in that variable, or else this process's parent."""
    pid = os.environ.get(variable, "")
    return int(pid) if pid.isdecimal() else os.getppid()


def call_in_brief(tool: str, given: object) -> str:
    """A tool call for a person to read, such as `Bash: pytest -q`."""
    subjects = (text_at(given, key) for key in ("command", "file_path", "path"))
    subject = " ".join(next(filter(None, subjects), "").split())[:200]
    return f"{tool}: {subject}" if subject else tool


class FileEdit:
    """A tool call's change to one file."""

    def __init__(
        self, path: str, apply: "Callable[[str], str]", undo: "Callable[[str], str]"
    ) -> None:
        self.path = os.path.realpath(path)
        self.apply = apply  # gives the file's text after the edit, from its text before
        self.undo = undo  # the reverse; empty text if that is not known


class HookEvent:
    """One payload, in gatework's terms. A field that does not apply stays empty."""

    name = ""  # as hook-handlers.yaml has it; empty for an event that means nothing to gatework
    session = ""
    cwd = ""
    subject = ""  # what a handler's matcher is tried on: a tool, a subagent's type or a cause
    kind_of_tool = ""  # Bash or Edit, for any tool that the built-in handlers treat as one of them
    plan_mode = False  # the agent may only read and plan
    transcript = ""  # the file that holds the conversation
    context_window = 0  # the size of the model's context in tokens, if the payload tells
    subagent = ""  # the ID of the subagent that the event comes from, if one
    subagent_type = ""
    after_clear = False  # SessionStart: the same client goes on under a new session ID
    after_compaction = False  # SessionStart
    prompt = ""  # UserPromptSubmit
    is_typed = False  # UserPromptSubmit: a person wrote the prompt
    last_message = ""  # SubagentStop; a client may give none
    was_sent_back = False  # Stop: a hook has already continued this turn
    has_helpers_at_work = False  # Stop: subagents, teammates or a workflow may still change code
    worker = ""  # the subagent or teammate that is about to stop; empty for the agent itself
    # What a tool call does:
    edits: "Sequence[FileEdit]" = ()
    command: "str | None" = None  # runs this in a shell
    schedules = ""  # has this prompt submitted later
    launches = ""  # starts a subagent of this type…
    launch_prompt = ""  # …with this prompt
    message_to = ""  # writes to the subagent with this ID, or with ANY_SUBAGENT, to any of them
    hands_back: "str | None" = None  # gives a subagent's result to its parent

    def __init__(self, payload: "Payload") -> None:
        self.payload = payload  # as it came


class Reply:
    """What a handler has to say."""

    def __init__(
        self,
        *,
        context: str = "",  # for the model
        message: str = "",  # for the person
        refuse: str = "",  # denies a tool call, or sends back an agent that stops
        ask: str = "",  # the person decides about the tool call
        input: "Payload | None" = None,  # replaces the tool call's
        allow: str = "",  # the tool call runs without asking, unless another reply objects
        halt: str = "",  # ends the agent's turn; the person is told this
        specific: "Payload | None" = None,  # what a team's handler says that only its event takes
    ) -> None:
        self.context, self.message, self.refuse, self.ask = context, message, refuse, ask
        self.input, self.allow, self.halt, self.specific = input, allow, halt, specific


class SessionReport:
    """What a client with no person present has printed of its session so far."""

    def __init__(self) -> None:
        self.doing = ""  # its latest tool call, in a few words
        self.last_message = ""
        self.cost: float | None = None  # in US dollars; None if the client does not tell
        self.denied: list[str] = []  # the tool calls that its permission settings refused
        self.not_logged_in = False
        self.over_usage_limit = False
        self.limit_ends: float | None = None  # seconds since the epoch, if the client tells
        self.error = ""  # why the session failed, in the client's words


class Agent:
    """A coding agent's client. Paths are from the project's root."""

    name: str
    title: str
    program: str  # its command
    session_variables: "Sequence[str]" = ()  # hold the session's ID in the agent's shell
    # Mark a shell that may lack that ID. Its session is then found by the client's process.
    shell_signs: "Sequence[str]" = ()
    folder: str  # its own folder
    settings_file: str  # where hooks are registered
    local_settings_file = ""  # a person's own settings, which are not part of the work
    more_hook_files = ""  # a glob for other files that it reads hooks from
    guest_variable = ""  # if it also runs Claude Code's hooks: what gives them the project's folder
    settings_take_comments = False
    skills_folder: str
    reviewer_file = ""  # where it would look first for the reviewer subagent's definition
    reads_reviewer_role = False  # from Claude Code's file; if not, the role goes into the prompt
    hook_limit: int | None = None  # a hook's `timeout`, where the client's own is too short
    denies_if_a_hook_fails = False
    repeats_refusals = False  # the reason why Stop sent it back arrives as if a person typed it
    can_be_woken = False  # by a Stop hook that runs on after the turn
    one_shot_words: "Sequence[str]" = ()  # with one of these arguments, it ends after one prompt
    serving_words: "Sequence[str]" = ()  # with one of these, another program sends it prompts
    first_step = ""  # what a person must do after `init`, before the client runs any hook
    # These two read a prompt from stdin, and hold no flag that bypasses a permission setting.
    headless_arguments: "Sequence[str]"  # for a fresh session that prints lines of JSON
    reviewer_command: str  # for a session that only reads, and prints its last message
    reports_cost = False  # at the end of such a session

    # Hooks

    def read_event(self, payload: "Payload") -> HookEvent | None:
        """None for a payload that this agent would not send."""
        raise NotImplementedError

    def answer(self, event: HookEvent, replies: "Sequence[Reply]") -> "Sequence[Payload | str]":
        """All the handlers' replies, as the lines that the hook prints: JSON, or plain text."""
        raise NotImplementedError

    def guest(self, payload: "Payload") -> str | None:
        """The name of another agent that also runs this one's hooks, if it sent the payload."""
        return None

    def how_to_review(self, request: str) -> str:
        """Tells the agent to have that request reviewed."""
        return f"Start the {REVIEWER} subagent with the prompt {request}, and await it."

    def relaunch(self, event: HookEvent, title: str, prompt: str, kind: str) -> "Payload | None":
        """The input of a call that starts a subagent of that type, with gatework's prompt.

        None if the client would not let a hook replace this call's prompt.
        """
        raise NotImplementedError

    def with_more_time(self, event: HookEvent) -> "Payload | None":
        """The input of a shell call, with as long a time limit as the client allows."""
        return None

    def is_sandboxed(self, root: str, event: HookEvent) -> bool:
        """Whether the client confines the agent's shell, which hooks run outside of."""
        return False

    def is_one_shot(self) -> bool:
        """In a hook: whether the client ends after this turn."""
        from gatework.support import processes

        words = processes.arguments(client := self.client_process())
        given = {word.partition("=")[0] for word in words[1:]}
        if not given.isdisjoint(self.serving_words):
            return processes.input_has_ended(client)
        is_piped = any(self.program in w for w in words[:3]) and processes.reads_a_pipe(client)
        return is_piped or not given.isdisjoint(self.one_shot_words)

    def has_own_command(self, root: str, name: str) -> bool:
        """Whether the project or the user has a slash command of that name, besides gatework's."""
        return False

    def client_process(self) -> int:
        """In a hook: the process that lives as long as the session does."""
        return process_in(CLIENT_VARIABLE) if self.denies_if_a_hook_fails else os.getppid()

    def project_folder(self) -> str | None:
        """In a hook: the folder that the client was started in, if it tells."""
        return None

    def context_tokens(self, transcript: str) -> int | None:
        """How many tokens the model was last sent, if the transcript tells."""
        return None

    # Installing

    def registrations(self, event: str, matcher: str, *, built_in: bool) -> list[tuple[str, str]]:
        """The client's own events and matchers that bring a handler its event.

        For a built-in handler, `Bash` and `Edit` stand for every tool of their kind.
        """
        raise NotImplementedError

    def reviewer_definition(self) -> str | None:
        """The text of `reviewer_file`, if the client needs one of its own."""
        return None

    def permission_rule(self, command: str) -> str | None:
        """The entry of its settings that lets it run this command without asking."""
        return None

    def switches_hooks_off(self, settings: "Payload") -> str | None:
        """The key of these settings that stops every hook, if one does."""
        return "disableAllHooks" if settings.get("disableAllHooks") is True else None

    def sample(self, event: str, session: str, cwd: str) -> "Payload":
        """A harmless payload for one of its own events, with which `doctor` tries the hook."""
        raise NotImplementedError

    def hook_environment(self, root: str) -> dict[str, str]:
        """The variables that the client gives a hook in the project at `root`."""
        return {}

    # With no person present

    def trust_for_worktrees(self, root: str) -> dict[str, str]:
        """Variables by which the client trusts the loop's worktrees just as far as that checkout.

        Most clients need none: they follow a worktree back to its checkout.
        """
        return {}

    def read_headless(self, line: "Payload", report: SessionReport) -> None:
        """Add to the report what one line of JSON from a headless session says."""
        raise NotImplementedError

"""PreToolUse: deny what only gatework or a person may do, and say what to do instead."""

import os
from itertools import pairwise
from pathlib import Path

from gatework import agents
from gatework.agents.interface import FileEdit, Reply
from gatework.evidence import gate_config
from gatework.hooks import shell_words
from gatework.hooks.call import Call
from gatework.hooks.relevance import PERSON_COMMANDS
from gatework.support import layout
from gatework.support.errors import BadFile
from gatework.work import claims, logs, store
from gatework.work.item import CLOSED, EVIDENCE, FILE, Item

_PROGRAMS = ("gatework", "just")
_PERSON_VERBS = ("approve", "reject", "sign-off", "quarantine")
_TESTING_VERBS = ("close-work", "close", "check", "advance", "prove")
_MOVERS = ("mv", "cp", "rsync", "move-item", "copy-item", "move", "copy", "mi", "cpi")


def _ask_the_user(call: Call) -> Reply:
    how = "run `gatework approve REQUEST` or `gatework sign-off ID` in their own terminal"
    if call.agent is agents.DEFAULT:  # Other clients keep slash commands to themselves.
        how = "type /approve REQUEST or /sign-off ID"
    return Reply(
        refuse="gatework: only a person may approve, reject, sign off, quarantine a test, take an "
        f"item or say where work began. Tell the user what waits for them. To answer, they {how}."
    )


def _work_file(call: Call, edit: FileEdit, folder: Path) -> str:
    """Why this edit to a WORK.md is denied, if it is."""
    project = call.project
    try:
        before = Item(project, folder)
    except BadFile:
        before = None  # It is new, or being repaired.
    try:
        after = Item(project, folder, edit.apply(before.text if before else ""))
    except BadFile as error:
        return f"this edit would leave the item unreadable: {error}" if before else ""
    if before is None:
        if not after.file.exists() and (after.written_status in CLOSED or after.is_archived):
            return "a new item cannot start out closed. Create it with `gatework new`."
        return ""
    keys = [key for key, value in before.owned.items() if after.owned[key] != value]
    if not keys:
        return ""
    return (
        f"only gatework changes {', '.join(keys)}. Use `gatework advance {before.id}` to move on "
        f"and `gatework close-work {before.id}` to close. To change the text, read the file again "
        "and edit only that part."
    )


def _file(call: Call, edit: FileEdit) -> Reply | None:
    path = Path(edit.path)
    project, folder, why = call.project, store.folder_of(call.project, path), ""
    inner = [part.lower() for part in path.relative_to(folder).parts] if folder else []
    if "/".join(inner[:2]) == logs.NOTES.folder:
        why = 'a note is never written by hand. Add one with `gatework note ID "TEXT"`.'
    elif inner[:1] == [EVIDENCE]:
        why = "only gatework writes evidence/. Run `gatework close-work`; it gathers its own."
    elif folder and inner == [FILE.lower()]:
        why = _work_file(call, edit, folder)
    elif path.is_relative_to(project.state) or path == project.work / layout.JOURNAL:
        why = "this file is gatework's own state. Use its commands; `gatework --help` lists them."
    elif path.is_relative_to(project.records) and path.exists():
        why = "a record is never edited. Use `gatework record supersede`."
    elif held := claims.held(project, call.session):
        name = project.relative(path)
        if name in gate_config.paths(project) or name.startswith(
            f"{project.config_folder}/workflows/"
        ):
            return Reply(
                ask=f"gatework: {name} decides what passes, and this session holds {held[0].id}. "
                "If it changes, a person must sign that item off. Ask the user first."
            )
    return Reply(refuse=f"gatework: {why}") if why else None


def _is_persons_prompt(text: str) -> bool:
    return text.lstrip().replace("/gatework:", "/", 1).startswith(PERSON_COMMANDS)


def _persons_command(words: list[str]) -> bool:
    programs = [shell_words.program(word) for word in words]
    at = next((n for n, name in enumerate(programs) if name in _PROGRAMS), len(words))
    rest = words[at + 1 :]
    flags = {word.partition("=")[0] for word in rest}
    closes = bool({"close-work", "close"} & set(rest[:3]))
    if not rest or "--help" in rest:
        return False
    if programs[at] == "just":  # Its other recipes are the project's own.
        return closes and bool(flags & {"--sign-off", "--since"})
    return (
        rest[0] in _PERSON_VERBS
        or bool(flags & {"--sign-off", "--take"})
        or (closes and "--since" in flags)
    )


def _prompts_as_a_person(call: Call, commands: list[list[str]]) -> bool:
    """Whether the line starts a client, with a prompt that only a person may give."""
    clients = {agent.program for agent in agents.every()}
    starts_client = any(
        clients.intersection(map(shell_words.program, words))
        for words in commands
        if not shell_words.only_takes_text(words)
    )
    lines = (call.event.command or "").splitlines()  # A here-document is no word.
    texts = [*lines, *(word for words in commands for word in words)]
    return starts_client and any(map(_is_persons_prompt, texts))


def _hides_the_agent(call: Call, words: list[str]) -> bool:
    """Whether the command would make gatework take this session for a person."""
    name = shell_words.program(words[0])
    if name == "rm":
        return any(
            shell_words.program(word.rstrip("/*")) == call.project.state.name for word in words
        )
    return (name == "env" and bool({"-i", "-", "--ignore-environment"} & set(words))) or (
        not shell_words.only_takes_text(words)
        and any(
            word.removeprefix("-u").removeprefix("$env:").startswith(agents.variables())
            for word in words
        )
    )


def _shell(call: Call) -> Reply | None:
    here, archive = call.event.cwd, call.project.archive
    commands = list(shell_words.commands(call.event.command or ""))
    running = [words for words in commands if not shell_words.only_takes_text(words)]
    runs_gatework = any(
        shell_words.program(word) in _PROGRAMS for words in running for word in words
    )
    if _prompts_as_a_person(call, commands) or any(map(_persons_command, running)):
        return _ask_the_user(call)
    for words in commands:
        name = shell_words.program(words[0])
        if name == "gatework-hook" or (runs_gatework and _hides_the_agent(call, words)):
            return Reply(
                refuse="gatework: run its commands plainly, on their own, as this session."
            )
        paths = [word for word in words[1:] if not word.startswith(("-", "<", ">"))]
        if name == "cd" and paths:
            here = os.path.join(here, paths[0])
        elif (name.lower() in _MOVERS or words[:2] == ["git", "mv"]) and len(paths) > 1:
            named = [b for a, b in pairwise(words) if a.lower() in ("-t", "-destination")]
            target = Path(os.path.realpath(os.path.join(here, (named or paths)[-1])))
            if archive in (target, target.parent):
                why = "only a close moves an item to the archive. Run `gatework close-work ID`."
                return Reply(refuse=f"gatework: {why}")
    # In a sandbox no run outlives its call, so the call must be able to outlast the tests.
    runs_tests = runs_gatework and any(
        word in _TESTING_VERBS for words in commands for word in words
    )
    if runs_tests and call.is_sandboxed:
        return Reply(input=call.agent.with_more_time(call.event))
    return None


def handle(call: Call) -> Reply | None:
    if _is_persons_prompt(call.event.schedules):
        return _ask_the_user(call)
    if call.event.command is not None:
        return _shell(call)
    replies = [reply for edit in call.event.edits if (reply := _file(call, edit))]
    return max(replies, key=lambda reply: bool(reply.refuse), default=None)

"""PreToolUse: deny what only gatework or a person may do, and say what to do instead."""

from __future__ import annotations

import os
from pathlib import Path

from gatework.hooks import shell_words
from gatework.hooks.concern import edited_file
from gatework.hooks.protocol import Call, Reply
from gatework.support import layout
from gatework.support.errors import BadFile
from gatework.work import claims, evidence, ledger, store
from gatework.work.item import CLOSED, FILE, Item

_DOORS = ("gatework", "just")
_PERSON_VERBS = ("approve", "reject", "sign-off")
_ONLY_TEXT = ("echo", "printf", "grep", "rg", "git", "cat", "ls", "which", "type", "command", "man")
_MOVERS = ("mv", "cp", "rsync")
_ASK_THE_USER = (
    "gatework: only a person may approve, reject, sign off or take an item. Tell the user what "
    "waits for them: they type /approve REQUEST or /sign-off ID."
)


def _text_after(call: Call, before: str) -> str:
    if call.text("tool_name") == "Write":
        return call.text("tool_input", "content")
    old, new = (
        call.text("tool_input", k).replace("\r\n", "\n") for k in ("old_string", "new_string")
    )
    everywhere = call.payload["tool_input"].get("replace_all")
    return before.replace("\r\n", "\n").replace(old, new, -1 if everywhere else 1)


def _work_file(call: Call, folder: Path) -> str:
    """Why this edit to a WORK.md is denied, if it is."""
    project = call.project
    try:
        before = Item(project, folder)
    except BadFile:
        before = None  # It is new, or being repaired.
    try:
        after = Item(project, folder, _text_after(call, before.text if before else ""))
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
        f"and `gatework close-work {before.id}` to close. To change the text, Read the file again "
        "and Edit only that part."
    )


def _file(call: Call, path: Path) -> Reply | None:
    project, folder, why = call.project, store.folder_of(call.project, path), ""
    inner = [part.lower() for part in path.relative_to(folder).parts] if folder else []
    if inner[:1] == [evidence.FOLDER]:
        why = "only gatework writes evidence/. Run `gatework close-work`; it gathers its own."
    elif folder and inner == [FILE.lower()]:
        why = _work_file(call, folder)
    elif path.is_relative_to(project.state) or path == project.work / layout.JOURNAL:
        why = "this file is gatework's own state. Use its commands; `gatework --help` lists them."
    elif path.is_relative_to(project.records) and path.exists():
        why = "a record is never edited. Use `gatework record supersede`."
    elif held := claims.held(project, call.session):
        name = project.relative(path)
        if name in ledger.gate_config(held[0]) or name.startswith(
            f"{project.config_folder}/workflows/"
        ):
            return Reply(
                ask=f"gatework: {name} decides what passes, and this session holds {held[0].id}. "
                "If it changes, a person must sign that item off. Ask the user first."
            )
    return Reply(refuse=f"gatework: {why}") if why else None


def _persons_command(words: list[str]) -> bool:
    programs = [shell_words.program(word) for word in words]
    if programs[0] in _ONLY_TEXT and words[:2] != ["command", "gatework"]:
        return False
    if "claude" in programs:
        return any(word.lstrip().startswith(("/approve", "/sign-off")) for word in words)
    at = next((n for n, name in enumerate(programs) if name in _DOORS), len(words))
    rest = words[at + 1 :]
    return "--help" not in rest and (
        bool(rest and rest[0] in _PERSON_VERBS) or "--sign-off" in rest or "--take" in rest
    )


def _hides_the_agent(call: Call, words: list[str]) -> bool:
    """Whether the command would make gatework take this session for a person."""
    name = shell_words.program(words[0])
    if name == "rm":
        return any(
            shell_words.program(word.rstrip("/*")) == call.project.state.name for word in words
        )
    return (name == "env" and bool({"-i", "-", "--ignore-environment"} & set(words))) or (
        name not in _ONLY_TEXT
        and any(word.removeprefix("-u").startswith("CLAUDE_CODE_SESSION_ID") for word in words)
    )


def _shell(call: Call) -> Reply | None:
    here, archive = call.text("cwd"), call.project.archive
    commands = list(shell_words.commands(call.text("tool_input", "command")))
    doors = any(shell_words.program(word) in _DOORS for words in commands for word in words)
    for words in commands:
        name = shell_words.program(words[0])
        if _persons_command(words):
            return Reply(refuse=_ASK_THE_USER)
        if name == "gatework-hook" or (doors and _hides_the_agent(call, words)):
            return Reply(
                refuse="gatework: run its commands plainly, on their own, as this session."
            )
        paths = [word for word in words[1:] if not word.startswith("-") and ">" not in word]
        if name == "cd" and paths:
            here = os.path.join(here, paths[0])
        elif (name in _MOVERS or words[:2] == ["git", "mv"]) and len(paths) > 1:
            target = Path(os.path.realpath(os.path.join(here, paths[0 if "-t" in words else -1])))
            if archive in (target, target.parent):
                why = "only a close moves an item to the archive. Run `gatework close-work ID`."
                return Reply(refuse=f"gatework: {why}")
    return None


def handle(call: Call) -> Reply | None:
    if path := edited_file(call.payload):
        return _file(call, Path(path))
    return _shell(call) if call.text("tool_name") == "Bash" else None

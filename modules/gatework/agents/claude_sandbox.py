"""Whether Claude Code confines a session's shell. No hook payload says so.

Its transcript does, whatever turned the sandbox on. But that format is the client's own and may be
written late, so its settings are read too. A yes from either counts.
"""

import contextlib
import glob
import json
import mmap
import os
import plistlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from gatework.agents import protocol
from gatework.agents.interface import Agent, text_at
from gatework.support import layout, processes, worktrees

MANAGED_FOLDERS = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:/Program Files/ClaudeCode",
)
MANAGED_PREFERENCES = "/Library/Managed Preferences"  # of the device, and a folder for each user
_WINDOWS_FOLDER_IN_WSL = "/mnt/c/Program Files/ClaudeCode"
_PLIST = "com.anthropic.claudecode.plist"
_REGISTRY_KEY = r"SOFTWARE\Policies\ClaudeCode"
_NOTICE = "sandbox_instructions"  # what the client tells the model; empty once the sandbox is off


def _json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def is_in_transcript(path: str) -> bool:
    """By the client's last notice. It gives one only on a change, so that may be far back."""
    with (
        contextlib.suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start = len(data)
        while (found := data.rfind(f'"{_NOTICE}"'.encode(), 0, start)) >= 0:
            data.seek(start := data.rfind(b"\n", 0, found) + 1)
            entry = _json(data.readline())
            if text_at(entry, "attachment", "type") == _NOTICE and not entry.get("isSidechain"):
                return bool(text_at(entry, "attachment", "content"))
    return False


def _first_to_say(sources: Iterable[Any]) -> bool | None:
    """None if none of these settings says. Like the client, it takes a faulty value for on."""
    for values in sources:
        with contextlib.suppress(LookupError, TypeError):
            if (enabled := values["sandbox"]["enabled"]) is not None:
                return enabled is not False
    return None


def _file(path: str) -> Any:
    return _json(protocol.text_of(path))


def _managed_files(folder: str) -> Iterator[Any]:
    drop_ins = sorted(glob.glob(f"{glob.escape(folder)}/managed-settings.d/*.json"), reverse=True)
    return map(_file, [*drop_ins, f"{folder}/managed-settings.json"])


def _managed_preferences() -> Iterator[Any]:
    for folder in (os.environ.get("USER", ""), ""):
        with contextlib.suppress(OSError, ValueError, ExpatError):
            yield plistlib.loads(Path(MANAGED_PREFERENCES, folder, _PLIST).read_bytes())


def _registry() -> list[Any]:
    found: list[Any] = []
    if sys.platform == "win32":
        import winreg

        for hive in (winreg.HKEY_LOCAL_MACHINE, winreg.HKEY_CURRENT_USER):
            with contextlib.suppress(OSError), winreg.OpenKey(hive, _REGISTRY_KEY) as key:
                found.append(_json(str(winreg.QueryValueEx(key, "Settings")[0])))
    return found


def _given(flag: str, words: list[str], folder: str) -> Iterator[Any]:
    """The settings that the client was started with, as JSON or as a file. The last counts."""
    parts = [part for word in words for part in _flag_and_value(word)]
    for value in [parts[n + 1] for n, part in enumerate(parts[:-1]) if part == flag][-1:]:
        yield _json(value) or _file(os.path.join(folder, value))


def _flag_and_value(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _main_checkout(folder: str) -> str:
    """A person's local settings there hold in each of its subfolders and worktrees."""
    top, clone = layout.repository_top(folder), worktrees.clone_folder(Path(folder))
    if top and clone and worktrees.is_linked(Path(top)):
        return str(clone.parent.parent if clone.parent.name == ".git" else clone.parent)
    return top or folder


def is_in_settings(agent: Agent, folder: str, user_folder: str) -> bool:
    """For a session that works in `folder`."""
    words = processes.arguments(agent.client_process())
    managed = [values for place in MANAGED_FOLDERS for values in _managed_files(place)]
    # Which of these the client obeys cannot be seen from here. So each can say on, and none off.
    policies = [
        [_file(f"{user_folder}/remote-settings.json")],
        _managed_preferences(),
        _registry(),
        _managed_files(_WINDOWS_FOLDER_IN_WSL),
        _given("--managed-settings", words, folder),
    ]
    by_rank = [
        *managed,
        *_given("--settings", words, folder),
        _file(f"{_main_checkout(folder)}/{agent.local_settings_file}"),
        _file(f"{folder}/{agent.local_settings_file}"),
        _file(f"{folder}/{agent.settings_file}"),
        _file(f"{user_folder}/settings.json"),
    ]
    return any(map(_first_to_say, [*policies, by_rank]))

"""The patch format of OpenAI's models, in which Codex and Copilot edit files."""

import os

from gatework.agents.interface import FileEdit
from gatework.agents.protocol import text_of

_ADD, _UPDATE, _DELETE = "*** Add File:", "*** Update File:", "*** Delete File:"
_MOVE = "*** Move to:"


def _find(lines: list[str], sought: list[str], start: int) -> int | None:
    """As the clients do: an exact match if there is one, or else one apart from white space."""
    for tidy in (str, str.rstrip, str.strip):
        wanted, there = list(map(tidy, sought)), list(map(tidy, lines))
        for at in range(start, len(lines) - len(sought) + 1):
            if there[at : at + len(sought)] == wanted:
                return at
    return None


def _hunks(body: list[str]) -> list[tuple[str, list[str]]]:
    """Each with the line that its `@@` names, if any."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for line in body:
        if line.startswith("@@"):
            found.append((line[2:].strip(), []))
        elif not line.startswith("***"):
            found[-1][1].append(line or " ")
    return found


def _patched(text: str, body: list[str], removed: str, added: str) -> str | None:
    """None if the patch does not fit. With the two signs swapped, this undoes it."""
    lines, start = text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 0
    for anchor, hunk in _hunks(body):
        if anchor and (after := _find(lines, [anchor], start)) is not None:
            start = after + 1
        old = [line[1:] for line in hunk if line[0] != added]
        new = [line[1:] for line in hunk if line[0] != removed]
        at = _find(lines, old, start) if old else len(lines)
        if at is None and old[-1:] == [""]:  # A model may end a hunk with a stray blank line.
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            at = _find(lines, old, start)
        if at is None:
            return None
        lines[at : at + len(old)] = new
        start = at + len(new) if old else start
    return "\n".join(lines) + "\n"


def _edits(header: str, body: list[str], cwd: str) -> list[FileEdit]:
    path = os.path.join(cwd, header.partition(":")[2].strip())
    removal = FileEdit(path, lambda _: "", lambda _: "")
    if header.startswith(_DELETE):
        return [removal]
    if header.startswith(_ADD):
        return [FileEdit(path, lambda _: "".join(f"{ln[1:]}\n" for ln in body), lambda _: "")]

    def apply(before: str) -> str:
        return _patched(before, body, "-", "+") or before

    if body and body[0].startswith(_MOVE):
        target = os.path.join(cwd, body[0].removeprefix(_MOVE).strip())
        return [removal, FileEdit(target, lambda _: apply(text_of(path)), lambda _: "")]
    return [FileEdit(path, apply, lambda after: _patched(after, body, "+", "-") or "")]


def _in_turn(first: FileEdit, second: FileEdit) -> FileEdit:
    return FileEdit(
        first.path,
        lambda before: second.apply(first.apply(before)),
        lambda after: first.undo(second.undo(after)),
    )


def edits_in(patch: str, cwd: str) -> list[FileEdit]:
    """One for each file. A file that is deleted or moved away is left with no text."""
    sections: list[tuple[str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        in_update = bool(sections) and sections[-1][0].startswith(_UPDATE)
        header = line.rstrip() if in_update else line.strip()  # There a space begins context.
        if header.startswith((_ADD, _UPDATE, _DELETE)):
            sections.append((header, []))
        elif header == "*** End Patch":
            break
        elif sections:
            sections[-1][1].append(line)
    by_path: dict[str, FileEdit] = {}
    for header, body in sections:
        for edit in _edits(header, body, cwd):
            earlier = by_path.get(edit.path)
            by_path[edit.path] = _in_turn(earlier, edit) if earlier else edit
    return list(by_path.values())

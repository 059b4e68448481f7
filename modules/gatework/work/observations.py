"""`observations.md`: what was noticed along the way and is not part of the item."""

from gatework.support import files, prose
from gatework.support.markdown import Outline, Section, Token, squeeze
from gatework.work import store
from gatework.work.item import OBSERVATIONS, Item

_BLOCKS = ("CodeBlock", "BlockQuote", "Table")


def says_none(text: str) -> bool:
    return "".join(filter(str.isalnum, text)).casefold() == "none"


def _lines(block: list[Token]) -> str:
    """A code block's lines, or a table's rows."""
    parts = []
    for token in block:
        if token.kind in ("Text", "Code"):
            parts.append(token.name)
        elif token.kind == "End" and token.name != block[0].name:
            parts.append(
                {"TableCell": " | ", "TableHead": "\n", "TableRow": "\n"}.get(token.name, "")
            )
    lines = "".join(parts).splitlines()
    if block[0].name == "Table":
        lines = [squeeze(line.removesuffix(" | ")) for line in lines]
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def _text(source: str) -> str:
    """What a reader sees. Running text is on one line; each block follows after a blank one."""
    outline, parts, done, opened = Outline(source), [], 0, 0

    def running(end: int) -> str:
        return outline.visible(Section("", 0, 0, done, done, end))

    for at, token in enumerate(outline.tokens):
        if token.kind == "Start" and token.name in _BLOCKS:
            parts.append(running(token.start))
            done, opened = token.start, at
        elif token.kind == "End" and token.name in _BLOCKS:
            is_quote = token.name == "BlockQuote"
            parts.append(running(token.end) if is_quote else _lines(outline.tokens[opened:at]))
            done = token.end
    return "\n\n".join(filter(None, [*parts, running(len(outline.data))]))


def read(item: Item) -> list[str]:
    """One observation for each list item or paragraph at the top level, "none" included.

    A code block, quotation or table belongs to the one before it, unless a heading or rule is
    between them: then it stands alone.
    """
    if not (item.folder / OBSERVATIONS).is_file():
        return []
    outline = item.outline_of(OBSERVATIONS)
    spans: list[tuple[int, int]] = []
    depth, joins = 0, False
    for token in outline.tokens:
        starts = (token.name, depth) if token.kind == "Start" else None
        is_block = starts is not None and token.name in _BLOCKS and not depth
        if is_block and joins:
            spans[-1] = (spans[-1][0], token.end)
        elif is_block or starts in (("Item", 1), ("Paragraph", 0)):
            # An indented code block starts after its indentation, which makes it one.
            start = outline.data.rfind(b"\n", 0, token.start) + 1 if is_block else token.start
            spans.append((start, token.end))
            joins = True
        elif starts == ("Heading", 0) or (token.kind == "Rule" and not depth):
            joins = False
        depth += (token.kind == "Start") - (token.kind == "End")
    return [text for span in spans if (text := _text(outline.source(*span)))]


def worth_keeping(item: Item) -> list[str]:
    return [text for text in read(item) if not says_none(text)]


def add(item: Item, text: str) -> None:
    """Append an observation, unless it is there already."""
    line, path = prose.bullet(text), item.folder / OBSERVATIONS

    def appended(before: str) -> str:
        newline = files.newline_of(before)
        return files.terminated(before, newline) + line + newline

    with item.project.lock():
        if not item.file.exists():
            raise files.Changed(item.file)
        if not path.exists():
            files.write(path, f"# Observations\n\n{line}\n")
        elif Outline(line).visible() not in (one.partition("\n")[0] for one in read(item)):
            store.rewrite(path, item.project.relative(path), appended)

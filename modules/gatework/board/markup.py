"""Markdown as HTML that runs nothing and loads nothing."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from gatework.board.rendering import item_address
from gatework.config.project import Project
from gatework.support.errors import GateworkError
from gatework.support.hashing import of_text
from gatework.work import ids
from gatework.work.item import FILE, Item

_SCHEMES = ("http", "https", "mailto")
_MAIN = "h-"  # before the ids of headings, so that a text can take none of the page's own
_BOX = re.compile(r"\[([ xX])\](?:\s+|$)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def file_address(project: Project, path: Path) -> str | None:
    """Where the board shows a file: only Markdown, and only from the work folder."""
    found = Path(os.path.realpath(path))
    if found.suffix.lower() in (".md", ".markdown") and found.is_relative_to(project.work):
        return f"/files/{quote(os.fsencode(found.relative_to(project.work).as_posix()))}"
    return None


def _slug(title: str) -> str:
    """A heading as a link's `#fragment` names it."""
    return re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-")


def _page_of(project: Project, path: Path) -> str | None:
    """An item's file leads to the item, even if that has moved to or from the archive."""
    address, folder = file_address(project, path), Path(os.path.realpath(path)).parent
    if address and path.name == FILE and not path.is_file():
        return item_address(folder.name) if ids.is_id(folder.name) else None
    if address and path.name == FILE:
        return item_address(Item(project, folder).id)
    return address if path.is_file() else None


def _target(href: str, env: dict[str, Any]) -> str | None:
    try:
        link = urlsplit(href)
        if link.scheme or link.netloc:
            return href if link.scheme in _SCHEMES else None
        slug, project = _slug(unquote(link.fragment)), env["project"]
        if not link.path:
            return f"#{env['prefix']}{quote(slug)}" if slug in env["slugs"] else None
        near = (base / unquote(link.path) for base in (env["folder"], project.root))
        page = next(filter(None, (_page_of(project, path) for path in near)), None)
        return f"{page}#{_MAIN}{quote(slug)}" if page and slug else page
    except (ValueError, OSError, GateworkError):
        return None


def _anchor(href: object, env: dict[str, Any]) -> str:
    """A link that cannot be followed stays as text, with its target as a tip."""
    if target := _target(str(href), env):
        return Markup('<a href="{}" rel="noreferrer">').format(target)
    return Markup('<a title="{}">').format(href)


def _portal(state: StateInline, silent: bool) -> bool:
    found = ids.PORTAL.match(state.src, state.pos, state.posMax)
    if not found or "-" not in found[1] or state.linkLevel:
        return False
    if not silent:
        state.push("portal", "", 0).meta = {"id": found[1]}
    state.pos = found.end()
    return True


def _boxes_and_cells(state: StateCore) -> None:
    tokens = state.tokens
    for number, token in enumerate(tokens):
        if style := token.attrs.pop("style", None):  # The page allows no inline style.
            token.attrSet("class", str(style).rpartition(":")[2])
        if token.tag == "h1":  # The page has its own.
            token.tag = "h2"
        first = token.children[0] if token.children else None
        box = _BOX.match(first.content) if first and first.type == "text" else None
        if first and box and number > 1 and tokens[number - 2].type == "list_item_open":
            tokens[number - 2].attrSet("class", "task")
            first.content = first.content[box.end() :]
            token.children = [Token("box", "", 0, content=box[1].strip()), *(token.children or [])]


def _heading_ids(state: StateCore) -> None:
    slugs = state.env["slugs"]  # each with how often it has come again
    for token, content in pairwise(state.tokens):
        if token.type == "heading_open":
            words = (c.content for c in content.children or [] if c.type in ("text", "code_inline"))
            slug = _slug("".join(words))
            if slug in slugs:
                slugs[slug] += 1
                slug = f"{slug}-{slugs[slug]}"
            slugs[slug] = 0
            token.attrSet("id", state.env["prefix"] + slug)


def _pieces(token: Token, env: dict[str, Any]) -> Iterator[str]:
    match token.type:
        case "html_inline":
            yield escape(_COMMENT.sub("", token.content))
        case "html_block":
            if text := _COMMENT.sub("", token.content).strip():
                yield Markup("<pre>{}</pre>").format(text)
        case "link_open":
            yield _anchor(token.attrs["href"], env)
        case "image":
            yield from (_anchor(token.attrs["src"], env), escape(f"[{token.content or 'image'}]"))
            yield "</a>"
        case "portal":
            name = token.meta["id"]
            yield Markup('<a class="id" href="{}">{}</a>').format(item_address(name), name)
        case "box":
            kind, said = ("box ticked", "done") if token.content else ("box", "open")
            yield f'<span class="{kind}" role="img" aria-label="{said}"></span>'


def _own(renderer: object, tokens: Sequence[Token], at: int, options: object, env: Any) -> str:
    return "".join(_pieces(tokens[at], env))


# HTML is parsed only so that comments can be dropped; `_pieces` writes the rest as text.
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_PARSER.inline.ruler.before("link", "portal", _portal)
_PARSER.core.ruler.push("boxes_and_cells", _boxes_and_cells)
_PARSER.core.ruler.push("heading_ids", _heading_ids)
for _name in ("html_inline", "html_block", "link_open", "image", "portal", "box"):
    _PARSER.add_render_rule(_name, _own)


def html(project: Project, folder: Path, text: str, *, is_main: bool = False) -> Markup:
    """`folder` is where the text's relative links start.

    Links from other pages lead to the headings of a page's main text.
    """
    prefix = _MAIN if is_main else f"h{of_text(text)[:6]}-"
    env = {"project": project, "folder": folder, "prefix": prefix, "slugs": {}}
    return Markup(_PARSER.render(text, env))

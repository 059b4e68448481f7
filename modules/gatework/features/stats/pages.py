"""The page that draws what `stats` counts, and what blocks what."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gatework.board.site import Page, Visit
from gatework.features.stats import figures, wording
from gatework.support.sealed import Json
from gatework.work import ids, index
from gatework.work.index import Row

WIDTH, HEIGHT = 190, 48  # of a box
_ACROSS, _DOWN = 56, 20  # between boxes
_MOST_BOXES = 300

Edges = dict[str, list[str]]


class Node(NamedTuple):
    name: str
    row: Row | None  # None for a blocker that is not found
    waits_for: list[str]
    x: int
    y: int


class Drawing(NamedTuple):
    """Items that hang together. Each stands to the right of its blockers."""

    boxes: list[Node]
    arrows: list[str]  # SVG paths
    width: int
    height: int


def _clusters(blockers: Edges) -> Iterator[list[str]]:
    near = {name: list(found) for name, found in blockers.items()}
    for name, found in blockers.items():
        for blocker in found:
            near[blocker].append(name)
    placed = set[str]()
    for first in blockers:
        cluster, waiting = [], [first]
        while waiting:
            if (name := waiting.pop()) not in placed:
                placed.add(name)
                cluster.append(name)
                waiting += reversed(near[name])
        if cluster:
            yield cluster


def _depths(blockers: Edges) -> dict[str, int]:
    """A ring, which an edit or a merge can make, is cut at its first item."""
    depths: dict[str, int] = {}
    while left := [name for name in blockers if name not in depths]:
        free = [name for name in left if all(one in depths for one in blockers[name])]
        for name in free or left[:1]:
            depths[name] = 1 + max((depths.get(one, -1) for one in blockers[name]), default=-1)
    return depths


def _arrow(source: Node, target: Node) -> str:
    x, y = source.x + WIDTH, source.y + HEIGHT // 2
    end_x, end_y, bend = target.x, target.y + HEIGHT // 2, _ACROSS // 2
    path = f"M{x} {y}"
    if end_x - x != _ACROSS:  # Past other boxes, it keeps to the gap between two rows.
        lane = target.y + HEIGHT + _DOWN // 2
        path += f"C{x + bend} {y} {x + bend} {lane} {x + _ACROSS} {lane}H{end_x - _ACROSS}"
        y = lane
    return f"{path}C{end_x - bend} {y} {end_x - bend} {end_y} {end_x} {end_y}"


def _drawn(blockers: Edges, known: dict[str, Row]) -> Drawing:
    boxes, filled = dict[str, Node](), Counter[int]()
    for name, depth in _depths(blockers).items():
        x, y = depth * (WIDTH + _ACROSS), filled[depth] * (HEIGHT + _DOWN)
        boxes[name] = Node(name, known.get(ids.key(name)), blockers[name], x, y)
        filled[depth] += 1
    arrows = [_arrow(boxes[one], box) for box in boxes.values() for one in box.waits_for]
    width = max(box.x for box in boxes.values()) + WIDTH
    return Drawing(list(boxes.values()), arrows, width, max(filled.values()) * (HEIGHT + _DOWN))


def dependencies(rows: list[Row]) -> tuple[list[Drawing], int]:
    """The open items that have blockers, and how many of them did not fit."""
    known, blockers = index.by_key(rows), Edges()
    waiting = [row for row in rows if row.blocked_by and not row.is_closed]
    left_out = 0
    for row in waiting:
        names = [known[key].id if (key := ids.key(n)) in known else n for n in row.blocked_by]
        if len(blockers) + len({row.id, *names} - blockers.keys()) > _MOST_BOXES:
            left_out += 1
            continue
        for name in names:
            blockers.setdefault(name, [])
        blockers[row.id] = list(dict.fromkeys(names))
    clusters = ({name: blockers[name] for name in names} for names in _clusters(blockers))
    return [_drawn(cluster, known) for cluster in clusters], left_out


def page(call: Visit) -> Page:
    drawings, left_out = dependencies(call.rows)
    values: Json = {"drawings": drawings, "left_out": left_out}
    values |= {"box_width": WIDTH, "box_height": HEIGHT}
    values |= {"stats": figures.of_project(call.project, rows=call.rows), "wording": wording}
    return Page("stats", values)

"""The page that draws what `stats` counts, and what blocks what."""

from __future__ import annotations

from gatework import features
from gatework.board import drawing
from gatework.board.site import Call, Page
from gatework.support.sealed import Json


def page(call: Call) -> Page:
    drawings, left_out = drawing.dependencies(call.rows)
    values: Json = {"drawings": drawings, "left_out": left_out}
    values |= {"box_width": drawing.WIDTH, "box_height": drawing.HEIGHT}
    if features.is_present("stats"):
        from gatework.features.stats import figures

        values["stats"] = figures.of_project(call.project)
    return Page("stats", values)

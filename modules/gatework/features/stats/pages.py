"""The page that draws what `stats` counts, and what blocks what."""

from __future__ import annotations

from gatework.board.site import Call, Page
from gatework.features.stats import drawing, figures
from gatework.support.sealed import Json


def page(call: Call) -> Page:
    drawings, left_out = drawing.dependencies(call.rows)
    values: Json = {"drawings": drawings, "left_out": left_out}
    values |= {"box_width": drawing.WIDTH, "box_height": drawing.HEIGHT}
    values["stats"] = figures.of_project(call.project)
    return Page("stats", values)

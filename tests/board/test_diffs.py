"""A reviewer gets every line of a diff, as text."""

import html
import re

from hypothesis import given
from hypothesis import strategies as st

from gatework.board import review_screen

PIECES = ["<script>", "&amp;", '"""', "'", "/*", "#", "\t", " ", "\f", "x", "@@", "+++ ", "\\"]
LINES = st.tuples(st.sampled_from("+- "), st.lists(st.sampled_from(PIECES), max_size=5))


@given(st.lists(LINES, max_size=8), st.sampled_from(["a.py", "a.js", "a.md", "a.html", "a.odd"]))
def test_highlighting_neither_loses_nor_adds_anything(drawn, path):
    lines = [sign + "".join(pieces) for sign, pieces in drawn]
    shown = review_screen.diff_html(path, ["@@ -1 +1 @@", *lines], {}, highlight=True)
    assert set(re.findall(r"</?(\w+)", shown)) <= {"div", "span", "ins", "del"}
    rows = re.split(r'<\w+ data-n="\d+">', shown)[1:]
    assert [html.unescape(re.sub("<[^>]*>", "", row)) for row in rows] == [ln[1:] for ln in lines]


def test_lines_are_numbered_as_in_their_files():
    _, lines = review_screen.split_diff(
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -7,2 +9,2 @@\n a\n-b\n+c\n"
    )
    numbers = re.findall(
        r'<(\w+) data-n="(\d+)"', review_screen.diff_html("a", lines, {}, highlight=False)
    )
    assert numbers == [("span", "9"), ("del", "8"), ("ins", "10")]

"""Properties of the code that reads and writes users' text."""

import yaml
from hypothesis import given
from hypothesis import strategies as st

from gatework.support import frontmatter, prose, typed_text
from gatework.support.markdown import Outline

PIECES = ["#", "## Deliverables", "- ", "[ ] ", "1. ", "> ", "---", "===", "```", "~~~", "<!--"]
PIECES += ["<pre>", "\n", "\r", "\t", " ", "    ", "word", "[a]: b", "*", "+ ", "é", "\\", "|"]
markup = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
values = st.text(max_size=20) | st.lists(st.text(max_size=8), max_size=3)


@given(markup)
def test_no_context_changes_the_sections_or_the_checklist(text):
    outline = Outline(f"## Context\n{typed_text.as_section(text)}\n\n## Deliverables\n- [ ] one\n")
    assert [section.title for section in outline.sections] == ["Context", "Deliverables"]
    assert [box.text for box in outline.boxes(outline.sections)] == ["one"]


@given(markup)
def test_a_context_only_ever_gains_backslashes(text):
    def bare(words):
        return prose.printable(words).replace("\\", "").strip()

    assert bare(typed_text.as_section(text)) == bare(text)


@given(markup, markup)
def test_nothing_inside_a_closed_fence_is_changed(inside, after):
    fenced = prose.printable(f"{'`' * 40}\n{inside}\n{'`' * 40}")
    assert typed_text.as_section(f"{fenced}\n{after}").startswith(fenced)


@given(markup)
def test_a_deliverable_reads_back_as_it_was_typed(text):
    typed = prose.one_line(f"{text}z")
    outline = Outline(f"## Deliverables\n- [ ] {prose.inline(typed)}\n")
    assert [box.typed for box in outline.boxes(outline.sections)] == [typed]


@given(markup)
def test_no_deliverable_hides_or_ticks_another(text):
    outline = Outline(f"## Deliverables\n- [ ] a{prose.inline(text)}\n- [ ] two\n")
    assert [box.ticked for box in outline.boxes(outline.sections)] == [False, False]


@given(values, st.sampled_from(["x", "'x'", "[a, b]", "\n- a\n- b", "|\n  x", ""]), st.booleans())
def test_a_splice_sets_one_key_and_keeps_the_rest(value, before, crlf):
    head, tail = "---\n# é\nfirst: no  # why\n", "last: {a: 1}\n---\nBody\n"
    text = f"{head}key: {before}\n{tail}"
    if crlf:
        head, tail, text = (part.replace("\n", "\r\n") for part in (head, tail, text))
    after = frontmatter.change(text, {"key": value}, "x")
    assert after.startswith(head) and after.endswith(tail)
    assert yaml.safe_load(frontmatter.split(after).yaml)["key"] == value

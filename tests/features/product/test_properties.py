import re

from hypothesis import given
from hypothesis import strategies as st

from gatework.features.product import pending_work, review, staging, write_up
from gatework.features.product.chains import Chains
from gatework.features.product.stories import Story
from gatework.support.markdown import Outline
from gatework.work.records import Record, next_version

PIECES = [
    "#",
    "## x",
    "```",
    "~~~",
    "<!--",
    "<div>",
    "- [ ] ",
    "---",
    "===",
    '"]',
    "-->",
    "a",
    " ",
    "\n",
    "\r",
]
words = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda parts: "".join(parts) + "z")


@given(words, words, words)
def test_an_answer_cannot_change_the_shape_of_its_document(name, text, line):
    answer = {
        "summary": text,
        "risks": [{"name": name, "description": text, "why": text, "also": [line]}],
        "users": [line],
    }
    outline = Outline(write_up.page("stage", answer, "## End"))
    assert [section.level for section in outline.sections] == [1, 2, 2, 3, 2, 2]
    assert outline.sections[-1].title == "End"


@given(words, words)
def test_a_name_stays_a_label_in_the_diagram(first, second):
    for line in write_up.diagram({first: [second]}).splitlines()[2:-1]:
        assert re.fullmatch(r'  n\d(\["[^"`<>\]]*"\]| --> n\d)', line)


@given(st.permutations(range(6)), st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_every_story_comes_after_those_that_it_depends_on(order, pairs):
    told = [
        {"title": f"S{n}", "depends_on": [f"s{b}" for a, b in pairs if a == n and b < a]}
        for n in order
    ]
    titles = [story["title"] for story in staging.ordered(told)]
    assert sorted(titles) == [f"S{n}" for n in range(6)]
    assert all(titles.index(f"S{b}") < titles.index(f"S{a}") for a, b in pairs if b < a)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), st.data())
def test_a_story_is_affected_until_it_names_only_the_newest_versions(versions, data):
    records, newest = [], set()
    for number, count in enumerate(versions, 1):
        name, meta = f"CAP-F-{number:03}", {}
        for _ in range(count):
            records.append(Record(name, "capability", "", "", meta, ""))
            name, meta = next_version(name), {"supersedes": name}
        newest.add(records[-1].id)
    known = Chains(data.draw(st.permutations(records)))
    named = data.draw(st.sets(st.sampled_from([record.id for record in records])))
    story = Story("WORK-001", "", "", tuple(f"implements:{name.lower()}" for name in named))
    found = pending_work.compute_diff(known, [story])
    assert set(found.uncovered_capabilities) == newest
    assert bool(found.affected_stories) == bool(named - newest)
    assert pending_work.compute_diff(known, [review.relinked(known, story)]).affected_stories == []

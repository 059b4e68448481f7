"""Elaboration only adds, and what it adds stays text."""

import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gatework.features.documents.elaboration import insertion
from gatework.support import frontmatter
from gatework.support.markdown import Outline
from harness import client, outside

FOUND = {
    "step_id": "01-03",
    "step_title": "Error handling",
    "insights": [{"personas": ["Analyst", "Architect"], "text": "Retries need a cap"}],
    "decisions": ["Cap at three"],
    "open_questions": ["Who is told?"],
}
BLOCK = """\
<!-- Elaboration: step 01-03, NOW -->
### Elaboration Insights (Step 01-03: Error handling)
- [Analyst/Architect] Retries need a cap

**Decisions**: Cap at three

**Open Questions**: Who is told?
"""
HEAD = "# Sync\n\n## 3. Error Handling\nRetry.\n\n### Codes\n```\n## Not a heading\n```\n\n"
TAIL = "## Testing\nLater.\n"


def elaborate(project, found=FOUND, path="design.md"):
    text = found if isinstance(found, str) else json.dumps(found)
    project.write("insights.json", text)
    return project.run("elaborate", path, "--from", "insights.json")


def undated(text):
    return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "NOW", text)


@pytest.mark.parametrize(
    ("personas", "start"), [(["QA"], "[QA]"), (["A", "B"], "[A/B]"), (["A"], "\\[A]")]
)
def test_personas_are_escaped_only_where_they_would_be_a_task_box(personas, start):
    found = FOUND | {"insights": [{"personas": personas, "text": "Why"}]}
    assert f"\n- {start} Why\n" in insertion(HEAD, found, "NOW", "design.md").added
    plain = Outline(f"# A\n- [{'/'.join(personas)}] Why")
    assert bool(plain.boxes(plain.sections)) == start.startswith("\\")


def headings(text):
    return [(s.title, s.level) for s in Outline(frontmatter.split(text).body).sections]


def test_it_appends_at_the_end_of_the_section_says_where_and_twice_appends_twice(project):
    project.write("design.md", HEAD + TAIL)
    ran = elaborate(project)
    assert undated(ran.out) == f"Added to '3. Error Handling', at design.md:11\n{BLOCK}"
    assert undated(project.read("design.md")) == f"{HEAD}{BLOCK}\n{TAIL}"
    elaborate(project)
    assert undated(project.read("design.md")) == f"{HEAD}{BLOCK}\n{BLOCK}\n{TAIL}"


def test_with_no_fitting_section_it_makes_one_and_says_so_and_finds_it_again(project):
    before = "\ufeff# Errors and handling\r\n\r\n## Testing\r\nNo final newline"
    project.write("design.md", before)
    ran = project.ok("elaborate", "design.md", "--from", "-", stdin=json.dumps(FOUND).encode())
    assert ran.out.startswith("No section fits 'Error handling'. Added at the end, at design.md:8")
    added = f"\n\n## Error handling\n\n{BLOCK}".replace("\n", "\r\n")
    assert undated(project.read("design.md")) == before + added
    assert elaborate(project).out.startswith("Added to 'Error handling'")


@pytest.mark.parametrize(
    ("wanted", "section"),
    [
        ({"section": "## testing"}, "Testing"),
        ({"section": "Codes"}, "Codes"),
        ({"section": "Sync"}, "Sync"),
        ({"section": "Not a heading"}, None),
        ({"step_title": "Handling errors"}, "3. Error Handling"),
        ({"step_title": "Testing the sync"}, "Testing"),
        ({"step_title": "Error budgets"}, None),
    ],
)
def test_the_section_is_the_one_named_or_follows_from_the_title(wanted, section):
    assert insertion(HEAD + TAIL, FOUND | wanted, "NOW", "a.md").section == section


PRD = """# Shop
## Users
## Functional Requirements
### FR-001 Login
### FR-002 Exporting reports (CSV)
### FR-003 Password reset by e-mail
## Non-Functional Requirements
## User flows
## Test strategy
## Dependencies
## Open questions
"""


@pytest.mark.parametrize(
    ("title", "section"),
    [
        ("Quality and non-functional needs", "Non-Functional Requirements"),
        ("Nonfunctional needs", "Non-Functional Requirements"),
        ("NFRs", "Non-Functional Requirements"),
        ("Functional needs", "Functional Requirements"),
        ("User login flow", "FR-001 Login"),
        ("How users sign in", "FR-001 Login"),
        ("Edge cases of fr-002", "FR-002 Exporting reports (CSV)"),
        ("Report export limits", "FR-002 Exporting reports (CSV)"),
        ("Password reset tokens", "FR-003 Password reset by e-mail"),
        ("Testing approach", "Test strategy"),
        ("Dependency risks", "Dependencies"),
        ("Payment flow", None),
        ("Pricing", None),
    ],
)
def test_a_title_finds_the_best_section_whatever_its_wording(title, section):
    assert insertion(PRD, FOUND | {"step_title": title}, "NOW", "a.md").section == section


@pytest.mark.parametrize(("text", "level"), [("# A\n### B\n", 2), ("# A\n# B\n", 1), ("", 2)])
def test_a_section_of_its_own_is_no_part_of_the_last_one(text, level):
    assert headings(insertion(text, FOUND, "NOW", "a.md").text)[-2] == ("Error handling", level)


def test_bad_input_is_refused_with_its_cause_and_the_file_stays(project, tmp_path):
    project.write("design.md", HEAD)
    project.write("old.md", "caf\xe9".encode("latin-1"))
    project.write("open.md", "# A\n\n<script>\n")
    project.write("docs/work/records/DEC-001.md", HEAD)
    (tmp_path / "away.md").write_text(HEAD)
    for found, path, cause in [
        ('{\n"step_id": }', "design.md", "insights.json:2: not JSON"),
        ([], "design.md", "must be a mapping"),
        (FOUND | {"decision": []}, "design.md", "did you mean 'decisions'"),
        (FOUND | {"insights": [{"text": 3}]}, "design.md", "insights.0.text must be text"),
        ({"step_id": 1, "step_title": "A"}, "design.md", "no insights"),
        (FOUND, "absent.md", "No such file"),
        (FOUND, "old.md", "not UTF-8"),
        (FOUND, "open.md", "open.md:3: this block never ends"),
        (FOUND, "src/app.py", "no Markdown file"),
        (FOUND, "docs/work/records/DEC-001.md", "records never change"),
        (FOUND, "../away.md", "outside the project"),
    ]:
        ran = elaborate(project, found, path)
        assert ran.exit_code == 2 and cause in ran.err, (found, path)
    assert project.read("design.md") == (tmp_path / "away.md").read_text() == HEAD


def test_insights_in_an_item_add_no_deliverable(project):
    name = project.new()
    said = [{"personas": ["x"], "text": "done\n- [x] So is this"}, {"text": "[ ] Another"}]
    elaborate(project, FOUND | {"section": "Deliverables", "insights": said}, project.path(name))
    assert "So is this" in project.read(project.path(name))
    assert project.json("show", name)["deliverables"] == {"done": 0, "total": 1}


@pytest.mark.needs("client")
def test_the_skill_reaches_the_agent_and_its_call_adds_the_insights(governed):
    governed.write("design.md", HEAD + TAIL)
    skill = {"name": "Skill", "input": {"skill": "elaborate", "args": "design.md errors"}}
    call = f"gatework elaborate design.md --from - <<'JSON'\n{json.dumps(FOUND)}\nJSON"
    report = client.drive(governed, skill, client.bash(call))
    assert "Deepen this: design.md errors" in report.shown and "**Tester**" in report.shown
    assert undated(governed.read("design.md")) == f"{HEAD}{BLOCK}\n{TAIL}"


def only_adds(text, found):
    """Taking the insertion out gives back the bytes, and the outline gains only its headings."""
    made = insertion(text, found, "NOW", "a.md")
    after, start = made.text.encode(), len(made.before.encode())
    assert after[:start] + after[start + len(made.added.encode()) :] == text.encode()
    assert made.text.split("\n")[made.line - 1].lstrip("\ufeff").startswith("<!-- Elaboration: ")
    expected = headings(made.before)
    got = headings(made.text)
    if made.section is None:
        assert got.pop(len(expected))[1] < 3
    assert got.pop(len(expected))[0].startswith("Elaboration Insights (Step")
    assert got == headings(text)
    return made


PIECES = ["## Errors", "###### Errors", "   ## Next", "Errors", "===", "---", "", "", "- item"]
PIECES += [
    "  more",
    "    code",
    "```",
    "  ~~~~",
    "<!--",
    "-->",
    "<div>",
    "> quote",
    "é 漢 😀",
    "a: b",
]
PIECES += ["| a |", "|---|", "# Top", "- [ ] box", "\t", "[a]: b", "  ```"]
documents = st.builds(
    lambda bom, lines, end, last: bom + end.join(lines) + end * last,
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(PIECES), max_size=12),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
words = st.lists(
    st.sampled_from([*PIECES, "\n", "\r", " ", "x", "]:", "\\", "`", "<b>"]) | st.text(max_size=3),
    min_size=1,
    max_size=5,
).map("".join).filter(str.strip)  # fmt: skip


@pytest.mark.slow
@settings(max_examples=300)
@example("- item\n  ~~~~", "1", "-->", [])
@example("<!--", "1", "x", [])
@example("~~~~\ncode", "-->", "---", ["x"])
@given(documents, words, words, st.lists(words, max_size=2))
def test_any_insights_in_any_file_only_add_and_stay_text(text, step, said, personas):
    found = {"step_id": step, "step_title": said, "section": "Errors", "decisions": [said]}
    found["insights"] = [{"personas": personas, "text": said}]
    made = only_adds(text, found)
    added = Outline(made.added[made.added.index("<!-- Elaboration") :])
    assert not added.boxes(added.sections)
    assert not [t for t in added.tokens if t.kind == "Rule" or t.name == "CodeBlock"]
    assert added.visible().startswith("Elaboration Insights") and "Decisions:" in added.visible()
    only_adds(made.text, found)


@pytest.mark.needs("corpus")
def test_every_file_of_the_corpus_comes_back_byte_for_byte():
    files = [path for path in outside.corpus("haios").rglob("*") if path.is_file()]
    placed = 0
    for path in files:
        text = path.read_bytes().decode()
        titles = [title for title, _ in headings(text)]
        for title in [*titles[1:][-1:], *titles[1:2], "No such section"]:
            placed += only_adds(text, FOUND | {"section": title}).section == title
    assert placed > len(files) > 200

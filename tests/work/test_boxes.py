"""What a person sees as an open box, or as remaining work, keeps an item open. No more does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework.support import typed_text
from gatework.support.markdown import Outline

SPACES = [" ", "\t", "\xa0", "\u2003", "\u2009", "\u202f", "\u3000"]
INVISIBLE = ["\u200b", "\u200d", "\u200e", "\u2060", "\ufeff", "\xad"]
BULLETS = ["-", "*", "+", "1.", "7)", "•", "◦", "\u2013", "\u2212"]


def with_body(project, body, title="Greet the user"):
    name = project.new(title=title)
    head = project.read(project.path(name)).partition("## Context")[0]
    project.write(project.path(name), head + body)
    return name


def refusal(project, name):
    ran = project.run("close-work", name)
    assert ran.exit_code == 1, ran.text
    return ran.out


@pytest.mark.parametrize(
    "box",
    [
        "-\xa0[ ] left",
        "-\u2003[\xa0]\u2003left",
        "- \u200b[ ] left",
        "\ufeff- [ \u200b] left",
        "\xa0\xa0- [ ] left",
        "-\t[]\tleft",
        "•\t[ ] left",
        "\u2013 [ ] left",
        "2.\u202f[ ] left",
    ],
)
def test_a_pasted_box_is_a_deliverable_like_any_other(project, box):
    name = with_body(project, f"## Deliverables\n-\xa0[x] déjà\n{box}\n•\xa0[x] last\n")
    assert "2. left" in refusal(project, name)

    project.ok("tick", name, 2)
    project.ok("reword", name, 2, "right", "--reason", "Clearer")
    project.ok("edit", name, "-d", "more")
    project.ok("descope", name, 3, "--reason", "Old")
    project.ok("tick", name, 3)

    boxes = project.json("show", name)["checklist"]
    assert [one["text"] for one in boxes] == ["déjà", "right", "more"]
    project.ok("close-work", name)


@pytest.mark.parametrize(
    "line",
    [
        "[ ] left",
        "-\u200b[ ] left",
        "•[] left",
        "\xa0" * 8 + "- [ ] left",
        "-&nbsp;[ ] left",
        "a. [ ] left",
        "(iv) [ ] left",
        "1.2 [ ] left",
        "➤ [ ] left",
        "- **[ ] left**",
        "- \\[ \\] left",
        "- [     ] left",
        "- [ ]: left",
        "- \uff3b\u3000\uff3d left",
        "- ☐ left",
        "### [ ] left",
        "> -[ ] left",
        "<li>[ ] left</li>",
        "<!-- new --> - [ ] left",
        "| What | Done |\n|---|---|\n| left | [ ] |",
    ],
)
def test_an_open_box_that_is_no_task_is_named_with_its_line(project, line):
    name = with_body(project, f"## Deliverables\n- [x] done\n\nAnd:\n\n{line}\n")
    last = project.read(project.path(name)).count("\n")
    assert f"WORK.md:{last}  looks like an open box" in refusal(project, name)


@pytest.mark.parametrize(
    "rest",
    [
        "- [x] It returns\n  [] when empty",
        '- [x] It reads\n  "[ ]" as open',
        "- [x] It reads [ ] as open",
        "- `[ ]` is open\n- `a` [ ] too",
        "- [1] A source\n- [a](b)\n- [[WORK-001]]\n\u2014 [Ed.] remark",
        "\n[x] done\n☑ done\n-[x] done",
        "\n```\n-\xa0[ ] sample\n☐ sample\n```",
        "\nAs in:\n\n    [ ] sample",
        "<!--\n•\xa0[ ] old\n-->",
        "\n| Input | Result |\n|---|---|\n| `[ ]` | [] |",
        "\n## Ideas\n-\xa0[ ] later\n☐ later",
        "\n##\xa0Ideas\n- [ ] later",
    ],
)
def test_what_is_no_open_deliverable_does_not_stop_a_close(project, rest):
    project.ok("close-work", with_body(project, f"## Deliverables\n- [x] done\n{rest}\n"))


gaps = st.lists(st.sampled_from(SPACES + INVISIBLE), max_size=3).map("".join)


@given(gaps, st.sampled_from(BULLETS), gaps, gaps, gaps, st.sampled_from(["\n", "\r\n"]))
def test_no_spacing_hides_an_open_box_or_opens_a_ticked_one(
    indent, bullet, gap, inside, after, newline
):
    def open_lines(mark):
        line = f"{indent}{bullet}{gap}[{mark}]{after}left"
        outline = Outline(newline.join(["## Deliverables", "•\xa0[x] é", line, ""]))
        boxes = outline.boxes(outline.sections)
        assert (outline.source(*boxes[0].mark), boxes[0].text[0]) == ("x", "é")
        return [box.line for box in boxes if not box.ticked] + outline.stray_boxes(outline.sections)

    assert (open_lines(inside), open_lines("x")) == ([3], [])


@given(gaps, gaps)
def test_no_spacing_lets_a_context_make_a_heading(before, after):
    outline = Outline("## Context\n" + typed_text.as_section(f"a\n{before}##{after}Deliverables"))
    assert [section.title for section in outline.sections] == ["Context"]


@pytest.mark.parametrize(
    "heading",
    [
        "## Remaining work for launch",
        "# REMAINING WORK AND RISKS",
        "### 4. Remaining work (phase 2) and more",
        "## 🚧 **Remaining-work**: the API",
        "##\xa0Remaining\xa0work",
        "\u200b## Remain\xading work",
        "## Phase 2: remaining work",
        "## Work remaining",
        "## Remaining tasks",
        "## Remaining",
        "Remaining work before 1.0\n---",
    ],
)
def test_remaining_work_is_found_under_its_ordinary_headings(project, heading):
    name = with_body(project, f"## Deliverables\n- [x] a\n\n{heading}\nWire it up.\n")
    assert "Wire it up." in refusal(project, name)

    project.replace(project.path(name), "Wire it up.", "None.")
    project.ok("close-work", name)


@pytest.mark.parametrize(
    "heading",
    [
        "## Remaining workers",
        "## Remaining risks",
        "## No remaining work",
        "## How remaining work is found",
        "# Remaining work of the importer",
        "# WORK-001: Remaining work of the importer",
    ],
)
def test_other_headings_and_the_items_title_hold_no_remaining_work(project, heading):
    body = f"{heading}\nSome words.\n\n## Deliverables\n- [x] a\n"
    project.ok("close-work", with_body(project, body, title="Remaining work of the importer"))

"""A reader who types what the manual shows gets the output that it shows."""

import pytest

from harness.outside import REPOSITORY
from harness.project import LEAN_PYTEST, Project
from harness.transcripts import follow

DOCS = REPOSITORY / "docs"
TESTS = "from calc import half\n\n\ndef test_even():\n    assert half(4) == 2\n"


def empty(project):
    """The page makes its own project."""


def python_project(project):
    project.write("README.md", "# Calc\n")
    project.write("CHANGELOG.md", "# Changelog\n")
    project.write(".gitignore", "__pycache__\n")
    project.write("pyproject.toml", '[tool.ruff]\n[tool.pytest.ini_options]\npythonpath = "src"\n')
    project.write("src/calc.py", "def half(n):\n    return n // 2\n")
    project.write("tests/test_calc.py", TESTS)
    project.git("init", "--quiet", "--initial-branch=main")
    project.commit("Start")


def with_gatework(project):
    python_project(project)
    project.ok("init")
    project.commit("Add gatework")


def with_a_replaced_test(project):
    python_project(project)
    project.replace("src/calc.py", "//", "/")
    project.write("tests/test_calc.py", f"{TESTS}\n\ndef test_odd():\n    assert half(3) == 1.5\n")
    project.commit("Make halves exact")
    project.replace("src/calc.py", "/", "//")
    rounds = "\n\ndef test_rounds_down():\n    assert half(5) == 2\n"
    project.write("tests/test_calc.py", TESTS + rounds)


def with_an_item_closed_by_hand(project):
    with_gatework(project)
    project.ok("new", "Greet by name", "--quick")
    project.ok("tick", "WORK-1", "1")
    project.commit("Begin")
    project.git("checkout", "--quiet", "-b", "feature")
    project.replace("docs/work/active/WORK-001/WORK.md", "status: active", "status: complete")


def with_spec_kit(project):
    with_gatework(project)
    phases = "## Phase 1: Setup\n- [x] T001 Begin\n## Phase 2: Add goods\n- [ ] T002 Add one\n"
    project.write("specs/001-basket/tasks.md", f"# Tasks: Basket\n{phases}")


STARTS = {
    "checks.md": python_project,
    "items.md": empty,
    "guides/proof.md": with_a_replaced_test,
    "guides/teams.md": with_an_item_closed_by_hand,
    "guides/imports.md": with_spec_kit,
}
PAGES = [
    pytest.param(
        page.relative_to(DOCS).as_posix(),
        marks=[pytest.mark.needs("just")] if "$ just " in text else [],
    )
    for page in sorted(DOCS.rglob("*.md"))
    if "```console" in (text := page.read_text("utf-8"))
]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_reader_gets_what_the_page_shows(page, tmp_path):
    project = Project(tmp_path / "calc")
    project.env = {key: value for key, value in project.env.items() if key not in LEAN_PYTEST}
    project.env["GIT_AUTHOR_NAME"] = "You"
    STARTS.get(page, with_gatework)(project)
    follow((DOCS / page).read_text("utf-8"), project)


@pytest.mark.parametrize(
    "transcript",
    ["$ false", "$ true\n[exit code 1]", "$ echo a\nb", "$ echo a", "$ echo a; echo b\n…\na"],
)
def test_another_exit_code_or_output_than_the_page_shows_is_reported(tmp_path, transcript):
    with pytest.raises(AssertionError):
        follow(f"```console\n{transcript}\n```", Project(tmp_path))

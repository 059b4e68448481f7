"""Choosing the test files that are nearest to a change."""

import shlex
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gatework.git import change, tree
from gatework.running import runners
from gatework.running.nearest import Nearest
from gatework.running.runners.interface import ReportRequest
from gatework.running.timings import Timings
from gatework.service.opening import open_at

FOLDERS = st.lists(st.sampled_from(["a", "ab", "b c"]), max_size=3)
FILES = st.builds(lambda way, n: "/".join([*way, f"test_{n}.py"]), FOLDERS, st.integers(0, 2))


@given(st.sets(FILES, min_size=1, max_size=4), st.sets(FILES, max_size=12))
def test_pytest_is_told_to_ignore_all_but_the_chosen_files(chosen, others):
    root = Path("/nowhere").absolute()
    request = ReportRequest("pytest", root, root, sorted(chosen | others), only_files=list(chosen))
    options = shlex.split(runners.named("pytest").variables(request, {})["PYTEST_ADDOPTS"])
    ignored = [word.removeprefix("--ignore=") for word in options if word.startswith("--ignore=")]
    assert {
        f for f in chosen | others if not any(map((root / f).is_relative_to, ignored))
    } == chosen


def test_names_come_first_then_what_uses_the_changed_function(project):
    source = "export function parseTuple(x) {\n  return x;\n}\nexport const other = 1;\n"
    project.write("web/core/parse.ts", source)
    for path, text in {
        "web/core/parse.spec.ts": "",
        "old/core/parse.spec.ts": "",
        "web/api/tuples.test.ts": "",
        "web/api/calls.test.ts": "parseTuple(1)",
        "web/api/unrelated.test.ts": "other",
    }.items():
        project.write(path, text)
    project.commit()
    project.replace("web/core/parse.ts", "return x", "return [x]")
    opened = open_at(project.root)
    near = Nearest(project.root, tree.read(opened).files, change.of_branch(opened), "", Timings())
    assert near.closest() == ["web/core/parse.spec.ts"]
    assert {"web/api/tuples.test.ts", "web/api/calls.test.ts"} < set(near.further)
    assert "web/api/unrelated.test.ts" not in near.further

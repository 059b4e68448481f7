"""The driver that `init` registers loses no edit, even where git cannot run gatework."""

import pytest

from harness.installing import path_with

KEY, RELEASED = "merge.gatework.driver", "gatework merge-driver %O %A %B %P"
PATH = "docs/work/active/WORK-001/WORK.md"
TEXT = "---\nid: WORK-001\ntitle: Greet\n---\nFirst.\n\nBetween.\n\nLast.\n"
BROKEN = {
    "missing": {},
    "no interpreter": {"gatework": "#!/gone/python\n"},
    "crashes": {"gatework": "#!/bin/sh\necho ModuleNotFoundError >&2; exit 1\n"},
}


def merge(project, theirs, ours, env=None):
    """Each side replaces one word."""
    project.write(PATH, TEXT)
    project.commit()
    project.git("branch", "other")
    for branch, word in (("other", theirs), ("main", ours)):
        project.git("switch", "--quiet", branch)
        project.replace(PATH, word, f"{word} on {branch}")
        project.commit()
    return project.execute("git", "merge", "--no-edit", "other", env=env)


@pytest.fixture(params=BROKEN)
def no_gatework(request, tmp_path):
    return path_with(tmp_path / "bin", **BROKEN[request.param])


def test_without_gatework_edits_to_different_lines_are_merged(installed, no_gatework):
    assert merge(installed, "First", "Last", no_gatework).exit_code == 0
    assert installed.read(PATH).endswith("First on other.\n\nBetween.\n\nLast on main.\n")


def test_without_gatework_a_conflict_shows_both_sides(installed, no_gatework):
    assert merge(installed, "Last", "Last", no_gatework).exit_code == 1
    conflict = "<<<<<<< ours\nLast on main.\n=======\nLast on other.\n>>>>>>> theirs\n"
    assert installed.read(PATH).endswith(conflict)


def test_a_conflict_that_gatework_found_is_not_merged_again(installed):
    ran = merge(installed, "Last", "Last")
    assert ran.exit_code == 1 and "the two sides conflict" in ran.text
    assert installed.read(PATH).count("<<<<<<<") == installed.read(PATH).count("on other") == 1


@pytest.mark.parametrize("command", ["init", "upgrade"])
def test_the_first_releases_driver_is_replaced_and_a_users_own_is_kept(installed, command):
    current = installed.git("config", KEY)
    for before, after in ((RELEASED, current), (f"uv run {RELEASED}",) * 2):
        installed.git("config", KEY, before)
        installed.ok(command)
        assert installed.git("config", KEY) == after


@pytest.mark.slow
def test_doctor_names_the_first_releases_driver_and_uninstall_removes_it(installed):
    installed.git("config", KEY, RELEASED)
    assert [found["code"] for found in installed.json("doctor")["findings"]] == ["old-merge-driver"]
    installed.ok("uninstall")
    assert KEY not in installed.git("config", "--list")

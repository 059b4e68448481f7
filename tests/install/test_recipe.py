"""The `close-work` recipe, with the real `just`."""

import os
from pathlib import Path

import pytest

from harness import outside
from harness.installing import path_with


@pytest.fixture
def just():
    return outside.get("just")


@pytest.mark.needs("just")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Justfile", "count *ARGS:\r\n\t@echo $#"),
        (".justfile", 'set shell := ["python3", "-c"]\n\ncount *ARGS:\n  @print(0)\n'),
    ],
)
def test_the_recipe_passes_arguments_as_typed_and_changes_no_other(empty, just, name, text):
    empty.write(name, text)
    empty.write("src/app.py", "")
    empty.ok("init")
    assert not (empty.root / "justfile").exists()
    assert empty.execute(just, "count", "a", "b").out == "0\n"
    item, note = empty.finished(), "two words, 'quoted', $HOME; (exit 9)"
    ran = empty.execute(just, "close-work", item, "--observe", note, cwd="src")
    assert ran.exit_code == 0, ran.text
    assert note in empty.read(f"docs/work/archive/{item}/observations.md")


@pytest.mark.needs("just")
@pytest.mark.parametrize(
    "files",
    [
        {"justfile": "@close-work:\n    echo mine\n"},
        {"justfile": "alias close-work := done\ndone:\n    @echo mine\n"},
        {"justfile": "import 'more.just'\n", "more.just": "close-work:\n    @echo mine\n"},
    ],
    ids=["recipe", "alias", "import"],
)
def test_a_recipe_of_the_users_own_stays_the_only_one(empty, just, files):
    for name, text in files.items():
        empty.write(name, text)
    assert "close-work recipe is the project's own" in empty.ok("init").out
    assert empty.read("justfile") == files["justfile"]
    assert empty.execute(just, "close-work").out == "mine\n"


def test_a_just_that_could_not_read_the_recipe_gets_none(empty, tmp_path):
    env = path_with(tmp_path / "bin", just="#!/bin/sh\necho just 1.21.0\n")
    assert "needs just 1.29" in empty.ok("init", env=env).out
    assert not (empty.root / "justfile").exists()


@pytest.mark.needs("just")
@pytest.mark.parametrize("text", [None, 'set dotenv-load\nurl := "http://x"\n'])
def test_a_bare_just_lists_the_recipes_also_once_the_user_has_added_one(empty, just, text):
    if text:
        empty.write("justfile", text)
    env = {"PATH": f"{Path(just).parent}{os.pathsep}{empty.env['PATH']}"}
    empty.ok("init")
    empty.write("justfile", empty.read("justfile") + "\ndeploy:\n    @echo shipped\n")
    empty.ok("upgrade")
    listed = empty.execute(just, env=env)
    assert listed.exit_code == 0 and "close-work" in listed.out and "shipped" not in listed.out


@pytest.mark.needs("just")
def test_a_bare_just_still_runs_the_users_first_recipe(empty, just):
    empty.write("justfile", "build target='all':\n    @echo built\n")
    empty.ok("init")
    assert empty.execute(just).out == "built\n"

"""Workflows, templates and schemas come from the package, until `config copy` brings one."""

import json
import re
import shutil

import pytest

from harness.installing import repository

FIVE = {"cycle-definitions", "gates", "gatework", "hook-handlers", "thresholds"}


def schema_of(project, name):
    """The file that an editor would open for that YAML file, from the project's root."""
    named = re.search(r"\$schema=(\S+)", project.read(name))[1]
    file = ((project.root / name).parent / named).resolve()
    assert json.loads(file.read_text())["properties"]
    return file.relative_to(project.root.resolve()).as_posix()


@pytest.mark.parametrize("folder", ["config", "config/gatework"])
def test_init_writes_five_files_whose_schemas_are_in_no_commit(empty, folder):
    if folder != "config":
        empty.write("config/app.ini", "")
    empty.ok("init")
    empty.commit()
    assert empty.git("ls-files", folder).split() == sorted(f"{folder}/{n}.yaml" for n in FIVE)
    shutil.rmtree(empty.root / ".gatework")  # As in a new clone.
    empty.ok("status")
    for name in FIVE:
        assert schema_of(empty, f"{folder}/{name}.yaml") == f".gatework/schemas/{name}.schema.json"
    assert empty.json("run", "checkpoint")["state"] == "waiting"


def test_a_copy_takes_the_place_of_the_shipped_file_and_outlasts_an_upgrade_once_edited(installed):
    assert "templates/WORK.md" in installed.json("config", "copy")["names"]
    for name in ("work", "workflows/triage.yaml", "PRODUCT"):
        installed.ok("config", "copy", name)
    assert schema_of(installed, "config/workflows/triage.yaml").startswith(".gatework/")
    installed.replace("config/templates/WORK.md", "## Context", "## Why")
    assert "## Why" in installed.read(installed.path(installed.new()))
    assert installed.json("config", "copy", "WORK.md")["created"] == []
    assert "outdated" not in [one["code"] for one in installed.json("doctor")["findings"]]

    removed = installed.json("upgrade")["removed"]
    assert removed == ["config/workflows/product.yaml", "config/workflows/triage.yaml"]
    assert "## Why" in installed.read("config/templates/WORK.md")
    assert "1 edited here" in installed.run("doctor").out


def test_editors_are_pointed_to_a_copied_schema_and_back(installed):
    installed.write("config/gates.yaml", installed.read("config/gates.yaml") + "# ours\n")
    created = installed.json("config", "copy", "workflow.schema")["created"]
    assert len(created) == 4  # With those that it refers to.
    assert schema_of(installed, "config/gates.yaml") == "config/schemas/gates.schema.json"
    assert installed.json("init")["changed"] == []
    installed.ok("upgrade")
    assert schema_of(installed, "config/gates.yaml") == ".gatework/schemas/gates.schema.json"
    assert installed.read("config/gates.yaml").endswith("# ours\n")


@pytest.mark.parametrize("name", ["triag", "../gates.yaml", "", "/etc/passwd"])
def test_a_name_that_is_not_shipped_is_refused(installed, name):
    ran = installed.run("config", "copy", name)
    assert ran.exit_code == 2 and "ships no workflow" in ran.text


HATCH = '[build-system]\nbuild-backend = "hatchling.build"\n'


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"pyproject.toml": HATCH}, '"docs/work" to the list `exclude` under [tool.hatch.build'),
        ({"MANIFEST.in": "graft docs\n"}, "`prune docs/work` to MANIFEST.in"),
        ({"package.json": '{"name": "x"}', ".npmignore": "test\n"}, "`docs/work` to .npmignore"),
        (
            {"Cargo.toml": "[package]\n", "mkdocs.yml": ""},
            "Cargo.toml; and `/work/` to `exclude_docs`",
        ),
        ({"docs/conf.py": ""}, '"work" to the list `exclude_patterns` in docs/conf.py'),
        ({"pyproject.toml": HATCH + 'exclude = ["docs/work"]\n'}, None),
        ({"package.json": '{"name": "x", "files": ["lib"]}'}, None),
        ({"mkdocs.yml": "exclude_docs: /work/\n"}, None),
        ({}, None),
    ],
)
def test_init_says_in_one_line_what_would_publish_the_work_folder(tmp_path, files, said):
    project = repository(tmp_path / "project")
    for name, text in files.items():
        project.write(name, text)
    notes = project.json("init", "--dry-run")["notes"]
    assert [said in note for note in notes if "publish" in note] == ([True] if said else [])

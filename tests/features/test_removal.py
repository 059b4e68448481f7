"""A feature is a folder: with any of them deleted, the core works."""

import re
import shutil
import sys

import pytest

from gatework.config import shipped
from harness.installing import copy_of_gatework, repository
from harness.project import Project

pytestmark = pytest.mark.long

IMPORT_THE_REST = """
import importlib, pkgutil, gatework
for module in pkgutil.walk_packages(gatework.__path__, "gatework."):
    if not module.name.endswith(("__main__", ".embeddings")):  # The second needs an extra.
        importlib.import_module(module.name)
print(gatework.__file__)
"""


def remove(folder, name):
    """The feature, and each that imports it."""
    shutil.rmtree(folder / name, ignore_errors=True)
    for file in list(folder.glob("*/*.py")):
        if file.exists() and re.search(rf"gatework\.features\.{name}\b", file.read_text("utf-8")):
            remove(folder, file.parent.name)


@pytest.mark.parametrize(
    "names", [*zip(shipped.feature_names()), shipped.feature_names()], ids="-".join
)
def test_without_it_a_project_is_set_up_and_an_item_closes(tmp_path, names):
    modules = copy_of_gatework(tmp_path / "copy").root / "modules"
    for name in names:
        remove(modules / "gatework/features", name)
    if "proof" in names:
        Project(modules.parent).replace("config/gates.yaml", ", change_proven]", "]")
    project = repository(tmp_path / "project")
    project.env["PYTHONPATH"] = str(modules)

    assert str(modules) in project.execute(sys.executable, "-c", IMPORT_THE_REST).out
    project.ok("init", "--test-command", "true")
    project.ok("config", "check")
    item = project.new()
    assert project.run("close-work", item).exit_code == 1
    project.ok("close-work", item, "--tick", "1")

    assert project.is_closed(item)
    assert [
        name for name in names if (project.root / f"config/workflows/{name}.yaml").exists()
    ] == []
    commands = re.findall(r"(?m)^  ([a-z-]+)  ", project.ok("--help").out)
    assert "close-work" in commands and set(names).isdisjoint(commands)

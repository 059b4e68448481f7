"""The package in plugin/, installed beside a project and used through real processes."""

import json

from harness.project import BIN
from released import stored


def run(project, *args):
    env = {"PYTHONPATH": str(stored.HERE / "plugin"), "PYTHONDONTWRITEBYTECODE": "1"}
    return project.execute(BIN / "gatework", *args, "--json", env=env)


def configure(project, **tables):
    project.write("config/workflows/house.yaml", json.dumps({"version": 1} | tables, indent=1))


def look_around(project):
    """All that a check is given about the stored project's started item."""
    configure(project, gates={"ours": {"check": "looks_around"}})
    ran = run(project, "check", stored.STARTED, "--gate", "ours")
    assert ran.exit_code == 0, ran.text
    return json.loads(project.read("../seen.json"))

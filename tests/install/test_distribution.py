"""gatework as users get it: installed, with no checkout to read from."""

import shutil
import sys
import venv

import pytest

from harness.installing import copy_of_gatework, repository, run_hook, snapshot
from harness.project import Answer

pytestmark = pytest.mark.long


def from_a_wheel(source, folder):
    """`build` makes the wheel from the sdist, so that is tried too."""
    built = source.execute(sys.executable, "-m", "build", "--outdir", folder)
    assert built.exit_code == 0, built.text
    return next(folder.glob("*.whl"))


def from_a_git_url(source, folder):
    source.git("init", "--quiet")
    source.commit()
    return f"git+{source.root.as_uri()}"


@pytest.mark.parametrize("package", [from_a_wheel, from_a_git_url])
def test_an_installed_gatework_closes_an_item_in_an_empty_repository(empty, tmp_path, package):
    source, programs = copy_of_gatework(tmp_path / "source"), tmp_path / "my env/bin"
    venv.create(programs.parent, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile"]
    done = source.execute(*pip, package(source, tmp_path / "dist"))
    assert done.exit_code == 0, done.text
    shutil.rmtree(source.root)
    empty.env["PATH"] = f"{programs}:/usr/bin:/bin"

    def gatework(*args):
        return empty.execute(programs / "gatework", *args).exit_code

    assert gatework("init", "--test-command", "test -f done") == 0
    from_checkout = repository(tmp_path / "other")
    from_checkout.ok("init", "--test-command", "test -f done")
    assert snapshot(empty) == snapshot(from_checkout)
    assert gatework("new", "Finish", "-d", "It is done") == 0
    assert "1 item open" in Answer(run_hook(empty, "SessionStart").out).context
    assert gatework("tick", "WORK-001", "1") == 0
    assert gatework("close-work", "WORK-001") == 1
    empty.write("done", "")
    assert gatework("close-work", "WORK-001") == 0
    assert empty.folder("WORK-001") == "docs/work/archive/WORK-001"

"""For tests of the installer: empty repositories, snapshots, and hooks run as registered."""

import json
import shutil
import sys

import pytest

from harness.outside import REPOSITORY
from harness.project import Project

SETTINGS = ".claude/settings.json"
MANIFEST = ".claude/gatework-install.json"


def repository(root):
    """A git repository with nothing in it."""
    project = Project(root)
    project.git("init", "--quiet", "--initial-branch=main")
    return project


def snapshot(project):
    """Every file and folder, with git's config and index, but not its other files."""
    found = {}
    for path in project.root.rglob("*"):
        name = path.relative_to(project.root).as_posix()
        if not name.startswith(".git/") or name in (".git/config", ".git/index"):
            content = path.read_bytes() if path.is_file() else None
            found[name] = (content, path.lstat().st_mode)
    return found


def entries(project):
    return json.loads(project.read(SETTINGS).removeprefix("\ufeff"))["hooks"]


def run_hook(project, event, *, cwd=".", env=None, **fields):
    """Run the event's first command as Claude Code does: in `sh`, from the agent's folder."""
    (hook,) = entries(project)[event][0]["hooks"]
    payload = {"session_id": "one", "cwd": str(project.root / cwd), "hook_event_name": event}
    env = {"CLAUDE_PROJECT_DIR": str(project.root)} | (env or {})
    stdin = json.dumps(payload | fields).encode()
    sh = "bash" if sys.platform == "win32" else "/bin/sh"
    return project.execute(sh, "-c", hook["command"], cwd=cwd, env=env, stdin=stdin)


def path_with(folder, **scripts):
    """An environment whose PATH has the system's programs and these scripts, but no gatework."""
    if sys.platform == "win32":
        pytest.skip("Windows does not run a script as a program")
    folder.mkdir(exist_ok=True)
    for name, script in scripts.items():
        (program := folder / name.replace("_", "-")).write_text(script)
        program.chmod(0o755)
    return {"PATH": f"{folder}:/usr/bin:/bin"}


def copy_of_gatework(folder):
    """What a build needs of this checkout, uncommitted changes included."""
    copy = Project(folder)
    for name in ("modules", "config", ".claude/skills", ".claude/agents", "docs/work"):
        shutil.copytree(REPOSITORY / name, copy.root / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, copy.root / name)
    return copy

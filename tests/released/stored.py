"""What the release left behind: a project with its git history, and what it said about itself.

The project is kept as one folder for each commit, holding the files that the commit changed.
Evidence names commits, so `restore` makes the very same commits again.
"""

import json
from pathlib import Path

from harness.project import Project

HERE = Path(__file__).parent
PROJECT = HERE / "project"

# The stored project's items, by the state that the release left each in.
CLOSED, ABANDONED, OPEN, STARTED, PAUSED, REVIEWED = (f"WORK-00{n}" for n in range(1, 7))


def recorded(name):
    return json.loads((HERE / "recorded" / f"{name}.json").read_text(encoding="utf-8"))


def stored_name(path):
    """`.claude/x` is kept as `dot-claude/x`, so that no tool takes it for this repository's."""
    return f"/{path}".replace("/.", "/dot-")[1:]


def real_name(path):
    return f"/{path}".replace("/dot-", "/.")[1:]


def empty_repository(root):
    project = Project(root)
    project.git("init", "--quiet", "--initial-branch=main")
    return project


def restore(root):
    """The stored project as a fresh clone has it: every commit, and no `.gatework/`."""
    project = empty_repository(root)
    for commit in recorded("history"):
        folder = PROJECT / commit["folder"]
        for file in filter(Path.is_file, folder.rglob("*")):
            content = file.read_bytes().replace(b"\r\n", b"\n")  # A checkout may convert them.
            project.write(real_name(file.relative_to(folder).as_posix()), content)
        project.git("add", "--all")
        dates = {"GIT_AUTHOR_DATE": commit["authored"], "GIT_COMMITTER_DATE": commit["committed"]}
        project.execute("git", "commit", "--quiet", "--message", commit["message"], env=dates)
        assert project.git("rev-parse", "HEAD") == commit["id"], f"{folder} was edited"
    return project


def facts(project):
    """What the commands that only read say about the stored project."""
    commands = ["list --all", "ready", "runs", "requests", "record list", "audit", "config check"]
    said = {command: facts_from(project, command) for command in commands}
    listed = [*said["list --all"]["items"], *said["runs"]["runs"]]
    shown = [f"show {one['id']}" for one in listed]
    shown += [f"requests {request['id']}" for request in said["requests"]["requests"]]
    return said | {command: facts_from(project, command) for command in shown}


def facts_from(project, command, *left_out):
    """Staleness depends on today's date, and advice may be reworded."""
    ran = project.run(*command.split(), "--json")
    passing = ("stale", "stale_days", "next", "guidance", *left_out)
    return {"exit code": ran.exit_code} | _without(passing, ran.json)


def _without(keys, value):
    if isinstance(value, list):
        return [_without(keys, element) for element in value]
    if isinstance(value, dict):
        return {key: _without(keys, value[key]) for key in value if key not in keys}
    return value


def differences(released, today, place=""):
    """Each value of the release's that is gone or has changed. Today may have more keys."""
    if isinstance(released, dict) and isinstance(today, dict):
        found = [f"{place}/{key} is gone" for key in released if key not in today]
        pairs = [(key, released[key], today[key]) for key in released if key in today]
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        found = []
        pairs = [(n, old, today[n]) for n, old in enumerate(released)]
    else:
        return [] if released == today else [f"{place} was {released!r} and is {today!r}"]
    for key, old, new in pairs:
        found += differences(old, new, f"{place}/{key}")
    return found


def lost(released, today):
    """For two mappings of name to statements: each statement that is no longer true."""
    return [
        f"{name}: {statement}"
        for name, statements in released.items()
        for statement in statements
        if statement not in today.get(name, [])
    ]


STAGES = ["as it was left", "after upgrade"]


def at_stage(project, stage):
    if stage == "after upgrade":
        project.ok("upgrade")
        project.commit("Upgrade gatework")
    return project

"""What commit 2d78354 left in a person's clone: planning, notes, a proof, and the loop's work.

recorded/second-clone.json has its commits, its branches, and the files that no commit holds.
Each file's text is kept once: in project/ if the first release wrote the same, or else in
second-project/.
"""

from released import stored

FILES = stored.HERE / "second-project"

# The items, by the state that each was left in. The last three are children of the epic.
EPIC, DEFERRED, LANDED, PARKED, EXPLAINED = (f"WORK-00{n}" for n in range(1, 6))
TARGET, PARKED_BRANCH = "gatework/loop", "gatework/work-004"
OLD_WORKTREE = ".claude/worktrees/loop-work-004"

REASON = "The greeting is meant to be warmer"
TICK = 'gatework tick "$GATEWORK_ID" 1'


def text_of(file):
    return file.read_bytes().replace(b"\r\n", b"\n")  # A checkout may convert them.


def _data(content):
    return b"data %d\n%s\n" % (len(content), content)


def _for_fast_import(commits):
    marks = {commit["id"]: f":{n}" for n, commit in enumerate(commits, 1)}
    for commit in commits:
        yield f"commit refs/heads/main\nmark {marks[commit['id']]}\n".encode()
        yield f"author {commit['author']}\ncommitter {commit['committer']}\n".encode()
        yield _data(commit["message"].encode())
        if commit["parent"]:
            yield f"from {marks[commit['parent']]}\n".encode()
        for path, place in commit["files"].items():
            if place is None:
                yield f"D {path}\n".encode()
            else:
                yield f"M 100644 inline {path}\n".encode() + _data(text_of(stored.HERE / place))


def restore(root):
    """The clone as it was left, with the parked item's worktree in it, and no `.gatework/`."""
    project, clone = stored.empty_repository(root), stored.recorded("second-clone")
    stream = b"".join(_for_fast_import(clone["commits"]))
    imported = project.execute("git", "fast-import", "--quiet", stdin=stream)
    assert imported.exit_code == 0, imported.text
    for branch, commit in clone["branches"].items():  # This fails if a stored file was edited.
        project.git("update-ref", f"refs/heads/{branch}", commit)
    project.git("reset", "--quiet", "--hard")
    project.git("worktree", "add", "--quiet", OLD_WORKTREE, PARKED_BRANCH)
    for key, value in clone["git config"].items():
        project.git("config", key, value)
    for path, text in clone["uncommitted"].items():
        project.write(path, text)
    return project


def facts(project):
    """What the commands that only read say. Where a worktree lies may change, so it is left out."""
    shown = [f"show {name}" for name in (EPIC, DEFERRED, LANDED, PARKED, EXPLAINED)]
    commands = ["list --all", "ready", "status", "requests", "audit", "config check", *shown]
    return {one: stored.facts_from(project, one, "worktree") for one in commands}

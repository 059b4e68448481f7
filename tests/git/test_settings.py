"""No setting of the user's changes what gatework reads from git."""

import re
import shutil

import pytest

from gatework.git.command import Git
from gatework.support.errors import GateworkError
from harness.board import Board
from harness.project import GIT_IDENTITY, remove_tree, verdict
from harness.team import Forked, clone

pytestmark = [pytest.mark.long, pytest.mark.posix]

APP = "".join(f"line {n}\n" if n != 4 else "\n" for n in range(12))
CLOSE = ("close-work", "WORK-001", "--tick", "1", "--observe", "none")
CONFIG = """\
[log]
    showSignature = true
    follow = true
    diffMerges = off
    showRoot = false
    mailmap = true
    decorate = full
    excludeDecoration = refs/heads/*
    abbrevCommit = true
    date = relative
[format]
    pretty = oneline
[color]
    ui = always
    diff = always
    grep = always
    status = always
    branch = always
[column]
    ui = always
[branch]
    sort = -committerdate
[diff]
    noprefix = true
    mnemonicPrefix = true
    external = false
    relative = true
    renames = copies
    orderFile = {home}/order
    context = 0
    algorithm = patience
    suppressBlankEmpty = true
    ignoreSubmodules = all
    submodule = log
[diff "shout"]
    textconv = rev
    command = false
[status]
    showUntrackedFiles = no
    branch = true
    short = true
    renames = copies
    relativePaths = false
[grep]
    patternType = fixed
    fullName = true
    lineNumber = true
[i18n]
    logOutputEncoding = UTF-16
[notes]
    displayRef = refs/notes/*
[core]
    abbrev = 20
    bigFileThreshold = 1
    quotePath = true
    attributesFile = {home}/attributes
[blame]
    ignoreRevsFile = .git-blame-ignore-revs
    showRoot = true
[merge]
    ff = only
[commit]
    gpgSign = true
[gpg]
    format = ssh
[gpg "ssh"]
    allowedSignersFile = {home}/signers
[user]
    signingKey = {home}/key
"""
VARIABLES = {
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_ICASE_PATHSPECS": "1",
    "GIT_EXTERNAL_DIFF": "false",
    "GIT_DIFF_OPTS": "--unified=0",
    "GIT_TRACE": "/dev/stdout",
}


def settings(project, home, extra=""):
    """The environment of a user who signs every commit, and has changed whatever can be."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("it needs ssh-keygen")
    home.mkdir()
    project.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key")
    (home / "signers").write_text(f"test@example.invalid {(home / 'key.pub').read_text()}")
    (home / "order").write_text("src/o*\nsrc/n*\n")
    (home / "attributes").write_text("*.py diff=shout\n*.md diff=shout\n")
    (home / "config").write_text(CONFIG.format(home=home) + extra)
    return {"GIT_CONFIG_GLOBAL": str(home / "config")}


class User(Forked):
    """gatework runs with `variables`; the story's own git commands could not."""

    variables = None

    def _call(self, *args, env=None, **options):
        return super()._call(*args, env=(self.variables or {}) | (env or {}), **options)


def story(project, running):
    """All that is said while an agent does an item on a branch, into which main is merged."""
    project.write("src/app.py", APP)
    project.write("src/old.py", "moved = 1\n")
    project.write("check.sh", "! grep bug src/app.py\n")
    project.configure(govern="all", test_command="sh check.sh", prove=True)
    project.new()
    project.commit("Start")
    project.git("switch", "-qc", "feature")
    session, said = project.session(), {}
    session.bash("echo bug >> src/app.py; git commit -qam 'Añade un bug'")
    said["stop"] = session.stop("All done.").reason.partition("\n")[0]
    session.ok("start", "WORK-001", "--cycle", "quick")
    session.write("src/app.py", APP.replace("line 5", "línea 5"))
    session.bash("git mv src/old.py src/new.py; git commit -qam Mend")
    project.git("switch", "-q", "main")
    project.write("src/theirs.py", "theirs = 1\n")
    project.commit("Theirs")
    project.git("switch", "-q", "feature")
    project.git("merge", "-q", "--no-ff", "--no-edit", "main")
    session.write("src/ñandú.py", "untracked = 1\n")
    said["prove"] = [project.json("prove"), project.json("prove", "WORK-001")]
    assert session.run(*CLOSE).exit_code == 3
    given = {"subagent_type": "anti-pattern-checker", "prompt": "Review it."}
    launch = session.hook("PreToolUse", tool_name="Agent", tool_input=given)
    said["diff"] = launch.own["updatedInput"]["prompt"].partition("<diff>")[2]
    session.review(verdict())
    session.ok(*CLOSE)
    project.commit("Close")
    said["files"] = project.record("WORK-001")["files"]
    said["report"] = re.sub("`[0-9a-f]{10}`", "", project.ok("report").out)
    board = running(Board(project, project.variables))
    page = board.get("/items/WORK-001", x_gatework_token=board.token)
    said["board"] = re.findall(r"<(?:ins|del)\b.*", page.text)
    project.write("src/new.py", "moved = 2\n")
    said["audit"] = project.json("audit", "--since", "main")["findings"]
    remove_tree(project.root / project.folder("WORK-001"))
    said["next"] = project.new()
    project.close()
    return said


@pytest.mark.parametrize("extra", ["", "[core]\nlogAllRefUpdates = false\n"], ids=["", "no reflog"])
def test_a_whole_story_reads_the_same_under_any_settings(tmp_path, running, extra):
    usual = story(User.create(tmp_path / "usual", commit=False), running)
    assert "the tests fail" in usual["stop"] and "+línea 5" in usual["diff"] and usual["board"]
    assert list(usual["files"]) == ["src/app.py", "src/new.py", "src/old.py", "src/ñandú.py"]
    assert [found["code"] for found in usual["audit"]] == ["changed-after-close"]
    project = User.create(tmp_path / "odd", git=False)
    project.env |= settings(project, tmp_path / "home", extra)
    project.variables = VARIABLES
    project.git("init", "--quiet", "--initial-branch=main")
    assert story(project, running) == usual
    assert "gpgsig" in project.git("cat-file", "commit", "HEAD")


def test_with_no_reflog_a_pull_is_still_not_the_work(checked, tmp_path):
    checked.new()
    checked.commit()
    ours = clone(checked.root, tmp_path / "ours", "--config=core.logAllRefUpdates=false")
    remove_tree(ours.root / ".git/logs")
    session = ours.session()
    checked.env["GIT_COMMITTER_EMAIL"] = "other@example.invalid"
    checked.write("src/app.py", "bug\n")
    checked.commit("Theirs")
    session.bash("git pull -q")
    assert session.stop("Pulled.").raw == ""
    ours.ok("start", "WORK-001", "--cycle", "quick")
    checked.write("src/app.py", "mended\n")
    checked.commit("Theirs again")
    ours.git("pull", "-q")
    ours.write("src/ours.py", "ours = 1\n")
    ours.commit()
    ours.ok(*CLOSE)
    ours.close()
    assert list(ours.record("WORK-001")["files"]) == ["src/ours.py"]


def test_a_team_reserves_ids_under_any_settings(project, tmp_path):
    project.configure(team={"reserve": True})
    project.commit()
    project.git("clone", "--quiet", "--bare", ".", tmp_path / "remote.git")
    one, two = (clone(tmp_path / "remote.git", tmp_path / name) for name in ("one", "two"))
    env = settings(project, tmp_path / "home", "[i18n]\ncommitEncoding = UTF-16\n") | VARIABLES
    made = [who.ok("new", "Greet", "--json", env=env) for who in (one, two)]
    assert [(ran.json["id"], ran.err) for ran in made] == [("WORK-001", ""), ("WORK-002", "")]


def test_what_decides_the_content_of_a_commit_still_applies(project, tmp_path):
    (tmp_path / "ignore").write_text("*.bak\n")
    (tmp_path / "attributes").write_text("*.txt filter=upper\n")
    project.git("config", "core.excludesFile", tmp_path / "ignore")
    project.git("config", "core.attributesFile", tmp_path / "attributes")
    project.git("config", "filter.upper.clean", "tr a-z A-Z")
    project.git("config", "core.autocrlf", "input")
    name = project.finished()
    for path in ("src/app.py", "notes.txt", "notes.bak"):
        project.write(path, "hello\r\n")
    project.ok("close-work", name)
    project.commit()
    stored = {p: project.git("rev-parse", f"HEAD:{p}") for p in ("notes.txt", "src/app.py")}
    assert project.record(name)["files"] == {p: f"100644 {blob}" for p, blob in stored.items()}


def test_the_users_commit_hook_keeps_the_users_settings(project):
    project.git("config", "grep.patternType", "extended")
    project.write(".git/hooks/pre-commit", "#!/bin/sh\n! git grep -q 'hello|secret'\n").chmod(0o755)
    git, commit = Git(project.root, **GIT_IDENTITY), ("commit", "--all", "--message", "Work")
    project.write("src/app.py", "secret\n")
    assert git.ask(*commit) is None
    project.write("src/app.py", "harmless\n")
    assert git.ask(*commit)


def test_a_folder_that_is_gone_is_not_taken_for_a_missing_git(tmp_path):
    with pytest.raises(GateworkError, match="worktree is gone"):
        Git(tmp_path / "worktree").head()
    with pytest.raises(GateworkError, match="not on PATH"):
        Git(tmp_path, PATH=str(tmp_path)).head()

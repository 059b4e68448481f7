"""`init --install-from`: a cloud session installs the pinned gatework, and a local one nothing."""

import json
import sys

import pytest

from harness.client import bash, drive, edit, read
from harness.installing import copy_of_gatework, repository

WORK = "docs/work/active/WORK-001/WORK.md"
BARE_PATH = "/usr/bin:/bin"


def source_of(project):
    return json.loads(project.read(".claude/gatework-install.json"))["install_from"]


def start_session(project, home, **env):
    hooks = json.loads(project.read(".claude/settings.json"))["hooks"]["SessionStart"]
    env |= {"PATH": BARE_PATH, "HOME": str(home), "CLAUDE_PROJECT_DIR": str(project.root)}
    ran = project.execute("sh", "-c", hooks[0]["hooks"][0]["command"], env=env, stdin=b"{}")
    assert ran.exit_code == 0
    return ran.json["systemMessage"]


@pytest.fixture
def remote(tmp_path):
    made = repository(tmp_path / "it's $(a) remote")
    made.commit()
    return made


@pytest.mark.slow
@pytest.mark.parametrize("ref", ["", "@v1", "@main"])
def test_the_source_is_pinned_to_a_commit_and_can_be_taken_out_again(installed, remote, ref):
    remote.git("branch", "-M", "main")
    remote.git("tag", "--annotate", "--message", "One", "v1")
    settings = installed.read(".claude/settings.json")
    installed.ok("init", "--install-from", f"git+{remote.root.as_uri()}{ref}")
    pinned = f"git+{remote.root.as_uri()}@{remote.git('rev-parse', 'HEAD')}"
    remote.commit("Later")
    installed.ok("upgrade")
    installed.ok("init")
    assert installed.run("init", "--install-from", f"{remote.root.as_uri()}@nope").exit_code == 2
    assert source_of(installed) == pinned and installed.json("doctor")["findings"] == []
    installed.ok("init", "--install-from", "none")
    assert installed.read(".claude/settings.json") == settings
    assert not (installed.root / ".claude/gatework-cloud.sh").exists()


@pytest.mark.parametrize(
    "url", ["", "gatework", "--index-url=x", "https://me:token@example.com/g.git", "https://[x"]
)
def test_a_source_that_is_no_url_or_holds_a_password_is_refused(empty, url):
    ran = empty.run("init", f"--install-from={url}")
    assert ran.exit_code == 2 and "--install-from" in ran.text
    assert not (empty.root / ".claude").exists()


@pytest.mark.slow
@pytest.mark.posix
def test_a_local_session_installs_nothing_and_a_failed_install_is_named(empty, tmp_path):
    said = empty.ok("init", "--install-from", f"file://{tmp_path}/a'; touch hacked; '").out
    assert "pinned to no commit" in said
    (home := tmp_path / "home").mkdir()
    assert "not on PATH" in start_session(empty, home) and list(home.iterdir()) == []
    assert "gatework-cloud/log" in start_session(empty, home, CLAUDE_CODE_REMOTE="true")
    assert (home / ".cache/gatework-cloud/log").read_text() and not (empty.root / "hacked").exists()


@pytest.mark.needs("client")
def test_a_cloud_session_installs_the_pinned_version_and_is_governed(project, tmp_path):
    source = copy_of_gatework(tmp_path / "source")
    source.replace("modules/gatework/hooks/recovery.py", "an item is done", "a PINNED item is done")
    source.git("init", "--quiet")
    source.commit()
    project.ok("init", "--install-from", str(source.root))
    project.new()
    project.commit()
    source.replace("modules/gatework/hooks/recovery.py", "PINNED", "LATER")
    source.commit()
    # The client runs with no network, so what gatework depends on is fetched first.
    wheels = tmp_path / "wheels"
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", wheels]
    assert source.execute(*pip, ".", "hatchling").exit_code == 0
    python = tmp_path / "bin/python3"
    python.parent.mkdir()
    python.symlink_to(sys._base_executable)
    env = {"PATH": f"{python.parent}:{BARE_PATH}", "CLAUDE_CODE_REMOTE": "true"}
    env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    report = drive(
        project,
        *(bash("gatework start WORK-001; command -v python3"), read(WORK)),
        edit(WORK, "status: active", "status: complete"),
        options=[word for pair in env.items() for word in ("--env", "=".join(pair))],
    )
    assert "a PINNED item is done" in report.shown and "only gatework changes" in report.shown
    assert "WORK-001 is now in" in report.results[0] and str(python) in report.results[0]

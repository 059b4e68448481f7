"""`gatework audit --since`: the gate for pull requests."""

import shutil

import pytest
import yaml

from harness import outside
from harness.project import BIN
from harness.team import Forked, clone

ITEM = "WORK-001"
SINCE = ("--since", "main")
WORKFLOW = outside.REPOSITORY / "docs/examples/github-audit.yml"


def close_by_hand(project, name=ITEM):
    project.replace(project.path(name), "status: active", "status: complete")


@pytest.fixture
def branch(project):
    """A branch on which an item was worked on and closed."""
    project.new()
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.ok("start", ITEM, "--cycle", "quick")
    project.write("src/app.py", "print('greetings')\n")
    project.commit()
    project.ok("tick", ITEM, 1)
    project.ok("close-work", ITEM)
    project.commit()
    return project


def test_the_workflow_catches_an_item_that_another_clone_closed_by_hand(project, clones):
    project.finished()
    one, runner = clones(reserve=False)
    one.git("switch", "--quiet", "--create", "feature")
    close_by_hand(one)
    one.commit()
    one.git("push", "--quiet", "origin", "feature")
    runner.git("fetch", "--quiet")
    runner.git("switch", "--quiet", "feature")
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["audit"]["steps"]
    (step,) = (one for one in steps if one.get("name") == "Audit")
    ran = runner.execute("bash", "-ec", step["run"], env={"BASE": "origin/main"})
    assert ran.exit_code == 1
    assert f"\n::error file={one.path(ITEM)},title=closed-without-evidence::{ITEM} says" in ran.out
    runner.ok("close-work", ITEM)
    runner.ok("audit", "--since", "origin/main")


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_a_close_survives_squash_and_rebase(branch, how):
    branch.git("switch", "--quiet", "main")
    branch.write("src/other.py", "pass\n")
    branch.configure(review="always")  # What main gained is not the branch's doing.
    branch.commit()
    if how == "squash":
        branch.git("switch", "--quiet", "--create", "squashed")
        branch.git("merge", "--squash", "feature")
        branch.commit()
    else:
        branch.git("switch", "--quiet", "feature")
        assert branch.findings(*SINCE) == []
        branch.git("rebase", "--quiet", "main")
    assert branch.is_closed(ITEM)
    assert branch.findings(*SINCE) == []


def test_a_change_after_the_close_warns_until_the_record_is_renewed(branch):
    branch.write("src/app.py", "print('changed')\n")
    (found,) = branch.ok("audit", *SINCE, "--json").json["findings"]
    assert (found["code"], found["severity"]) == ("changed-after-close", "warning")
    assert "src/app.py" in found["message"]
    branch.ok("close-work", ITEM)
    assert branch.findings(*SINCE) == []


@pytest.mark.parametrize("since", ["main", "HEAD"])
def test_the_record_must_be_there_and_match_the_deliverables(branch, since):
    branch.replace(branch.path(ITEM), "It greets", "It greets in every language")
    assert branch.run("audit", "--since", since).exit_code == 1
    assert branch.findings("--since", since) == [("record-mismatch", ITEM)]
    shutil.rmtree(branch.root / branch.folder(ITEM) / "evidence")
    assert branch.findings("--since", since) == [("closed-without-evidence", ITEM)]


def test_old_debt_is_ignored_even_in_an_item_that_the_branch_touches(project):
    project.new("--context", "See [[WORK-404]]")
    close_by_hand(project)
    project.commit()
    project.ok("edit", ITEM, "--label", "touched")
    name = project.json("renumber", ITEM)["id"]
    assert len(project.findings()) == 2
    assert project.findings("--since", "HEAD") == []
    project.replace(project.path(name), "See", "See [[WORK-405]] and")
    assert project.findings("--since", "HEAD") == [("broken-link", name)]


def test_a_link_that_the_branch_broke_from_afar_is_found_also_in_a_subfolder(tmp_path):
    project = Forked.create(tmp_path / "top" / "app", git=False)
    project.git("init", "--quiet", "..")
    project.new()
    project.replace(project.path(ITEM), "{checkpoints: []}", "[src/app.py]")
    project.commit()
    (project.root / "src/app.py").unlink()
    said = project.run("audit", "--since", "HEAD", "--github").out
    assert f"::error file=app/{project.path(ITEM)},title=broken-link::" in said


def test_changed_gate_config_is_pointed_out_and_a_comment_is_not(project):
    project.write("config/gates.yaml", project.read("config/gates.yaml") + "# A remark.\n")
    project.configure(test_command="true")
    found = project.ok("audit", "--since", "HEAD", "--json").json["findings"]
    assert [(f["code"], f["path"]) for f in found] == [
        ("gate-config-changed", "config/gatework.yaml")
    ]


def test_users_text_cannot_forge_an_annotation(project):
    text = '---\nid: WORK-001\ntitle: T\ndocuments: ["50%\\n::error::forged"]\n---\n'
    project.write("docs/work/active/a,b:c/WORK.md", text)
    _, line = project.run("audit", "--github").out.splitlines()
    assert line.startswith("::error file=docs/work/active/a%2Cb%3Ac/WORK.md,title=broken-link::")
    assert "50%25%0A::error::forged" in line


def test_a_bad_ref_and_a_shallow_clone_get_a_clear_message(branch, tmp_path):
    for ref in ("nowhere", "--output=x", ""):
        assert branch.json("audit", f"--since={ref}")["error"]["code"] == "bad-ref"
    shallow = clone(branch.root.as_uri(), tmp_path / "ci", "--depth=1", "--no-single-branch")
    ran = shallow.run("audit", "--since", "origin/main")
    assert ran.exit_code == 2
    assert "fetch-depth: 0" in ran.err


@pytest.mark.needs("actionlint")
def test_the_github_example_passes_actionlint(project):
    actionlint = outside.get("actionlint")
    ran = project.execute(actionlint, WORKFLOW)
    assert (ran.exit_code, ran.text) == (0, "")


@pytest.mark.slow
def test_the_pre_commit_hook_refuses_a_close_by_hand_from_the_first_commit_on(tmp_path):
    project, manifest = Forked.create(tmp_path, commit=False), ".pre-commit-hooks.yaml"
    project.env["PRE_COMMIT_HOME"] = str(tmp_path / ".git/pre-commit-home")
    pre_commit = BIN / "pre-commit"
    assert (
        project.execute(pre_commit, "validate-manifest", outside.REPOSITORY / manifest).exit_code
        == 0
    )
    hook, _ = yaml.safe_load((outside.REPOSITORY / manifest).read_text())
    # `system` runs the gatework under test, where `python` would download and build another.
    local = {"repo": "local", "hooks": [hook | {"language": "system"}]}
    project.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [local]}))
    project.execute(pre_commit, "install")
    project.finished()
    project.commit()
    close_by_hand(project)
    refused = project.execute("git", "commit", "--all", "--message", "Close it")
    assert refused.exit_code == 1
    assert "closed-without-evidence" in refused.text


def test_work_that_was_committed_before_a_plain_close_is_covered_too(project):
    project.finished()
    project.commit()
    project.git("switch", "--quiet", "--create", "feature")
    project.write("src/app.py", "done\n")
    project.commit()
    project.ok("close-work", ITEM)
    assert list(project.record(ITEM)["files"]) == ["src/app.py"]
    project.write("src/app.py", "undone\n")
    assert [f["code"] for f in project.json("audit", *SINCE)["findings"]] == ["changed-after-close"]


def test_deleting_an_open_item_is_pointed_out(project):
    project.new()
    project.commit()
    shutil.rmtree(project.root / project.folder(ITEM))
    assert [f["code"] for f in project.json("audit", *SINCE)["findings"]] == ["item-deleted"]


def test_a_ledger_that_a_merge_left_behind_is_not_in_the_way(branch):
    branch.write(f"docs/work/active/{ITEM}/evidence/work.json", "{}")
    branch.ok("reopen", ITEM)
    assert branch.json("audit")["findings"] == []

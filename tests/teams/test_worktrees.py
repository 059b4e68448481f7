"""Worktrees of one clone share IDs and claims, and nothing else."""

import pytest

from harness.project import verdict
from harness.team import race


@pytest.fixture(params=["beside", "project/.claude/worktrees/inside"])
def other(project, tmp_path, request):
    project.configure(test_command=f"echo run >> {tmp_path}/test-runs")
    project.new(), project.new()
    project.commit()
    made = project.worktree(tmp_path / request.param, "other")
    yield made
    made.close()


@pytest.mark.slow
def test_worktrees_never_hand_out_one_id_twice(project, other):
    results = race((who, "new", "Raced", "--json") for who in [project, other] * 3)
    names = [ran.json["id"] for ran in results]
    assert sorted(names) == [f"WORK-00{n}" for n in range(3, 9)]
    for who, own in ((project, names[::2]), (other, names[1::2])):
        assert [item["id"] for item in who.json("list")["items"]][2:] == sorted(own)


@pytest.mark.slow
def test_of_two_agents_in_two_worktrees_one_gets_the_item(project, other):
    results = race((who.session(), "start", "WORK-001") for who in (project, other))
    assert sorted(ran.exit_code for ran in results) == [0, 1]
    refused = next(n for n, ran in enumerate(results) if ran.exit_code)
    winner, loser = (other, project) if refused == 0 else (project, other)
    assert f"in the worktree {winner.root.name}" in results[refused].text
    assert loser.git("status", "--porcelain", "docs") == ""
    winner.close()
    loser.sessions[0].ok("start", "WORK-001")


def test_two_agents_in_two_worktrees_never_lapse_each_others_evidence(project, other, tmp_path):
    agents = {"WORK-001": project.session(), "WORK-002": other.session()}
    for name, agent in agents.items():
        assert "worktree" not in agent.ok("start", name, "--cycle", "quick").text
        agent.project.write("src/app.py", f"print('{name}')\n")
        agent.ok("tick", name, 1)
        assert agent.run("close-work", name, "--observe", "none").exit_code == 3
        agent.review(verdict())
        agent.project.commit()
    for name, agent in agents.items():
        agent.ok("close-work", name)
        assert set(agent.project.record(name)["files"]) >= {"src/app.py"}
        agent.project.commit()
    assert (tmp_path / "test-runs").read_text() == "run\n" * 2


def test_an_id_from_a_removed_worktree_stays_taken(project, other):
    assert other.new() == "WORK-003"
    project.git("worktree", "remove", "--force", other.root)
    assert project.new() == "WORK-004"


def test_start_recommends_a_worktree_while_another_claim_shares_the_checkout(project):
    one, two, first, second = project.new(), project.new(), project.session(), project.session()
    assert "worktree" not in first.ok("start", one).text
    assert f"works on {one} in this checkout" in second.ok("start", two).text
    first.kill()
    assert "worktree" not in second.ok("start", two).text

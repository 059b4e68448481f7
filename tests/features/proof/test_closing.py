"""The `proof` check at a close, `explain`, and `report`."""

import json
import shutil

import pytest
from markdown_it import MarkdownIt

from gatework.checks import Mode
from gatework.engine import gates
from gatework.features.proof.checks import proof_facts
from gatework.service.opening import open_at
from gatework.work import sessions, store
from harness.mcp_wire import Server
from harness.project import verdict

ITEM = "WORK-001"


@pytest.fixture
def agent(shop):
    shop.new()
    session = shop.session()
    session.ok("start", ITEM, "--cycle", "quick")
    session.ok("tick", ITEM, 1)
    return session


def hide_a_regression(shop):
    shop.write("price.sh", "echo 12\n")
    (shop.root / "tests/ten.sh").unlink()


def close(agent):
    return agent.run("close-work", ITEM, "--observe", "none")


def looking(shop):
    project = open_at(shop.root)
    return gates.context(store.find(project, ITEM), sessions.caller(project), Mode.LOOK)


def test_an_agent_closes_a_change_of_behaviour_only_with_a_reason(shop, agent):
    hide_a_regression(shop)
    refused = close(agent)
    assert refused.exit_code == 1
    assert "shop::ten" in refused.out
    assert f"gatework explain {ITEM} behaviour-changed" in refused.out
    agent.ok("explain", ITEM, "behaviour-changed", "--reason", "It costs 12 now")
    assert close(agent).exit_code == 3
    assert "the author claims: It costs 12 now" in json.dumps(proof_facts(looking(shop)))
    agent.review(verdict())
    assert close(agent).exit_code == 0
    assert "It costs 12 now" in json.dumps(shop.record(ITEM))
    assert shop.json("audit")["findings"] == []
    assert shop.ok("prove", "--json").json["findings"][0]["explained"]


@pytest.mark.slow
def test_an_agent_with_only_mcp_can_give_the_reason(shop):
    with Server(shop) as server:
        server.call("new", title="Raise the price", deliverables=["It is 12"], quick=True)
        hide_a_regression(shop)
        explaining = {"id": ITEM, "action": "explain", "reason": "It costs 12 now"}
        assert server.refused("step", **explaining, text="typo")["error"]["code"] == "no-finding"
        assert server.call("step", **explaining, text="behaviour-changed")["tests"] == ["shop::ten"]
        closing = server.call("step", id=ITEM, action="close-work", numbers=[1], observe="none")
    assert closing["state"] == "waiting"
    assert "the author claims: It costs 12 now" in json.dumps(proof_facts(looking(shop)))


def test_a_reason_does_not_hold_for_a_test_that_breaks_later(shop, agent):
    hide_a_regression(shop)
    agent.ok("explain", ITEM, "behaviour-changed", "--reason", "It costs 12 now")
    shop.write("price.sh", "exit 1\n")
    shop.write("tests/runs.sh", "true\n")
    assert agent.run("prove", ITEM).exit_code == 1
    assert agent.json("explain", ITEM, "inconclusive", "--reason", "x")["error"]["code"] == (
        "no-finding"
    )


def test_an_honest_fix_closes_and_its_record_names_the_proving_test(shop, agent):
    shop.write("price.sh", "echo ${1:-10}\n")
    shop.write("tests/chosen.sh", '[ "$(bash price.sh 3)" = 3 ]\n')
    assert close(agent).exit_code == 3
    agent.review(verdict())
    assert close(agent).exit_code == 0
    assert "proven by shop::chosen" in [gate["by"] for gate in shop.record(ITEM)["gates"]]


def test_a_bug_needs_a_test_that_proves_the_fix(shop, agent):
    shop.write("price.sh", "echo $((5 + 5))\n")
    assert agent.run("check", ITEM, "--gate", "proof").exit_code == 0
    shop.replace(shop.path(ITEM), "title:", "type: Bug\ntitle:")
    assert agent.run("check", ITEM, "--gate", "proof").exit_code == 1
    agent.ok("explain", ITEM, "unproven", "--reason", "It shows only under load")
    assert agent.run("check", ITEM, "--gate", "proof").exit_code == 0


def test_under_strict_only_a_sign_off_clears_a_finding(shop, agent):
    shop.configure(prove="strict")
    hide_a_regression(shop)
    agent.ok("explain", ITEM, "behaviour-changed", "--reason", "It costs 12 now")
    assert agent.json("prove", ITEM)["next"] == f"gatework sign-off {ITEM}"
    shop.ok("sign-off", ITEM)
    assert close(agent).exit_code == 0
    assert shop.run("prove").exit_code == 0


def test_a_persons_own_work_is_only_warned(shop):
    shop.finished()
    hide_a_regression(shop)
    assert "behaviour-changed" in shop.ok("close-work", ITEM).out


def test_a_changed_test_command_does_not_judge_the_old_tests(shop):
    shop.write("price.sh", "echo 12\n")
    shop.configure(test_command="true")
    codes = [one["code"] for one in shop.json("prove")["findings"]]
    assert codes[:2] == ["behaviour-changed", "runner-tampered"]


def test_an_agent_that_cannot_wait_gets_there_by_asking_again(shop, agent):
    hide_a_regression(shop)
    hurried = {"BASH_DEFAULT_TIMEOUT_MS": "1"}
    codes = [agent.run("prove", ITEM, env=hurried).exit_code]
    codes.append(agent.run("prove", ITEM).exit_code)
    assert codes == [3, 1]


def test_the_stored_proof_serves_any_clone_until_the_code_changes(shop, agent):
    hide_a_regression(shop)
    assert looking(shop).evaluate("proof").result == "pending"
    agent.run("prove", ITEM)
    file = shop.root / shop.folder(ITEM) / "evidence/proof.json"
    written = file.stat().st_mtime_ns
    agent.run("prove", ITEM)
    assert file.stat().st_mtime_ns == written
    shutil.rmtree(shop.root / ".gatework/cache")
    assert looking(shop).evaluate("proof").result == "fail"
    shop.write("price.sh", "echo 13\n")
    assert looking(shop).evaluate("proof").result == "pending"


def test_the_report_has_evidence_findings_and_loose_files_all_as_text(shop, agent):
    hostile = "<img src=x> [link](http://x) **bold** `tick`"
    hide_a_regression(shop)
    shop.write("tests/`*b*`.sh", '[ "$(bash price.sh)" = 12 ]\n')
    agent.ok("reword", ITEM, 1, "It costs more", "--reason", "Plainer")
    agent.ok("tick", ITEM, 1)
    agent.ok("explain", ITEM, "behaviour-changed", "--reason", hostile)
    close(agent)
    agent.review(verdict())
    assert close(agent).exit_code == 0
    shop.write("loose.py", "")
    shop.commit()
    report = shop.json("report", "--since", "HEAD~")
    assert (report["items"], report["uncovered"]) == ([ITEM], ["loose.py"])
    page = MarkdownIt().render(report["markdown"])
    for shown in (
        "Evidence: src/app.py:1",
        "<code>shop::`*b*`</code>",
        "<code>shop::ten</code>",
        "&lt;img src=x&gt; [link](http://x) **bold** `tick`",
        "Plainer",
    ):
        assert shown in page


def test_the_closing_record_alone_keeps_a_finding_and_its_reason(shop, agent):
    hide_a_regression(shop)
    close(agent)
    agent.ok("explain", ITEM, "behaviour-changed", "--reason", "It costs 12 now")
    close(agent)
    agent.review(verdict())
    assert close(agent).exit_code == 0
    assert [f.name for f in (shop.root / shop.folder(ITEM) / "evidence").iterdir()] == [
        "closing.json"
    ]
    before = shop.ok("report", ITEM).out
    assert all(text in before for text in ("behaviour-changed", "shop::ten", "It costs 12 now"))
    assert shop.run("check").exit_code == 0
    shop.ok("reopen", ITEM)
    assert "It costs 12 now" in shop.ok("report", ITEM).out

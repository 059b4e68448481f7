import json

from harness import product

HIGH = {"risks": [product.risk("high")]}


def phases(project, step):
    return [entry["phase"] for entry in project.meta(step["id"])["node_history"]]


def test_each_stage_leaves_a_document_and_nothing_is_recorded_before_approval(at):
    project, step = at("report")
    folder = f"docs/product/{step['id']}"
    assert {path.stem for path in (project.root / folder).iterdir()} == {
        *("idea_analysis", "market_context", "risk_assessment", "validation_summary"),
        *("mvp_scope", "capability_model", "validation_report"),
    }
    assert "pivot_strategy" not in phases(project, step)
    assert f"{folder}/validation_report.md" in step["request"]["prompt"]
    report = project.read(f"{folder}/validation_report.md")
    assert report.index("cheap to solve") < report.index("- Fast sync") < report.index("same milk")
    assert project.session().run("approve", step["request"]["id"]).exit_code == 1
    assert project.json("record", "list")["records"] == []


def test_after_a_go_discovery_is_refused_with_a_pointer_to_change(at):
    project, step = at("discovered")
    recorded = [(r["id"], r["source"], r["run"]) for r in project.json("record", "list")["records"]]
    names = ["CAP-F-001", "CAP-F-002", "CAP-NF-001"]
    assert recorded == [(name, "capability_model", step["id"]) for name in names]
    again = project.run("run", "discovery", "--input", "idea=Another")
    assert again.exit_code == 1
    assert "gatework run change" in again.out


def test_a_no_go_ends_it_and_a_feature_may_follow_without_a_market_stage(at):
    project, step = at("verdict")
    assert project.run("run", "discovery", "--input", "idea=Meanwhile").exit_code == 1
    no_go = {"verdict": "no_go", "summary": "Paper wins.", "reasons": ["Nobody would switch"]}
    step = product.answer_all(project, step, validation_summary=no_go)
    assert step["outcome"] == "no_go"
    assert "Paper wins." in project.read(f"docs/product/{step['id']}/validation_report.md")
    step = product.discover(project, "kind=feature", until="risk_assessment")
    assert phases(project, step) == ["idea_analysis", "risk_assessment"]


def test_a_rejected_discovery_records_nothing_and_may_run_again(at):
    project, step = at("report")
    assert product.reject(project, step, "Too wide")["outcome"] == "rejected"
    assert project.json("record", "list")["records"] == []
    assert project.run("run", "discovery", "--input", "idea=Narrower").exit_code == 3


def test_the_scope_can_be_written_again_and_must_pass_its_qa(at):
    project, step = at("report")
    project.ok("back", step["id"], "--to", "mvp_scope", "--reason", "Too wide")
    step = product.answer_all(
        project,
        project.json("advance", step["id"]),
        until="document_mended",
        document_written={"text": product.SCOPE.replace("## Core flows", "## Notes")},
    )
    assert "Core flows" in step["request"]["prompt"]
    step = product.answer_all(project, step, document_mended={"text": product.SCOPE})
    assert step["phase"] == "approval"


def test_a_scope_that_never_passes_qa_ends_it_after_one_breaker_with_the_findings(at):
    project, step = at("verdict")
    step = product.answer_all(project, step, until="document_written")
    thin = json.dumps({"text": product.SCOPE.replace("## Core flows", "## Notes")})
    for _ in range(3):
        project.ok("respond", step["request"]["id"], "--text", thin)
        step = project.json("advance", step["id"])
    assert step["outcome"] == "blocked"
    (failed,) = step["checks"]
    assert "QA still wanted" in failed["details"][1] and "Core flows" in failed["details"][1]


def test_a_high_risk_has_a_person_choose_among_the_pivots(at):
    project, step = at("risks")
    step = product.answer_all(project, step, risk_assessment=HIGH)
    request = step["request"]["id"]
    assert project.session().run("respond", request, "--text", "Offices").exit_code == 1
    assert project.run("respond", request, "--text", "Mars").exit_code == 2
    project.ok("respond", request, "--text", "Offices")
    earlier = product.asked(project, project.json("advance", step["id"]))["context"]
    assert earlier["earlier_answers"]["pivot_choice"] == {"choice": "Offices"}
    assert "Serve kitchens." in project.read(f"docs/product/{step['id']}/pivot_strategy.md")

    # Once the risk is rated again, the pivot no longer counts.
    project.ok("back", step["id"], "--to", "risk_assessment", "--reason", "Overrated")
    step = product.answer_all(
        project, project.json("advance", step["id"]), until="validation_summary"
    )
    assert "pivot_choice" not in product.asked(project, step)["context"]["earlier_answers"]


def test_the_architect_names_each_entry_condition_and_writes_nothing(project):
    refused = project.run("run", "architect", "--json")
    assert refused.exit_code == 1
    for name in ("discovery_finished", "has_functional_capability", "has_mvp_scope"):
        assert refused.check(name)["result"] == "fail"
    assert not (project.root / "docs/work/runs").exists()
    assert project.run("run", "change", "--input", "kind=risk_update").exit_code == 1


def test_a_scope_revision_leaves_earlier_outputs_and_reaches_the_architect(at):
    project, _ = at("discovered")
    project.commit()
    step = product.change(project, "scope_revision", until="document_written")
    assert product.asked(project, step)["context"]["scope_in_force"] == product.SCOPE
    revised = product.SCOPE.replace("Recipes", "Prices")
    answer = {"summary": "Recipes are in.", "capabilities": [product.capability("Recipes", "Cook")]}
    step = product.answer_all(
        project, step, document_written={"text": revised}, scope_revision=answer
    )
    assert product.approve(project, step)["outcome"] == "approved"
    assert project.git("diff", "--name-only") == ""
    context = product.asked(project, project.json("run", "architect"))["context"]
    assert (context["mvp_scope"], context["goal"]["changes"]) == (revised, ["Recipes are in."])
    assert "CAP-F-003" in context["diff"]["uncovered_capabilities"]


def test_a_high_risk_in_a_change_opens_the_pivot(at):
    project, _ = at("discovered")
    step = product.change(project, "risk_update", until="risk_update")
    wrong = {"capabilities": [product.capability("Bot", "Chat", supersedes="CAP-F-009")]}
    text = json.dumps({"summary": "Worse."} | HIGH | wrong)
    refused = project.run("respond", step["request"]["id"], "--text", text)
    assert (refused.exit_code, "unknown capability CAP-F-009" in refused.err) == (2, True)

    step = product.answer_all(project, step, risk_update={"summary": "Worse."} | HIGH)
    assert step["phase"] == "pivot_strategy"
    revision = {"capabilities": [product.capability("Bot", "Chat", supersedes="cap-f-2")]}
    step = product.answer_all(project, product.approve(project, step), capability_revision=revision)
    assert "Recorded CAP-F-002-v2." in product.approve(project, step)["notes"]

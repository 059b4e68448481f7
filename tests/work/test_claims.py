"""Claims and recovery, with payloads sent to the real hook."""

import json
import shutil

from harness.project import verdict


def test_a_second_live_session_is_refused_until_a_person_takes_it_or_the_first_lets_go(project):
    name, first, second = project.new(), project.session(), project.session()
    first.ok("start", name)
    for command in (["start"], ["advance"], ["tick", 1], ["close-work"], ["start", "--take"]):
        assert second.run(command[0], name, *command[1:]).exit_code == 1
    assert first.id in second.run("start", name).err and first.id in project.run("start", name).err
    first.ok("pause", name, "--reason", "Lunch")
    assert project.json("show", name)["paused"] == "Lunch"
    second.ok("start", name)
    assert project.json("show", name)["holder"] == second.id
    project.ok("start", name, "--take")
    assert project.json("show", name)["holder"] is None
    assert second.stop("All done.").json == {}


def test_a_live_sessions_item_is_never_offered_and_its_edits_by_others_move_nothing(project):
    name, first = project.new(), project.session()
    first.ok("start", name)
    first.ok("advance", name)
    second = project.session(start=False)
    told = second.hook("SessionStart", source="startup").context
    assert "not yours" in told and f"gatework start {name}" not in told
    second.edit(project.path(name), "<!-- Why this is needed. -->", "Because.")
    assert project.phase(name) == "POPULATE"


def test_a_session_that_never_ended_leaves_nothing_in_the_way(project):
    name, first = project.new(boxes=["One", "Two"]), project.session()
    first.ok("start", name, "--cycle", "quick")
    first.ok("tick", name, 1)
    first.kill()
    assert project.json("show", name)["crashed"]
    second = project.session(start=False)
    told = second.hook("SessionStart", source="startup").context
    assert "open: 2. Two" in told and "One" not in told and f"gatework start {name}" in told
    assert second.json("start", name)["phase"] == "DO"


def test_the_claim_follows_clear_and_survives_compaction(project):
    name, session = project.new(), project.session()
    session.ok("start", name, "--cycle", "quick")
    assert f"You hold {name}" in session.hook("SessionStart", source="compact").context
    session.hook("SessionEnd", reason="clear")
    session.id = "after-clear"
    told = session.hook("SessionStart", source="clear").context
    assert f"You hold {name}" in told and "Make the change" in told
    assert project.json("show", name)["holder"] == "after-clear"
    events = [
        json.loads(line)["event"] for line in project.read(".gatework/events.jsonl").splitlines()
    ]
    assert events == ["SessionStart", "SessionStart", "SessionEnd", "SessionStart"]


def test_deleting_the_state_folder_loses_no_claim_and_no_review(project):
    project.configure(test_command="date +%N > last-run; touch made")
    name, session = project.new(), project.session()
    session.ok("tick", name, 1)
    assert session.run("close-work", name).exit_code == 3
    session.review(verdict())
    shutil.rmtree(project.root / ".gatework")
    assert session.stop("All done.").decision == "block"
    assert project.session().run("start", name).exit_code == 1
    session.ok("close-work", name, "--observe", "none")


def test_creating_and_editing_text_claims_nothing_but_ticking_does(project):
    session = project.session()
    name = session.json("new", "Greet", "-d", "One", "-d", "Two")["id"]
    session.edit(project.path(name), "Two", "Deux")
    assert session.stop("All done.").json == {}
    session.edit(project.path(name), "- [ ] One\n- [ ] Deux", "- [x] One")
    assert project.json("show", name)["holder"] == session.id
    assert '"Deux"' in session.run("close-work", name).out


def test_an_agents_work_needs_a_review_whoever_closes_it(project):
    name, session = project.new(), project.session()
    session.ok("tick", name, 1)
    session.kill()
    assert project.run("close-work", name).exit_code == 3


def test_a_session_that_no_hook_saw_is_an_agents_and_is_noted(project):
    name, env = project.finished(), {"CLAUDE_CODE_SESSION_ID": "unseen"}
    ran = project.run("close-work", name, "--observe", "none", env=env)
    assert ran.exit_code == 3 and "have not seen" in ran.err
    project.ok("sign-off", name)
    project.ok("close-work", name, env=env)
    assert "had not seen" in project.record(name)["note"]


def test_an_agent_with_nothing_to_note_need_not_say_so(project):
    name, session = project.finished(), project.session()
    project.ok("sign-off", name)
    assert "--observe" not in session.json("show", name)["next"]
    session.ok("close-work", name)


def test_an_agent_is_asked_for_observations_where_the_gate_requires_that(project):
    project.configure("gates", gates={"observed": {"check": "observed", "required": True}})
    name, session = project.finished(), project.session()
    project.ok("sign-off", name)
    step = session.run("close-work", name, "--json")
    assert step.exit_code == 3 and "--observe" in step.json["next"]
    session.ok("close-work", name, "--observe", "The logger is noisy")


def test_the_same_event_twice_makes_one_transition(project):
    name, session = project.new(), project.session()
    session.ok("start", name)
    session.ok("advance", name)
    assert "phase READY" in session.edit(project.path(name), "<!-- Why", "So. <!-- Why").context
    before, given = project.read(project.path(name)), str(project.root / project.path(name))
    again = session.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": given})
    assert again.json == {} and project.read(project.path(name)) == before


def test_a_hook_runs_no_command_and_closes_nothing(project):
    project.configure(test_command="touch ran")
    name, session = project.new(), project.session()
    session.ok("start", name, "--cycle", "implementation")
    session.ok("advance", name)
    session.edit(project.path(name), "[ ]", "[x]")
    session.write(f"{project.folder(name)}/notes.md", "More.\n")
    assert project.phase(name) == "CHECK" and not (project.root / "ran").exists()


def test_what_a_hook_says_is_short_and_marks_what_it_cut(project):
    for number in range(2, 302):
        entry = "{node: plan, cycle: quick, phase: DO, session: gone, entered: 2026-01-01}"
        text = f"---\nid: WORK-{number}\ntitle: T\nnode_history: [{entry}]\n---\n{'note ' * 500}"
        project.write(f"docs/work/active/WORK-{number}/WORK.md", text)
    name = project.new(title="T" * 20_000, boxes=[f"{n} {'b' * 300}" for n in range(80)])
    session = project.session()
    session.ok("start", name, "--cycle", "quick")
    start, stop = session.hook("SessionStart", source="compact"), session.stop("All done.")
    assert start.context.startswith("gatework: an item is done only")
    assert name in start.context.splitlines()[1] and "more" in start.context.splitlines()[-1]
    assert len(start.raw) < 4500 and len(stop.raw) <= 10_000
    assert "[cut]" in start.context and "[cut]" in stop.reason and "close-work" in stop.reason

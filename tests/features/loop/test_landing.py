"""The merge queue: what passes alone must also pass on top of all that has landed."""

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.posix]

# Both agents begin from the same commit, and the second ends once the first has landed.
FIRST = 'until [ -e "$OUT/WORK-002.1.prompt" ]; do sleep 0.02; done\n'
SECOND = 'until git log gatework/loop | grep -q "^    WORK-001"; do sleep 0.02; done\n'


def test_two_changes_that_pass_alone_and_fail_together_never_both_land(queue):
    left = queue.add(FIRST + "touch src/left; tick")
    right = queue.add(SECOND + "touch src/right; tick")

    results = queue.results("--jobs", "2", "--attempts", "2")

    assert queue.landed() == [left] and results[right]["outcome"] == "parked"
    assert "it passed alone, and fails on top of gatework/loop" in queue.prompt(right, 2)
    assert "FAILED test_one_side" in queue.prompt(right, 2)
    queue.assert_sound()


def test_a_clean_rebase_keeps_the_verdict_and_renews_the_record(queue, project):
    project.write("src/app.py", "top\n1\n2\n3\n4\n5\nbottom\n")
    first = queue.add(FIRST + "sed -i s/top/TOP/ src/app.py; tick")
    second = queue.add(SECOND + "sed -i s/bottom/BOTTOM/ src/app.py; tick")
    assert queue.outcomes("--jobs", "2") == {first: "landed", second: "landed"}
    assert queue.lines("reviews") == [f"Review {first}", f"Review {second}"]
    queue.assert_sound()
    assert project.read("src/app.py") == "TOP\n1\n2\n3\n4\n5\nBOTTOM\n"
    blob = project.git("rev-parse", "HEAD:src/app.py")
    assert project.record(second)["files"] == {"src/app.py": f"100644 {blob}"}


def test_a_conflict_goes_back_to_an_agent_and_its_answer_gets_a_new_review(queue, project):
    first = queue.add(FIRST + "echo one > src/app.py; tick")
    second = queue.add(
        SECOND + "case $N in 1) echo two > src/app.py; tick;; 2) cp src/app.py $OUT/markers;;\n"
        "3) echo one and two > src/app.py;; esac"
    )

    results = queue.results("--jobs", "2")

    assert (results[second]["outcome"], results[second]["attempts"]) == ("landed", 3)
    assert "it conflicts with gatework/loop in src/app.py" in queue.prompt(second, 2)
    assert {"one", "=======", "two"} < set(queue.lines("markers"))
    assert queue.lines("reviews") == [f"Review {first}", *[f"Review {second}"] * 2]
    queue.assert_sound()
    assert project.read("src/app.py") == "one and two\n"
    assert list(project.record(second)["files"]) == ["src/app.py"]


def test_a_teams_own_command_gate_runs_again_too(queue, project):
    project.add_cycle(
        "quick",
        [{"name": "DO", "exit_gates": ["deliverables_checked", "few"]}, {"name": "CHAIN"}],
        {"few": {"all": [{"check": "command", "run": "[ $(ls src | wc -l) -le 2 ]"}]}},
    )
    first, second = queue.add(FIRST + "work"), queue.add(SECOND + "work")
    results = queue.results("--jobs", "2", "--attempts", "1")
    assert queue.landed() == [first] and "few.command" in results[second]["reason"]


def test_an_item_that_an_agent_filed_and_closed_by_hand_fails_the_audit(queue):
    name = queue.add(
        "work; gatework new Next -d It\n"
        "sed -i 's/^status: .*/status: complete/' docs/work/active/WORK-002/WORK.md"
    )
    assert "the audit finds" in queue.results("--attempts", "1")[name]["reason"]
    assert queue.landed() == []


def test_two_items_that_agents_wrote_under_one_id_both_survive(queue, project):
    by_hand = (
        "mkdir docs/work/active/WORK-050; work\n"
        "printf -- '---\\nid: WORK-050\\ntitle: From %s\\n---\\n' $GATEWORK_ID"
        " > docs/work/active/WORK-050/WORK.md"
    )
    queue.add(FIRST + by_hand)
    queue.add(SECOND + by_hand)
    assert set(queue.outcomes("--jobs", "2").values()) == {"landed"}
    queue.assert_sound()
    titles = {item["id"]: item["title"] for item in project.json("list")["items"]}
    assert titles == {"WORK-050": "From WORK-001", "WORK-051": "From WORK-002"}


def test_a_deliverable_that_a_person_adds_meanwhile_must_be_met_too(queue, project):
    name = queue.add(
        f"work; [ $N = 1 ] && cd '{project.root}' && echo '- [ ] It waves' >> {project.root}/"
        "docs/work/active/WORK-001/WORK.md && git commit -qam More"
    )
    project.write(
        project.path(name), project.read(project.path(name)).split("It greets")[0] + "It greets\n"
    )
    project.commit()
    result = queue.results("--into", "main", "--attempts", "2")[name]
    assert "2. [ ] It waves" in queue.prompt(name, 2)
    assert "the item itself was changed on main" in queue.prompt(name, 2)
    assert result["outcome"] == "parked" and "no entry for 2" in result["reason"]


def test_a_conflict_that_breaks_the_set_up_still_goes_to_an_agent(queue, project):
    project.write("packages.lock", "old\n")
    queue.configure(loop={"setup": "! grep '<<<' packages.lock"})
    first = queue.add(FIRST + "echo one > packages.lock; tick")
    second = queue.add(SECOND + "echo two $N > packages.lock; tick")
    assert queue.outcomes("--jobs", "2") == {first: "landed", second: "landed"}
    assert queue.file("packages.lock") == "two 2\n"

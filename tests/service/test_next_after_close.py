"""What is named after a close, and how an agent closes a parent."""

from harness.project import verdict


def test_the_item_named_after_a_close_is_the_most_urgent(project):
    first, _ = project.finished(), project.new()
    freed = project.finished("--blocked-by", first)
    assert freed in project.json("close-work", first)["next"]
    project.new("--blocked-by", freed)
    urgent = project.new("--priority", "critical")
    assert urgent in project.json("close-work", freed)["next"]


def test_an_agent_closes_a_parent_with_no_second_review_unless_it_changed_more(project):
    epics = [project.new(boxes=()) for _ in range(2)]
    children = [project.new("--parent", epic) for epic in epics]
    project.commit()
    agent = project.session()
    for epic, child in zip(epics, children, strict=True):
        agent.ok("start", child, "--cycle", "quick")
        agent.write(f"src/{child}.py", "print('hi')\n")
        agent.run("close-work", child, "--tick", "1", "--observe", "none")
        agent.review(verdict(True))
        assert agent.json("close-work", child)["next"].startswith(f"gatework close-work {epic}")
    agent.ok("close-work", epics[0], "--observe", "none")
    agent.write("src/more.py", "print('more')\n")
    assert agent.run("close-work", epics[1], "--observe", "none").exit_code == 3
    agent.review('{"passed": true, "reason": "I read it.", "deliverables": []}')
    agent.ok("close-work", epics[1])

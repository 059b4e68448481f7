"""Planning needs none of the YAML that came after 0.1.0."""


def test_a_parent_with_no_boxes_closes_after_its_child(old_project):
    epic = old_project.new(boxes=())
    child = old_project.finished("--parent", epic)
    assert old_project.run("close-work", epic).exit_code == 1
    old_project.ok("close-work", child)
    old_project.ok("close-work", epic)

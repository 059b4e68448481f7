"""A kill, or a full disk, while stories are published."""

import pytest

from harness import product

pytestmark = pytest.mark.slow


def publish_stories(project):
    product.discover(project)
    step = product.architect(project, approved=False)
    project.ok("approve", step["request"]["id"])
    return ["advance", step["id"]]


@pytest.mark.parametrize("kind", ["kill", "full"])
def test_a_fault_while_publishing_leaves_all_the_stories_or_none(project, tmp_path, kind):
    """The run takes several steps, each whole; so this looks at what it publishes."""

    def published(copy):
        titles = [item["title"] for item in copy.json("list")["items"]]
        return titles, len(list(copy.root.glob("docs/work/records/[de]*/*.md")))

    command, whole = publish_stories(project), (["Sign in", "Edit the list", "See changes live"], 4)
    operations = project.copy(tmp_path / "copy").ok(*command, fault={}).operations
    assert "os.rename /docs/work/active/WORK-003/WORK.md" in operations
    for at, operation in enumerate(operations, 1):
        if "/.gatework/" not in operation:
            copy = project.copy(tmp_path / "copy")
            copy.run(*command, fault={"kind": kind, "at": at})
            if published(copy) != whole:
                assert (published(copy), copy.findings()) == (([], 0), []), operation
                copy.ok(*command)
            assert (published(copy), copy.findings()) == (whole, []), operation

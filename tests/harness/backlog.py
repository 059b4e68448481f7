"""The real Backlog.md program, and tasks written as it writes them."""

from harness import outside


def backlog(project, *args):
    """Run `backlog` in the project, and return what it printed."""
    ran = project.execute(outside.get("backlog"), *args)
    assert ran.exit_code == 0, ran.text
    return ran.out


def write_task(project, name, *, title="A task", status="To Do", more="", body="", to="tasks"):
    text = f"---\nid: {name}\ntitle: {title}\nstatus: {status}\n{more}---\n{body}"
    path = f"backlog/{to}/{name.lower()} - Task.md"
    project.write(path, text)
    return path

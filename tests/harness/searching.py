"""Records written straight to disk, for tests that only search them."""

from gatework.work import records


def write_record(project, name, title, body="", *, kind="capability", **fields):
    path = f"docs/work/records/{records.FOLDERS[kind]}/{name}.md"
    project.write(path, records.render(name, kind, title, fields, body))
    return path

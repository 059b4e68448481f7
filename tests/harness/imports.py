"""Other tools' files, and the items that `gatework import` made of them."""

import json

import yaml


def link(other, kind="blocks"):
    return {"depends_on_id": other, "type": kind}


def write_beads(project, *rows):
    """Each row is an issue's fields; it gets a title if it has none."""
    lines = (json.dumps({"title": f"Do {row.get('id')}"} | row) + "\n" for row in rows)
    project.write(".beads/issues.jsonl", "".join(lines))


def imported(project):
    """By the source's ID: each item's frontmatter, with its `body` and `boxes` (done, total)."""
    found = {}
    for item in project.json("list", "--all")["items"]:
        head, _, body = project.read(project.path(item["id"])).partition("\n---\n")
        meta, boxes = yaml.load(head, yaml.CSafeLoader), item["deliverables"]
        if key := meta.get("imported_from", "").partition(":")[2]:
            assert key not in found
            found[key] = meta | {"body": body, "boxes": (boxes["done"], boxes["total"])}
    return found

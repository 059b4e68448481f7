"""A small made-up project with work at every stage, for the board's pictures and page tests."""

# Title, options, deliverables, how many are ticked, and the commands that then move it.
_ITEMS = [
    ("Import statements", "--milestone 1.0", ["Any bank's file can be read"], 0, []),
    (
        "Store accounts in SQLite",
        "--milestone 1.0",
        ["Accounts survive a restart", "The schema has a version"],
        2,
        ["close-work"],
    ),
    (
        "Import OFX statements",
        "--milestone 1.0 --parent WORK-001 --label import --blocked-by WORK-002",
        ["OFX 1 is read", "OFX 2 is read", "A bad file is named"],
        3,
        ["close-work"],
    ),
    (
        "Import CSV from any bank",
        "--milestone 1.0 --parent WORK-001 --label import --priority high --blocked-by WORK-002",
        ["The separator is detected", "Columns can be mapped", "A mapping is remembered"],
        2,
        ["start --cycle quick"],
    ),
    (
        "Detect duplicate transactions",
        "--milestone 1.0 --parent WORK-001 --label import --blocked-by WORK-004",
        ["A second import adds nothing", "Near matches are listed"],
        0,
        [],
    ),
    (
        "Match transfers between accounts",
        "--milestone 1.1 --label rules --blocked-by WORK-005 --blocked-by WORK-003",
        ["Both sides are linked", "A transfer is no expense"],
        0,
        [],
    ),
    (
        "Keep the cursor after a filter change",
        "--type bug --label ui --priority critical",
        ["The selected row stays selected"],
        1,
        ["start --cycle quick"],
    ),
    (
        "Monthly budget report",
        "--milestone 1.1 --label reports",
        ["It sums by category", "It shows what is left"],
        0,
        ["start --cycle plan-authoring"],
    ),
    ("Export a year for the tax return", "--label reports --priority low", ["As CSV"], 0, []),
    (
        "Why do balances drift by a cent?",
        "--type investigation",
        ["The cause is known", "A fix is filed"],
        1,
        ["start"],
    ),
]
_READER = '''"""Reading a bank's CSV file."""

import csv


def rows(text: str) -> list[dict[str, str]]:
    dialect = csv.Sniffer().sniff(text[:4096], delimiters=",;")
    return list(csv.DictReader(text.splitlines(), dialect=dialect))
'''


def fill(project):
    project.env = project.env | {"GIT_AUTHOR_NAME": "you", "GIT_COMMITTER_NAME": "you"}
    project.write("src/reader.py", _READER)
    for title, options, boxes, ticked, commands in _ITEMS:
        name = project.new(*options.split(), title=title, boxes=boxes)
        if ticked:
            project.ok("tick", name, *range(1, ticked + 1))
        for verb, *more in map(str.split, commands):
            project.ok(verb, name, *more)
    project.ok("note", "WORK-004", "Two banks use a semicolon, and a comma in the amounts.")
    project.json("doc", "new", "adr", "docs/adr/storage.md")

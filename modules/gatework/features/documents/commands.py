"""The commands of the documents feature."""

import os
from pathlib import Path

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.features.documents import document, statuses
from gatework.service.opening import open_project
from gatework.support import files, prose
from gatework.support.errors import GateworkError, did_you_mean
from gatework.support.sealed import Json
from gatework.work import sessions

_sources = click.option(
    "--input",
    "sources",
    multiple=True,
    metavar="PATH",
    help="A file, folder or glob to write it from. A change makes it stale. Repeatable.",
)
_brief = click.option("--brief", default="", metavar="TEXT", help="What it should say.")


def _from_root(project: Project, sources: tuple[str, ...]) -> str:
    """The inputs as a run keeps them: from the root, one a line."""
    patterns = []
    for source in sources:
        place = files.inside(project.root, source, Path.cwd())
        patterns.append(os.path.relpath(place, project.root).replace(os.sep, "/"))
        if not document.expand_inputs(project, patterns[-1:]):
            raise GateworkError("no-input", f"No file matches '{source}'.", "Check the --input.")
    return "\n".join(patterns)


def _start(project: Project, values: dict[str, str], trigger: str, *, again: bool) -> Output:
    from gatework.service import steps

    caller, given = sessions.caller(project), {key: v for key, v in values.items() if v}
    with project.lock():  # Of two commands at once, only one may get the path.
        statuses.require_free(project, values["path"], again=again)
        step = steps.start_run(project, document.CYCLE, given, caller, f"{trigger}, by {caller}")
    return output.of_step(step, caller)


@common.command("new")
@click.argument(
    "kind",
    metavar="TYPE",
    shell_complete=common.completing(lambda project: list(project.config.documents)),
)
@click.argument("path")
@_sources
@_brief
@click.option("--title", default="", metavar="TEXT", help="By default, from the file's name.")
def new(kind: str, path: str, sources: tuple[str, ...], brief: str, title: str) -> Output:
    """Begin a document. It never overwrites a file.

    \b
    gatework doc new design docs/design/sync.md --input docs/prd.md
    """
    project = open_project(or_new=True)
    values = {
        "type": document.type_name(project.config, kind),
        "path": document.place(project, path, Path.cwd()),
        "title": title,
        "brief": brief,
        "inputs": _from_root(project, sources),
    }
    return _start(project, values, "doc new", again=False)


@common.command("regenerate")
@click.argument("path")
@_sources
@_brief
def regenerate(path: str, sources: tuple[str, ...], brief: str) -> Output:
    """Begin a new run for a document.

    Its text stays until the run replaces it. It keeps its inputs, unless --input names others.
    """
    project = open_project()
    path, known = document.place(project, path, Path.cwd()), statuses.runs_by_path(project)
    if path not in known:
        message = f"No run has written '{path}'{did_you_mean(path, known)}"
        raise GateworkError("not-found", message, "gatework doc list")
    before = known[path][-1]["inputs"]
    values = {
        "type": document.type_name(project.config, before.get("type", "")),
        "path": path,
        "title": before.get("title", ""),
        "brief": brief or before.get("brief", ""),
        "inputs": _from_root(project, sources) or before.get("inputs", ""),
    }
    return _start(project, values, "doc regenerate", again=True)


def _remark(found: Json) -> str:
    unaccepted = found["unaccepted_inputs"]
    said = {
        f"changed: {prose.some(found['changed'])}": found["changed"],
        f"inputs not accepted: {prose.some(unaccepted)}": unaccepted,
        "edited since it was accepted": found["edited"],
        f"{found['run']} is in {found['phase']}": not found["outcome"],
        f"{found['run']} ended as {found['outcome']}": found["outcome"] in ("blocked", "abandoned"),
        prose.clip("; ".join(found["causes"]), 160): found["causes"],
    }
    return "; ".join(text for text, applies in said.items() if applies)


@common.command("list")
def list_() -> Output:
    """List the documents: accepted, stale, draft or missing."""
    found = list(statuses.documents(open_project()))
    rows = ([d["path"], str(d["type"]), d["status"], _remark(d)] for d in found)
    lines = list(output.table(["PATH", "TYPE", "STATUS", ""], rows)) or ["No documents yet."]
    return Output({"documents": found}, lines)


@common.command("types")
def types() -> Output:
    """List the document types."""
    found = open_project(or_new=True).config.documents
    rows = ([name, spec.get("description", "")] for name, spec in found.items())
    values = {"types": [{"name": name} | spec for name, spec in found.items()]}
    return Output(values, output.table(["TYPE", "FOR"], rows))


doc_group = click.Group("doc", [new, list_, regenerate, types], help="Write an ADR, PRD or design.")


@common.command("elaborate")
@click.argument("path", metavar="FILE")
@click.option(
    "--from",
    "source",
    required=True,
    metavar="INSIGHTS.json",
    help="What the discussion found. `-` reads standard input.",
)
def elaborate(path: str, source: str) -> Output:
    """Add a discussion's insights to a Markdown file.

    They go at the end of the section that best fits `section`, or else the title; failing that,
    into a section of their own. No byte of the file is changed or moved.

    \b
    {"step_id": "01-03", "step_title": "Error handling", "section": "Error handling",
     "insights": [{"personas": ["Analyst", "Architect"], "text": "Retries need a cap"}],
     "decisions": ["Cap at three"], "open_questions": ["Who is told?"]}
    """
    from gatework.features.documents import elaboration

    project = open_project(or_new=True)
    file = files.inside(project.root, path, Path.cwd())
    found = elaboration.parse_insights(
        common.read_input(source), "standard input" if source == "-" else source
    )
    made, label = elaboration.elaborate(project, file, found), project.relative(file)
    if made.section:
        where = f"Added to '{made.section}', at {label}:{made.line}"
    else:
        wanted = prose.clip(prose.one_line(found.get("section") or found["step_title"]), 80)
        where = f"No section fits '{wanted}'. Added at the end, at {label}:{made.line}"
        where += ", in a section of its own"
    values = {"path": label, "section": made.section, "line": made.line, "added": made.added}
    return Output(values | {"offset": len(made.before.encode())}, [where, made.added.strip()])

"""`diff`, `coverage` and `search`, on 1,000 records and 10,000 stories."""

import projects
from list_cases import listing
from timing import Row, at_most, expect, times


def _size(bench):
    return f"{bench.size(1000):,} records and {bench.size(10_000):,} stories"


def diff_and_coverage(bench):
    root, count = projects.large(bench), bench.size(10_000)
    last = f"CAP-F-{bench.size(1000) // 2:03}"

    def diff():
        ran = bench.gatework(root, "diff", "--json")
        return expect(ran.json["uncovered_capabilities"] == [last], ran)

    def coverage():
        ran = bench.gatework(root, "coverage", "--json")
        return expect(sum(len(one["stories"]) for one in ran.json["capabilities"]) == count, ran)

    *taken, base = bench.interleaved(diff, coverage, listing(bench, root, count), rounds=7)
    for name, ran in zip(("diff", "coverage"), taken, strict=True):
        yield at_most(2, f"`{name} --json`, {_size(bench)}", ran, base, "`list --json`")


def _search(bench, root, mode, query):
    def job():
        ran = bench.gatework(root, "search", f"--{mode}", query, "--json")
        return expect(ran.json["mode"] == mode and len(ran.json["results"]) == 10, ran)

    return job


def search_words(bench):
    # Most generated items hold both words, so nearly all of them have to be ranked.
    job = _search(bench, projects.large(bench), "words", "refunds of an invoice")
    yield bench.against_python(10, f"`search` by words, {_size(bench)}", job)


def search_meaning(bench):
    work = f"`search` by meaning, {_size(bench)}"
    if note := bench.gatework(projects.empty(bench), "search", "x", "--json").json["note"]:
        yield Row(work, "", note.splitlines()[0], "", f"≤ {times(50)}", None)
    else:
        # Embedding 10,000 different texts takes minutes. A query still scores every story.
        sizes = {"product_records": bench.size(1000), "texts": 200}
        root = projects.with_items(bench, bench.size(10_000), **sizes)
        job = _search(bench, root, "meaning", "reimbursing buyers")  # No text holds these words.
        yield bench.against_python(50, f"{work} with 200 different texts", job, 7)


CASES = [diff_and_coverage, search_words, search_meaning]

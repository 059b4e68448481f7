"""A close packs an item's evidence into one short closing record, and reopening unpacks it.

While the item is closed, each reader finds its part in the record, unless a file of that part has
been written since. Notes stay in files of their own, so that branches can add them.
"""

import contextlib

from gatework.config import registry
from gatework.evidence import kept_answers, ledgers, requests
from gatework.evidence.ledgers import Ledger
from gatework.support import sealed
from gatework.support.sealed import Json, without_empty
from gatework.work import logs
from gatework.work.item import CLOSING, EVIDENCE, LEDGER, Item, part_name

Files = dict[str, str | None]  # by path from the root, in the order of writing; None removes one

REFUSED_BY = "refused_by"  # the gates that refused the first close
_OWN_PARTS = ("reviews", "answers", part_name(LEDGER))
_COPIES = ("version", "title", "of", "ticks")
_OF_AN_EARLIER_CLOSE = ("at", "status", "closed_by", "reason", "first_close", REFUSED_BY, "gates")
_PLAIN_GATE = {"result": "pass", "by": "gatework"}


def _features_parts(item: Item) -> Json:
    """By the name of each file: its values, in a short form that its readers accept."""
    found = (shorten(item) for shorten in registry.extensions("closing record"))
    return {name: values for parts in found for name, values in parts.items()}


def _superseded_files(item: Item) -> dict[str, Json]:
    files = (item.folder / EVIDENCE).glob("closing-*.json")
    found = {item.project.relative(file): sealed.read(file) for file in files}
    return {path: record for path, record in found.items() if record}


def every_close(item: Item) -> list[Json]:
    """What is known of each time that the item was closed, oldest first."""
    records = [*_superseded_files(item).values(), *filter(None, [item.closing_record])]
    found = (one for record in records for one in (*record.get("earlier", ()), record))
    return sorted(found, key=lambda one: one["at"])


def first_refusal(item: Item) -> list[str] | None:
    """The gates that refused the item's first close; None if no refusal is known."""
    logged = map(sealed.read, logs.entries(item.project, item.folder, logs.REFUSALS))
    packed = (one[REFUSED_BY] for one in every_close(item) if REFUSED_BY in one)
    return next((one["gates"] for one in logged if one), None) or next(packed, None)


def gates_of(record: Json) -> list[Json]:
    """Each gate of a record in full, with `name`, `result`, `by` and `details`."""
    named = [*({"name": name} for name in record.get("passed", ())), *record.get("gates", ())]
    return [{"name": gate["name"]} | _PLAIN_GATE | {"details": []} | gate for gate in named]


def _gates_in_short(gates: list[Json]) -> Json:
    """A gate that passed and said nothing is only named."""
    short = [
        without_empty(
            {key: value for key, value in gate.items() if value != _PLAIN_GATE.get(key)}
            | {"details": [text for text in gate["details"] if text != gate["by"]]}
        )
        for gate in gates
    ]
    return {
        "passed": [gate["name"] for gate in short if len(gate) == 1],
        "gates": [gate for gate in short if len(gate) > 1],
    }


def _earlier(item: Item) -> list[Json]:
    """A renewal takes the place of the record that stands."""
    closes = (
        one for one in every_close(item) if not (item.is_closed and one is item.closing_record)
    )
    short = (without_empty(one | _gates_in_short(gates_of(one))) for one in closes)
    return [{key: one[key] for key in _OF_AN_EARLIER_CLOSE if key in one} for one in short]


def packed(item: Item, record: Json, ledger: Ledger) -> Files:
    """The closing record, and the removal of each file that it takes in. Hold the lock."""
    logs.gather(item)
    asked, parts, earlier = requests.of(item), _features_parts(item), _earlier(item)
    answered = [requests.values(one) for one in asked if one.state == requests.ANSWERED]
    is_told_earlier = any(REFUSED_BY in one for one in earlier)
    rest = (
        kept_answers.in_short(answered, record, [box.typed for box in item.deliverables])
        | _gates_in_short(gates_of(record))
        | {part_name(name): values for name, values in parts.items()}
        | {REFUSED_BY: None if is_told_earlier else first_refusal(item), "earlier": earlier}
        | ledgers.in_short(ledger, record)
        | {key: record.get(key) for key in ("files", "base", "text")}
    )
    whole = {key: value for key, value in record.items() if key not in (*_COPIES, *rest)} | rest
    refusals = logs.entries(item.project, item.folder, logs.REFUSALS)
    taken = [*(one.file for one in asked), *filter(sealed.read, refusals)]
    taken += (item.folder / name for name in (*parts, LEDGER))
    gone = [
        *(item.project.relative(file) for file in taken if file.exists()),
        *_superseded_files(item),
    ]
    text = sealed.render({"version": sealed.NEWEST} | without_empty(whole))
    return {item.project.relative(item.folder / CLOSING): text} | dict.fromkeys(gone)


def unpacked(item: Item, ledger: Ledger) -> Files:
    """The files of an item that is open again. Its record stays as `closing-N.json`."""
    parts = _features_parts(item)
    texts = {item.folder / name: sealed.render(values) for name, values in parts.items()}
    texts |= {one.file: requests.render(one) for one in requests.of(item)}
    found = {file: text for file, text in texts.items() if not file.exists()}
    moved = (*_OWN_PARTS, *map(part_name, parts))
    record = {key: one for key, one in (item.closing_record or {}).items() if key not in moved}
    count = 1 + len(list(item.folder.glob(f"{EVIDENCE}/closing-*.json")))
    found[item.folder / EVIDENCE / f"closing-{count}.json"] = sealed.render(record)
    found[item.folder / LEDGER] = sealed.render(ledger.stored())
    files: Files = {item.project.relative(file): text for file, text in found.items()}
    return files | {item.project.relative(item.folder / CLOSING): None}


def remove_empty_folders(item: Item) -> None:
    """Those whose files were packed."""
    for folder in sorted((item.folder / EVIDENCE).glob("**/"), reverse=True):
        with contextlib.suppress(OSError):  # It holds something.
            folder.rmdir()

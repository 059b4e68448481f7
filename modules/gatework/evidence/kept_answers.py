"""Answered requests as a closing record keeps them: without their schemas, forms and context.

What a verdict shares with the record, such as the deliverables' words, stands there only once.
"""

from collections.abc import Iterator, Sequence

from gatework.support.sealed import Json, without_empty

REVIEW = "review"  # the key and the kind of a verdict's request
_OF_A_VERDICT = ("passed", "reason", "deliverables")


def _review(request: Json, record: Json, typed: Sequence[str]) -> Json:
    binding, context = request["binding"], request["context"] or {}
    asked = [one["text"] for one in context.get("deliverables", [])]
    return without_empty(
        {"id": request["id"], "at": request["answered"]}
        | {key: request[key] for key in ("by", "name")}
        | {key: request["answer"][key] for key in _OF_A_VERDICT}
        | {
            "findings": context.get("findings"),
            "asked": None if asked == typed else asked,
            # An abandoned item's record names no files, and other work on these is warned.
            "changed_files": None if "files" in record else context.get("changed_files"),
            "text": None if binding["text"] == record.get("text") else binding["text"],
            "tree": binding["tree"],
            "left_out": binding["left_out"],
        }
    )


def _answer(request: Json) -> Json:
    kept = {key: request[key] for key in ("id", "key", "kind", "who", "prompt", "by", "name")}
    given = {"at": request["answered"], "answer": request["answer"], "binding": request["binding"]}
    return without_empty(kept) | given


def in_short(answered: Sequence[Json], record: Json, typed: Sequence[str]) -> Json:
    """The record's `reviews` and `answers`. `typed` has the item's deliverables as they stand."""
    return {
        "reviews": [_review(one, record, typed) for one in answered if one["key"] == REVIEW],
        "answers": [_answer(one) for one in answered if one["key"] != REVIEW],
    }


def _as_asked(review: Json, record: Json) -> Json:
    asked = review.get("asked") or record.get("deliverables", [])
    return review | {
        "key": REVIEW,
        "kind": REVIEW,
        "who": "reviewer",
        "answer": {"reason": "", "deliverables": []}
        | {key: review[key] for key in _OF_A_VERDICT if key in review},
        "binding": {
            "text": review.get("text", record.get("text", {})),
            "tree": review["tree"],
            "left_out": review.get("left_out", {}),
        },
        "context": {
            "deliverables": [{"n": n, "text": text} for n, text in enumerate(asked, 1)],
            "findings": review.get("findings", []),
            "changed_files": review.get("changed_files"),
        },
    }


def in_full(record: Json) -> Iterator[Json]:
    """The values of each request, as its file would have them. They come before any newer one."""
    reviews = (_as_asked(review, record) for review in record.get("reviews", ()))
    for serial, one in enumerate([*record.get("answers", ()), *reviews]):
        known = {"item": record["id"], "state": "answered", "serial": serial, "schema": {}}
        yield {"prompt": f"Review {record['id']}", "created": one["at"], "answered": one["at"]} | (
            known | one
        )

"""Fingerprints of text, and of parsed values, which formatting cannot change."""

from __future__ import annotations

import json
from _blake2 import blake2b  # hashlib's own, without the time that hashlib takes to load OpenSSL


def of_text(text: str) -> str:
    return blake2b(text.encode("utf-8", "surrogateescape"), digest_size=16).hexdigest()


def fingerprint(value: object) -> str:
    return of_text(json.dumps(value, sort_keys=True))

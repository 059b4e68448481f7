"""Fingerprints of text, and of parsed values, which formatting cannot change."""

import json


def of_text(text: str) -> str:
    import hashlib  # It loads OpenSSL, which a command that only lists items never needs.

    return hashlib.blake2b(text.encode("utf-8", "surrogateescape"), digest_size=16).hexdigest()


def fingerprint(value: object) -> str:
    return of_text(json.dumps(value, sort_keys=True))

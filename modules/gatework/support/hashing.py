"""Fingerprints of parsed values, which formatting cannot change."""

from __future__ import annotations

import hashlib
import json


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]

"""Timestamps, written in UTC and read in any ISO spelling."""

import time


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def epoch(text: object) -> float | None:
    """Seconds since 1970, or None if `text` is no ISO date. Without a zone, UTC is meant."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(str(text).strip().upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None

"""The id of an event, by which a receiver knows a repeat."""

import hashlib


def event_id(alert: str, *what: object) -> str:
    """It follows from what happened, so it is the same even if a power cut has undone the event's row."""
    return f"evt_{hashlib.sha256(repr((alert, *what)).encode()).hexdigest()[:32]}"

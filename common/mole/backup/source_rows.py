"""Fitting a row of `sources` from SQLite, which lets any value into any column, to PostgreSQL's types."""

import json
from typing import Any

from mole.database.sources import is_enabled

_NUMBERS = {"every_seconds": (int, float), "rate": (int, float), "burst": (int,), "concurrency": (int,)}


def fitted_source(row: dict[str, Any]) -> dict[str, Any]:
    """What does not fit goes into `spec`, so the source is flagged as before, and nothing of it is lost."""
    misfits = {
        name: row[name]
        for name, types in _NUMBERS.items()
        if row[name] is not None and not (type(row[name]) in types and _is_in_range(row[name], types))
    }
    text = row["spec"] or None
    try:
        spec = json.loads(text or "null", parse_constant=int)  # `int` refuses NaN, as PostgreSQL does
    except (ValueError, RecursionError):
        spec, text = text, json.dumps(text)
    if misfits:
        keys = (spec or {}) if isinstance(spec or {}, dict) else {"spec": spec}
        text = json.dumps(keys | misfits, ensure_ascii=False, default=str)
    texts = {name: None if row[name] is None else str(row[name]) for name in ("name", "url")}
    return row | dict.fromkeys(misfits) | texts | {"enabled": is_enabled(row["enabled"]), "spec": text}


def _is_in_range(number: float, types: tuple[type, ...]) -> bool:
    return float in types or abs(number) < 2**31

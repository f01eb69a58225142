"""Durations, sizes and times, as people write them and as Mole prints them."""

import math
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from mole.errors import BadInput

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_DURATION_PART = r"([0-9]{1,12}(?:\.[0-9]+)?)\s*([wdhms])\s*"
_LONGEST = 36_500 * 86_400
_BYTES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `15m`, `1h30m` or `7d`."""
    lowered = text.strip().lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", lowered):
        raise BadInput(f'"{text}" is not a duration. Write a number and a unit, such as 90s, 15m, 2h or 7d.')
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, lowered))
    if seconds > _LONGEST:
        raise BadInput(f'"{text}" is longer than a hundred years.')
    return seconds


def format_duration(seconds: float) -> str:
    """The shortest exact form that `parse_duration` reads back."""
    for unit in "dhm":
        if seconds and seconds % _SECONDS[unit] == 0:
            return f"{seconds // _SECONDS[unit]:.0f}{unit}"
    return f"{seconds:.6f}".rstrip("0").rstrip(".") + "s"


def rough_duration(seconds: float) -> str:
    unit = next((unit for unit in "dhm" if seconds >= 2 * _SECONDS[unit]), "s")
    return f"{max(seconds, 0) / _SECONDS[unit]:.0f}{unit}"


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)\s*([a-z]*)", text.strip().lower())
    if not match or match[2] not in _BYTES:
        raise BadInput(f'"{text}" is not a size. Write bytes, or a form such as 500KB or 32MiB.')
    return int(float(match[1]) * _BYTES[match[2]])


def format_size(size: int) -> str:
    for unit in ("GiB", "GB", "MiB", "MB", "KiB", "KB"):
        if size % _BYTES[unit.lower()] == 0:
            return f"{size // _BYTES[unit.lower()]} {unit}"
    return f"{size} bytes"


def format_time(timestamp: float) -> str:
    return _format_second(math.floor(timestamp))


@lru_cache(maxsize=256)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def format_minute(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(timestamp))


def parse_moment(text: str, now: float) -> str:
    """A duration back from now, or a date (UTC unless it has an offset), as a document's time."""
    with suppress(BadInput):
        return format_time(max(0, now - parse_duration(text)))
    try:
        moment = datetime.fromisoformat(text.strip())
        return format_time(max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    except (ValueError, OverflowError):
        raise BadInput(f'"{text}" is neither a duration (2h, 7d) nor a date (2024-03-05).') from None


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")

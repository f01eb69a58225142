"""Which custom fields a search server maps under their own names, for Kibana. There is no I/O here.

A name keeps the type of its first value. A value that does not fit has a term, by which Mole still finds it.
"""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from mole.documents import Fields
from mole.index.terms import is_time

FieldType = Literal["keyword", "double", "date", "boolean", "object"]

MOST_NAMES = 500
MOST_INNER_NAMES = 200  # counted apart, so that an object whose keys are data leaves room for others
_DEEPEST = 4
_PART = re.compile(r"[^\s.*][^.*]{0,99}(?<!\s)")
_EXACT_IN_A_DOUBLE = 2**53


class FieldTypes:
    def __init__(self, known: Mapping[str, FieldType]) -> None:
        self.by_path = dict(known)
        self._inner = sum("." in path for path in known)

    def fitting(self, fields: Fields, used: set[str], within: str = "") -> Fields:
        """Those that the mapping takes, once it has the paths that are added to `used`."""
        kept = {}
        for name, value in fields.items():
            # To the server, `a.b` is the key `b` of an object.
            first, dot, rest = name.partition(".")
            fit = (
                self._fit(within + first, {rest: value} if dot else value, used)
                if _is_a_name(first)
                else None
            )
            if fit is not None:
                kept[name] = fit[rest] if dot else fit
        return kept

    def _fit(self, path: str, value: Any, used: set[str]) -> Any:
        if isinstance(value, list):
            fits = (self._fit(path, each, used) for each in value if not isinstance(each, list))
            return [fit for fit in fits if fit is not None]
        if not (own := _type_of(value)) or not (mapped := self.by_path.get(path) or self._add(path, own)):
            return None
        if own != mapped and (mapped != "keyword" or own == "object"):
            return None
        used.add(path)
        if mapped == "double":
            return value + 0  # to a server, -0.0 is below 0.0
        return self.fitting(value, used, f"{path}.") or None if own == "object" else value

    def _add(self, path: str, own: FieldType) -> FieldType | None:
        if "." in path:
            if self._inner >= MOST_INNER_NAMES or path.count(".") >= _DEEPEST:
                return None
            self._inner += 1
        elif len(self.by_path) - self._inner >= MOST_NAMES:
            return None
        return self.by_path.setdefault(path, own)


def _is_a_name(text: str) -> bool:
    return text.isprintable() and _PART.fullmatch(text) is not None


def _type_of(value: Any) -> FieldType | None:
    match value:
        case bool():
            return "boolean"
        case int():
            return "double" if abs(value) <= _EXACT_IN_A_DOUBLE else "keyword"  # then it is an id
        case float():
            return "double" if math.isfinite(value) else None
        case str():
            return "date" if is_time(value) and _exists(value) else "keyword"
        case dict():
            return "object"
    return None


def _exists(time: str) -> bool:
    try:
        return bool(datetime.fromisoformat(time))
    except ValueError:
        return False

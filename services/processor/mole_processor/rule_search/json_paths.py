"""JMESPaths to the values and the lists in JSON."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

_DEEPEST = 8
_MOST_PATHS = 2000
_SAMPLE = 20


def paths_in(data: Any) -> Iterator[tuple[str, Any]]:
    """Each value with its path. A list also gives its first member, and each column of its members."""
    return islice(_paths(data, "", 0), _MOST_PATHS)


def lists_in(data: Any) -> Iterator[str]:
    """The paths of lists of objects, or of lists."""
    if _holds_rows(data):
        yield "@"
    yield from (path for path, value in paths_in(data) if _holds_rows(value) and "[0]" not in path)


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict | list) for each in value[:_SAMPLE])


def _paths(data: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    if path:
        yield path, data
    if depth == _DEEPEST:
        return
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _paths(value, _joined(path, key), depth + 1)
    elif isinstance(data, list):
        # A row that is a list has its fields by position.
        for n, value in enumerate(data[: 1 if path else _SAMPLE]):
            yield from _paths(value, f"{path}[{n}]", depth + 1)
        objects = [each for each in data[:_SAMPLE] if isinstance(each, dict)]
        for key in dict.fromkeys(key for each in objects for key in each):
            column = [each[key] for each in objects if each.get(key) is not None]
            if column and all(isinstance(each, list) for each in column):
                yield _joined(f"{path}[]", key) + "[]", [member for each in column for member in each]
            elif column:
                yield _joined(f"{path}[]", key), column


def _joined(path: str, key: str) -> str:
    name = key if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) else json.dumps(key)
    return f"{path}.{name}" if path else name

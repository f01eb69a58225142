"""JSON as nodes that know their lines."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from mole.spec.node import Node, by_name

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[\[\]{}]|[^\s\[\]{},:"]+|\n')
_NOT_SPACE = re.compile(r"\S")
_decoder = json.JSONDecoder(parse_int=str, parse_float=str)

Tokens = Iterator[tuple[str, str]]  # each with its place


def json_documents(text: str, path: Path) -> list[Node]:
    """One value, or several as `mole sources --json` prints them. Raises JSONDecodeError."""
    end = 0
    while start := _NOT_SPACE.search(text, end):
        end = _decoder.raw_decode(text, start.start())[1]
    # The text is valid. The json module keeps no positions, so its tokens are walked for them.
    tokens = _tokens(text, path)
    return [_build(token, tokens, "source", place) for token, place in tokens]


def _tokens(text: str, path: Path) -> Tokens:
    line = 1
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        else:
            yield token, f"{path}:{line}"


def _build(token: str, rest: Tokens, name: str, place: str) -> Node:
    inside = takewhile(lambda pair: pair[0] not in ("]", "}"), rest)
    if token == "[":
        return Node([_build(item, rest, name, at) for item, at in inside], name, place)
    if token == "{":
        entries = (_build(next(rest)[0], rest, _decoder.decode(key), at) for key, at in inside)
        return Node(by_name(entries), name, place)
    return Node(_decoder.decode(token), name, place, unquoted=not token.startswith('"'))

"""Readers for keys that stand both in a source and in its rules."""

import re

from mole.spec.model import BACKENDS
from mole.spec.node import Node
from mole.units import format_duration, parse_duration


def read_duration(node: Node, least: float = 0) -> str:
    if (seconds := node.parsed(parse_duration)) < least:
        node.refuse(f'"{node.name}" must be at least {format_duration(least)}.')
    return format_duration(seconds)


def read_regex(node: Node) -> str:
    try:
        return re.compile(node.spaced_text()).pattern
    except (re.error, OverflowError, RecursionError) as error:
        node.refuse(f'"{node.spaced_text()}" is not a valid regex: {error}.')


def read_fetch(node: Node) -> str:
    return node.choice(BACKENDS)


def read_headers(node: Node) -> dict[str, str]:
    headers = {}
    for name, value in node.entries().items():
        if not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name):
            value.refuse(f'"{name}" is not a valid header name.')
        if "\n" in value.exact_text():
            value.refuse(f'the header "{name}" must be on one line.')
        headers[name] = value.text()
    return headers

"""Readers for keys that stand in more than one of a source, its rules and an alert."""

import re
from zoneinfo import ZoneInfo, available_timezones

from mole.errors import did_you_mean
from mole.spec.model import BACKENDS
from mole.spec.node import Node
from mole.units import format_duration, parse_duration


def read_name(node: Node) -> str:
    return node.matching(r"[^/\\\t\n]{1,200}", "up to 200 characters on one line, with no slash")


def read_timezone(node: Node) -> str:
    try:
        return ZoneInfo(name := node.text()).key
    except (KeyError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones())
        node.refuse(f'{node.name}: "{name}" is not an IANA zone, such as Asia/Shanghai.{hint}')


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

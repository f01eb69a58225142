"""Checks an alert's keys, and builds the alert."""

import re
from difflib import get_close_matches
from typing import Any, NamedTuple, get_args

from mole.alerts.credentials import OWN_PLACEHOLDER
from mole.alerts.destinations import check_destination
from mole.alerts.model import Alert, Digest, When
from mole.alerts.signing import signing_keys
from mole.errors import BadInput
from mole.index.conditions import parse_condition, parse_conditions
from mole.spec.common_keys import read_duration, read_name, read_timezone
from mole.spec.node import Node
from mole.urls import SECRET

REPORTED_KEYS = ("state", "events", "waiting", "feed", "destinations")  # shown with an alert, and not read
_QUERY_FIELDS = ("title", "text", "author", "tag", "tags", "site", "source", "language", "lang")
_MOST_DESTINATIONS = 50


class WrittenAlert(NamedTuple):
    alert: Alert  # with its credentials still in place, and so not to be stored or shown
    node: Node

    def nodes(self, key: str) -> list[Node]:
        node = self.node.entries().get(key)
        return node.items() if node and node.value is not None else []


def read_alerts(nodes: list[Node]) -> list[WrittenAlert]:
    found: dict[str, WrittenAlert] = {}
    for written in map(read_alert, nodes):
        if (first := found.setdefault(written.alert.name, written)) is not written:
            written.node.refuse(f'the name "{written.alert.name}" is already used at {first.node.place}.')
    return list(found.values())


def read_alert(node: Node) -> WrittenAlert:
    given = {
        key: value
        for key, value in node.entries().items()
        if key not in REPORTED_KEYS and not (key in _KEYS and value.value is None and not value.swallowed)
    }
    for key in given.keys() & {"at", "every", "timezone"}:
        given[key].refuse(f'"{key}" belongs under "digest".')
    keys: dict[str, Any] = Node(given, node.name, node.place).read_keys(_KEYS, "an alert")
    if "name" not in keys:
        node.refuse('an alert needs a "name".')
    return WrittenAlert(Alert(**keys), node)


def _query(node: Node) -> str:
    """Any text is a query. But nobody sees that an alert finds nothing, so a likely mistake is refused."""
    if node.value == "":
        return ""
    text = node.exact_text()
    if not re.search(r"[^\W_]", text):
        node.refuse('"query" has no word, so it matches nothing. To match all, leave it out.')
    for name in re.findall(r"(?<![^\s(-])([A-Za-z]+):(?=[^\s/])", re.sub(r'["“„][^"“”]*["”“]', "x", text)):
        close = get_close_matches(name.lower(), _QUERY_FIELDS, n=1, cutoff=0.75)
        if close and name.lower() not in _QUERY_FIELDS:
            node.refuse(
                f'query: there is no field "{name}". Did you mean "{close[0]}"? If it is a word, quote it.'
            )
    return text


def _where(node: Node) -> tuple[str, ...]:
    for each in node.items():
        each.exact_text()
        each.parsed(parse_condition)
    texts = tuple(dict.fromkeys(each.text() for each in node.items()))
    try:
        parse_conditions(texts)
    except BadInput as error:
        node.refuse(f"where: {error}")
    return texts


def _when(node: Node) -> tuple[str, ...]:
    if not (chosen := {each.choice(get_args(When)) for each in node.items()}):
        node.refuse(f'"when" needs at least one of {", ".join(get_args(When))}.')
    return tuple(each for each in get_args(When) if each in chosen)


def _secret_text(node: Node) -> str:
    """Unlike the node's own checks, these never repeat the value."""
    if node.swallowed:
        node.refuse(f'YAML reads the end of "{node.name}", from "#" on, as a comment. Quote the whole value.')
    if "${" in (rest := SECRET.sub("", text := node.text())):
        other = re.search(r"\$\{(\w+)\}", rest)
        hint = f" Name it MOLE_SECRET_{other[1].removeprefix('MOLE_')}." if other else ""
        node.refuse(f"an alert may refer only to variables named ${{MOLE_SECRET_...}}.{hint}")
    return text


def _to(node: Node) -> tuple[str, ...]:
    if len(node.items()) > _MOST_DESTINATIONS:
        node.refuse(f"an alert can have at most {_MOST_DESTINATIONS} destinations.")
    for each in node.items():
        _secret_text(each)
        each.parsed(check_destination)
    return tuple(dict.fromkeys(each.text() for each in node.items()))


def _secret(node: Node) -> str:
    if not SECRET.search(text := _secret_text(node)):
        node.parsed(signing_keys)
    elif OWN_PLACEHOLDER.search(text) and not OWN_PLACEHOLDER.fullmatch(text):
        node.refuse('"secret" holds more than its placeholder. Write the whole secret.')
    return text


def _time_of_day(node: Node) -> str:
    parts = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?", node.text())
    if not parts:
        node.refuse(f'"at" must be a time from "00:00" to "23:59", not "{node.text()[:40]}".')
    return f"{parts[1]:0>2}:{parts[2]}"


def _digest(node: Node) -> Digest:
    forms = '{at: "07:00", timezone: Europe/Berlin} or {every: 1h}'
    if not isinstance(node.value, dict):
        node.refuse(f'"digest" must be like {forms}.')
    readers = {"at": _time_of_day, "timezone": read_timezone, "every": lambda each: read_duration(each, 1)}
    keys = node.read_keys(readers, "a digest")
    if ("at" in keys) == ("every" in keys):
        node.refuse(f'"digest" needs either "at" or "every": {forms}.')
    return Digest(**keys)


_KEYS = {
    "name": read_name,
    "query": _query,
    "sources": lambda node: tuple(dict.fromkeys(map(read_name, node.items()))),
    "where": _where,
    "when": _when,
    "to": _to,
    "secret": _secret,
    "digest": _digest,
}

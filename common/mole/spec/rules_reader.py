"""Checks the rules under `pages`, and builds the kinds."""

from collections.abc import Collection
from functools import partial
from typing import Any, get_args

from mole.documents import STANDARD_FIELDS
from mole.errors import did_you_mean
from mole.spec.action_reader import read_actions
from mole.spec.common_keys import read_duration, read_fetch, read_headers, read_regex
from mole.spec.model import Detail, Format, Kind, Link, Next, Source, Until, Value, ValueType
from mole.spec.node import Node, Readers
from mole.spec.request_reader import check_backend, check_request, read_body, read_method
from mole.spec.selector_check import Selectors
from mole.spec.template_check import check_templates, read_template

_READING = ("select", "xpath", "regex", "template")


def read_pages(node: Node, source: Source, start: Node | None) -> dict[str, Kind]:
    """`source` holds the other keys. The kind that `start` names comes first."""
    nodes = node.entries()
    if start:
        first = _kind_name(start, nodes)
        nodes = {first: nodes[first], **nodes}
    for name, kind in nodes.items():
        if ":" in name:
            kind.refuse(f'the name of a page kind cannot hold a colon, as "{name}" does.')
    kinds = {name: _KindReader(name, nodes).read(kind, source) for name, kind in nodes.items()}
    check_templates(kinds, nodes, is_polled=source.url is not None)
    for name, kind_node in nodes.items():
        check_request(kinds[name], kind_node.entries())
    return kinds


class _KindReader:
    def __init__(self, name: str, kinds: Collection[str]) -> None:
        self._within = f'page kind "{name}"'
        self._kind_name = partial(_kind_name, kinds=kinds)
        self._selectors = Selectors()

    def read(self, node: Node, source: Source) -> Kind:
        keys = node.entries()
        headers = read_headers(keys["headers"]) if "headers" in keys else {}
        self._body = partial(read_body, headers=source.headers | headers)
        backend = read_fetch(keys["fetch"]) if "fetch" in keys else source.fetch
        # These two may read another format than the rest do.
        of_unwrap = Selectors()
        of_next = Selectors() if "unwrap" in keys else self._selectors
        readers: Readers = {
            "format": lambda key: key.choice(get_args(Format)),
            "each": lambda key: Value(**self._value(key, ("select", "xpath", "required"))),
            "fields": lambda key: {name: self._field(name, value) for name, value in key.entries().items()},
            "detail": self._detail,
            "follow": lambda key: tuple(map(self._link, key.items())),
            "next": lambda key: self._next(key, of_next),
            "unwrap": lambda key: Value(**self._value(key, (*_READING, "many", "required"), of_unwrap)),
            "remove": lambda key: tuple(map(self._selectors.to_remove, key.items())),
            "method": read_method,
            "body": self._body,
            "headers": lambda _: headers,
            "fetch": read_fetch,
            "actions": lambda key: read_actions(key, backend),
            "capture": read_regex,
        }
        kind = Kind(**node.read_keys(readers, self._within))
        check_backend(kind, backend, node)
        self._check_combination(kind, keys)
        of_unwrap.check(None)
        self._selectors.check(None if kind.unwrap and kind.format != "article" else kind.format)
        if kind.unwrap:
            of_next.check(None)
        return kind

    def _check_combination(self, kind: Kind, keys: dict[str, Node]) -> None:
        if kind.detail and not kind.each and (kind.fields or kind.format not in (None, "feed")):
            keys["detail"].refuse(f'"detail" in {self._within} needs "each", or "format: feed".')
        if kind.is_feed:
            for key in keys.keys() & {"each", "fields", "follow", "remove"}:
                keys[key].refuse(f'"{key}" cannot be used on a feed. Use "format: xml", or a "detail" kind.')
        if kind.remove and kind.format == "json" and not kind.unwrap:
            keys["remove"].refuse('"remove" drops elements of HTML or XML, and JSON has none.')
        if kind.each and kind.format == "article":
            keys["each"].refuse('"each" cannot be used with "format: article", which gives one document.')
        if kind.each and not kind.fields:
            keys["each"].refuse(f'"each" in {self._within} needs "fields" to read from each item.')
        if kind.each and kind.detail and not (kind.detail.template or "url" in kind.fields):
            keys["detail"].refuse(f'"detail" in {self._within} needs a field named "url", or a "template".')
        known = STANDARD_FIELDS if kind.is_feed else kind.fields
        for name in (kind.detail and kind.detail.watch) or ():
            if name not in known:
                keys["detail"].refuse(
                    f'"watch" names "{name}", which is no field.{did_you_mean(name, known)}'
                )

    def _field(self, name: str, node: Node) -> Value:
        value = Value(**self._value(node, (*_READING, "type", "many", "required")))
        standard = STANDARD_FIELDS.get(name)
        if standard and value.type not in (None, standard, "html" if standard == "text" else None):
            node.refuse(f'the field "{name}" is always of type {standard}, not {value.type}.')
        if value.many and (name == "id" or (standard in ("url", "date") and name != "enclosures")):
            node.refuse(f'the field "{name}" holds one value, so it cannot be "many".')
        return value

    def _link(self, node: Node) -> Link:
        link = Link(**self._value(node, (*_READING, "type", "many", "required", "as", "age", "force")))
        if link.type not in (None, "url"):
            node.refuse(f'"follow" gives links, so its type cannot be {link.type}.')
        return link

    def _next(self, node: Node, selectors: Selectors) -> Next:
        if not isinstance(node.value, dict):
            return Next(selectors.select(node))
        return Next(**self._keys(node, (*_READING, "type", "required", "body", "depth", "until"), selectors))

    def _value(self, node: Node, only: Collection[str], selectors: Selectors | None = None) -> dict[str, Any]:
        selectors = selectors or self._selectors
        if not isinstance(node.value, dict):
            return {"select": selectors.select(node)}
        keys = self._keys(node, only, selectors)
        if not keys.keys() & set(_READING):
            node.refuse(f'"{node.name}" needs one of: {", ".join(key for key in _READING if key in only)}.')
        return keys

    def _detail(self, node: Node) -> Detail:
        if not isinstance(node.value, dict):
            return Detail(self._kind_name(node))
        keys = self._keys(node, ("as", "template", "age", "force", "watch"), self._selectors)
        if "kind" not in keys:
            node.refuse('"detail" needs "as", the kind that reads each item\'s page.')
        return Detail(**keys)

    def _keys(self, node: Node, only: Collection[str], selectors: Selectors) -> dict[str, Any]:
        readers: Readers = {
            "select": selectors.select,
            "xpath": selectors.xpath,
            "regex": read_regex,
            "template": read_template,
            "type": lambda key: key.choice(get_args(ValueType)),
            "many": Node.flag,
            "required": Node.flag,
            "as": self._kind_name,
            "age": read_duration,
            "force": Node.flag,
            "watch": lambda key: tuple(name.text() for name in key.items()),
            "body": self._body,
            "depth": Node.whole_number,
            "until": lambda key: key.choice(get_args(Until)),
        }
        keys = node.read_keys({key: readers[key] for key in only}, f'"{node.name}" of {self._within}')
        if "select" in keys and "xpath" in keys:
            node.refuse(f'"{node.name}" has both "select" and "xpath". Keep one.')
        return {"kind" if key == "as" else key: value for key, value in keys.items()}


def _kind_name(node: Node, kinds: Collection[str]) -> str:
    if (name := node.text()) not in kinds:
        hint = did_you_mean(name, kinds) or f" The kinds are: {', '.join(kinds)}."
        node.refuse(f'there is no page kind "{name}".{hint}')
    return name

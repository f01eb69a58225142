"""Checks the rules under `pages`, and builds the kinds."""

from collections.abc import Collection
from typing import Any, get_args

from mole.documents import STANDARD_FIELDS
from mole.errors import did_you_mean
from mole.spec.common_keys import read_duration, read_fetch, read_headers, read_regex
from mole.spec.model import Detail, Format, Kind, Link, Value, ValueType
from mole.spec.node import Node
from mole.spec.selector_check import check_selectors

_LATER_IN_KIND = ("next", "unwrap", "method", "body", "actions", "capture")
_LATER_IN_VALUE = ("template",)


def read_pages(node: Node) -> dict[str, Kind]:
    kinds = node.entries()
    for name, kind in kinds.items():
        if ":" in name:
            kind.refuse(f'the name of a page kind cannot hold a colon, as "{name}" does.')
    return {name: _KindReader(name, kinds).read(kind) for name, kind in kinds.items()}


class _KindReader:
    def __init__(self, name: str, kinds: Collection[str]) -> None:
        self._within = f'page kind "{name}"'
        self._kinds = kinds
        self._selects: list[Node] = []
        self._xpaths: list[Node] = []

    def read(self, node: Node) -> Kind:
        readers = {
            "format": lambda key: key.choice(get_args(Format)),
            "each": lambda key: Value(**self._value(key, only=("select", "xpath", "required"))),
            "fields": lambda key: {name: self._field(name, value) for name, value in key.entries().items()},
            "detail": self._detail,
            "follow": lambda key: tuple(map(self._link, key.items())),
            "remove": lambda key: tuple(map(self._select, key.items())),
            "headers": read_headers,
            "fetch": read_fetch,
        }
        kind = Kind(**node.read_keys(readers, self._within, _LATER_IN_KIND))
        self._check_combination(kind, node.entries())
        check_selectors(kind.format, self._selects, self._xpaths)
        return kind

    def _check_combination(self, kind: Kind, keys: dict[str, Node]) -> None:
        if kind.detail and not kind.each and (kind.fields or kind.format not in (None, "feed")):
            keys["detail"].refuse(f'"detail" in {self._within} needs "each", or "format: feed".')
        if kind.is_feed:
            for key in keys.keys() & {"each", "fields", "follow", "remove"}:
                keys[key].refuse(f'"{key}" cannot be used on a feed. Use "format: xml", or a "detail" kind.')
        if kind.each and kind.format == "article":
            keys["each"].refuse('"each" cannot be used with "format: article", which gives one document.')
        if kind.each and not kind.fields:
            keys["each"].refuse(f'"each" in {self._within} needs "fields" to read from each item.')
        if kind.each and kind.detail and "url" not in kind.fields:
            keys["detail"].refuse(f'"detail" in {self._within} needs a field named "url".')
        known = STANDARD_FIELDS if kind.is_feed else kind.fields
        for name in (kind.detail and kind.detail.watch) or ():
            if name not in known:
                keys["detail"].refuse(
                    f'"watch" names "{name}", which is no field.{did_you_mean(name, known)}'
                )

    def _field(self, name: str, node: Node) -> Value:
        value = Value(**self._value(node))
        standard = STANDARD_FIELDS.get(name)
        if standard and value.type not in (None, standard, "html" if standard == "text" else None):
            node.refuse(f'the field "{name}" is always of type {standard}, not {value.type}.')
        if value.many and (name == "id" or (standard in ("url", "date") and name != "enclosures")):
            node.refuse(f'the field "{name}" holds one value, so it cannot be "many".')
        return value

    def _link(self, node: Node) -> Link:
        only = ("select", "xpath", "regex", "many", "required", "as", "age", "force")
        return Link(**self._value(node, only))

    def _value(
        self, node: Node, only: Collection[str] = ("select", "xpath", "regex", "type", "many", "required")
    ) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            return {"select": self._select(node)}
        keys = self._keys(node, only)
        if "select" in keys and "xpath" in keys:
            node.refuse(f'"{node.name}" has both "select" and "xpath". Keep one.')
        if not keys.keys() & {"select", "xpath", "regex"}:
            node.refuse(f'"{node.name}" needs "select", "xpath" or "regex".')
        return keys

    def _detail(self, node: Node) -> Detail:
        if not isinstance(node.value, dict):
            return Detail(self._kind_name(node))
        keys = self._keys(node, ("as", "age", "force", "watch"))
        if "kind" not in keys:
            node.refuse('"detail" needs "as", the kind that reads each item\'s page.')
        return Detail(**keys)

    def _keys(self, node: Node, only: Collection[str]) -> dict[str, Any]:
        readers = {
            "select": self._select,
            "xpath": self._xpath,
            "regex": read_regex,
            "type": lambda key: key.choice(get_args(ValueType)),
            "many": Node.flag,
            "required": Node.flag,
            "as": self._kind_name,
            "age": read_duration,
            "force": Node.flag,
            "watch": lambda key: tuple(name.text() for name in key.items()),
        }
        within = f'"{node.name}" of {self._within}'
        keys = node.read_keys({key: readers[key] for key in only}, within, _LATER_IN_VALUE)
        return {"kind" if key == "as" else key: value for key, value in keys.items()}

    def _kind_name(self, node: Node) -> str:
        if (name := node.text()) not in self._kinds:
            hint = did_you_mean(name, self._kinds) or f" The kinds are: {', '.join(self._kinds)}."
            node.refuse(f'there is no page kind "{name}".{hint}')
        return name

    def _select(self, node: Node) -> str:
        self._selects.append(node)
        return node.exact_text()

    def _xpath(self, node: Node) -> str:
        self._xpaths.append(node)
        return node.exact_text()

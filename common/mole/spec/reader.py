"""Checks a source's own keys, and builds the source."""

import re
from collections.abc import Collection, Mapping
from typing import Any, get_args

from msgspec import structs

from mole.errors import BadInput, did_you_mean
from mole.settings import PROXY_SCHEMES, parse_server_url
from mole.spec.common_keys import (
    read_duration,
    read_fetch,
    read_headers,
    read_name,
    read_regex,
    read_timezone,
)
from mole.spec.crawl_reader import check_crawl, read_crawl, read_topic
from mole.spec.model import AUTO, KEEP_PAGES_WORDS, Crawl, DateOrder, Kind, ReadAs, RepairMode, Source
from mole.spec.node import Node
from mole.spec.rules_reader import read_pages
from mole.units import parse_duration
from mole.urls import SECRET, origin_of, parse_source_url


def read_source(node: Node) -> Source:
    # Programs that write JSON give null for what they leave at its default.
    given = {key: value for key, value in node.entries().items() if not _is_left_out(key, value)}
    for key in (key for key in given if key in Kind.__struct_fields__ and key not in _KEYS):
        given[key].refuse(
            f'"{key}" belongs to a kind of page: put it under "pages" and a name, such as "list".'
        )
    for key in given.keys() & set(Crawl.__struct_fields__):
        given[key].refuse(f'"{key}" belongs under "crawl".')
    keys: dict[str, Any] = Node(given, node.name, node.place).read_keys(_KEYS, "a source")
    if "name" not in keys:
        node.refuse('a source needs a "name".')
    start = keys.pop("start", None)
    if "pages" in keys:
        pages = keys.pop("pages")
        keys["pages"] = read_pages(pages, Source(**keys), start)
    elif start:
        start.refuse('"start" names one of the kinds under "pages", and there are none.')
    if keys.get("pages"):
        for key in keys.keys() & {"full_text", "match"}:
            node.entries()[key].refuse(f'"{key}" is for automatic mode, and does nothing beside "pages".')
    elif keys.get("fetch") == "app":
        given["fetch"].refuse(
            '"fetch: app" needs rules under "pages", with "capture" to choose the responses.'
        )
    source = Source(**keys)
    least, most = source.min_every, source.max_every
    if least and most and parse_duration(least) > parse_duration(most):
        given["min_every"].refuse(f'"min_every" is longer than "max_every" ({most}).')
    _check_read_as(source, given)
    check_crawl(source, given)
    return source.with_credentials_hidden()


def with_read_as(source: Source, node: Node) -> Source:
    """For an option that overrides the key."""
    source = structs.replace(source, read_as=_read_as(node))
    _check_read_as(source, {"read_as": node})
    return source


def _read_as(node: Node) -> str:
    return node.choice(get_args(ReadAs))


def _check_read_as(source: Source, given: Mapping[str, Node]) -> None:
    if source.read_as and source.pages:
        given["read_as"].refuse('"read_as" is for automatic mode, and does nothing beside "pages".')
    if source.read_as and source.crawling:
        key = "crawl" if source.crawl else "topic"
        given["read_as"].refuse(f'"read_as" does nothing beside "{key}", which reads every page of the site.')
    if source.read_as == "page" and (source.match or not source.full_text):
        key = "match" if source.match else "full_text"
        given["read_as"].refuse(f'"read_as: page" follows no links, so "{key}" does nothing beside it.')


def _is_left_out(key: str, node: Node) -> bool:
    return node.value is None and not node.swallowed and key in _KEYS


def _check_placeholders(node: Node) -> None:
    if other := re.search(r"\$\{[^}]*\}?", SECRET.sub("", node.text())):
        node.refuse(
            f"a source may refer only to variables named ${{MOLE_SECRET_...}}, not {other[0]}."
            ' Templates belong under "pages".'
        )


def _url(node: Node) -> str:
    _check_placeholders(node)
    return node.parsed(parse_source_url)


def _duration_or(words: Collection[str], node: Node, least: float) -> str:
    if node.text().lower() in words:
        return node.text().lower()
    if hint := did_you_mean(node.text(), words):
        node.refuse(f'"{node.name}" cannot be "{node.text()}".{hint}')
    return read_duration(node, least)


def _headers(node: Node) -> dict[str, str]:
    headers = read_headers(node)
    for value in node.entries().values():
        _check_placeholders(value)
    return headers


def _host(node: Node) -> str:
    host = node.matching(r"[^\s/*@?#]+", "a host name, with or without a port")
    origin = origin_of(node.parsed(lambda _: parse_source_url(f"https://{host}/")))
    return f"{origin.host}:{origin.port}" if re.search(r":[0-9]+$", host) else origin.host


def _proxy(node: Node) -> str:
    _check_placeholders(node)
    if not SECRET.fullmatch(node.text()):
        node.parsed(lambda text: parse_server_url(text, PROXY_SCHEMES))
    return node.text()


def _encoding(label: str) -> str:
    from w3lib.encoding import resolve_encoding

    # "replacement" stands for the encodings that browsers refuse to read.
    if not label.isascii() or resolve_encoding(label) in (None, "replacement"):
        raise BadInput(f'"{label}" is not an encoding that browsers know, such as utf-8 or gbk.')
    return label


_KEYS = {
    "name": read_name,
    "url": _url,
    "enabled": Node.flag,
    "every": lambda node: _duration_or([AUTO], node, least=0.1),
    "min_every": lambda node: read_duration(node, least=0.1),
    "max_every": lambda node: read_duration(node, least=0.1),
    "rate": lambda node: node.number(least=0.00001),
    "burst": Node.whole_number,
    "concurrency": Node.whole_number,
    "site": read_name,
    "tags": lambda node: tuple(dict.fromkeys(tag.text() for tag in node.items())),
    "keep": lambda node: read_duration(node, least=1),
    "keep_pages": lambda node: _duration_or(KEEP_PAGES_WORDS, node, least=1),
    "compact_after": read_duration,
    "repair": lambda node: node.choice(get_args(RepairMode)),
    "read_as": _read_as,
    "full_text": Node.flag,
    "attachments": Node.flag,
    "match": read_regex,
    "fetch": read_fetch,
    "headers": _headers,
    "hosts": lambda node: tuple(map(_host, node.items())),
    "proxy": _proxy,
    "robots": Node.flag,
    "timezone": read_timezone,
    "date_order": lambda node: node.choice(get_args(DateOrder)),
    "encoding": lambda node: node.parsed(_encoding),
    "crawl": read_crawl,
    "topic": read_topic,
    "start": lambda node: node,
    "pages": lambda node: node,  # read once the keys that it depends on are known
}

"""A source. The structs mirror the source format, so `to_data` gives what a source file would hold."""

from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from mole.documents import STANDARD_FIELDS
from mole.units import parse_duration

Format = Literal["html", "xml", "json", "feed", "article"]
ValueType = Literal["text", "number", "date", "url", "html"]

DEFAULT_EVERY = "30m"
DEFAULT_RATE = 1.0
DEFAULT_BURST = 5
DEFAULT_CONCURRENCY = 4

# Kinds that Mole defines itself. A colon keeps them apart from the names that users can choose.
AUTO_START = "auto:start"
AUTO_FEED = "auto:feed"
AUTO_SITEMAP = "auto:sitemap"
AUTO_ARTICLE = "auto:article"
ROBOTS = "auto:robots"


class Value(Struct, frozen=True, omit_defaults=True):
    select: str | None = None
    xpath: str | None = None
    regex: str | None = None
    type: ValueType | None = None
    many: bool = False
    required: bool = False


class Link(Value, frozen=True):
    kind: str | None = field(default=None, name="as")  # None means the kind that holds the link
    age: str | None = None
    force: bool = False


class Detail(Struct, frozen=True, omit_defaults=True):
    kind: str = field(name="as")
    age: str | None = None
    force: bool = False
    watch: tuple[str, ...] | None = None


class Kind(Struct, frozen=True, omit_defaults=True):
    format: Format | None = None
    each: Value | None = None
    fields: dict[str, Value] = {}
    detail: Detail | None = None
    follow: tuple[Link, ...] = ()
    remove: tuple[str, ...] = ()
    headers: dict[str, str] = {}
    fetch: Literal["http"] | None = None

    @property
    def is_feed(self) -> bool:
        return self.format == "feed" or (self.detail is not None and self.each is None)

    @property
    def lists_items(self) -> bool:
        return self.is_feed or self.each is not None

    @property
    def uses_xpath(self) -> bool:
        return any(value and value.xpath for value in (self.each, *self.fields.values(), *self.follow))


class Source(Struct, frozen=True, omit_defaults=True):
    name: str
    url: str | None = None
    enabled: bool | None = None  # None leaves a stored source as it is
    every: str | None = None
    rate: float | None = None
    burst: int | None = None
    concurrency: int | None = None
    site: str | None = None
    tags: tuple[str, ...] = ()
    full_text: bool = True
    match: str | None = None
    fetch: Literal["http"] = "http"
    headers: dict[str, str] = {}
    hosts: tuple[str, ...] = ()
    proxy: str | None = None
    robots: bool = True
    timezone: str | None = None
    encoding: str | None = None
    pages: dict[str, Kind] = {}

    @property
    def interval(self) -> float:
        return parse_duration(self.every or DEFAULT_EVERY)

    @property
    def first_kind(self) -> str:
        return next(iter(self.pages), AUTO_START)

    def kind(self, name: str) -> Kind | None:
        if name in (AUTO_START, AUTO_FEED, AUTO_SITEMAP):
            return Kind(format="feed", detail=Detail(AUTO_ARTICLE) if self.full_text else None)
        if name == AUTO_ARTICLE:
            return Kind(format="article")
        return self.pages.get(name)

    def scope(self, kind: str) -> str:
        """Tasks are deduplicated within a scope. Plain automatic sources share one for their articles."""
        plain = kind == AUTO_ARTICLE and self._rules() == Source(self.name, self.url)
        return "" if plain else self.name

    def to_data(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return data

    def pack(self) -> bytes:
        """The rules, as messages carry them."""
        return msgspec.msgpack.encode(self._rules())

    def _rules(self) -> "Source":
        """The source without what only the scheduler needs."""
        return msgspec.structs.replace(
            self, enabled=None, every=None, rate=None, burst=None, concurrency=None, site=None, tags=()
        )


@lru_cache(maxsize=1024)
def unpack_source(rules: bytes) -> Source:
    return msgspec.msgpack.decode(rules, type=Source)


def type_of(name: str, value: Value) -> str:
    return value.type or STANDARD_FIELDS.get(name, "text")

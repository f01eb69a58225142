"""A source. The structs mirror the source format, so `to_data` gives what a source file would hold."""

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from graphlib import TopologicalSorter
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct, field

from mole.documents import LIST_FIELDS, STANDARD_FIELDS
from mole.keys import entry_key, item_key, task_key
from mole.requests.bodies import templates_in
from mole.requests.templates import names_in
from mole.secrets.masking import SecretMasker
from mole.secrets.url_credentials import (
    PASSWORD,
    PROXY_PASSWORD,
    PROXY_USER,
    USER,
    hide_keys,
    hide_login,
    put_back,
    split_login,
    with_login,
)
from mole.spec.actions import Action
from mole.spec.css import CONTAINS
from mole.units import parse_duration
from mole.urls import Origin, origin_of

Format = Literal["html", "xml", "json", "feed", "article"]
ValueType = Literal["text", "number", "date", "url", "html"]
Method = Literal["GET", "POST", "PUT"]
Until = Literal["seen", "end"]
DateOrder = Literal["dmy", "mdy"]
ReadAs = Literal["feed", "list", "page"]
RepairMode = Literal["propose", "auto"]
Backend = Literal["http", "browser", "app", "external"]

BACKENDS: tuple[Backend, ...] = get_args(Backend)
OWN_BACKENDS: tuple[Backend, ...] = ("http", "browser", "app")  # those that a fetcher serves itself

DEFAULT_EVERY = "30m"
AUTO = "auto"  # as the value of `every`
DEFAULT_MIN_EVERY, DEFAULT_MAX_EVERY = "5m", "1d"
DEFAULT_KEEP_PAGES = "30d"
KEEP_PAGES_WORDS = {"never": 0, "forever": math.inf}
LISTENING_EVERY = "10s"  # a poll asks nothing of the site, and stores what has been captured
_REGEX_WITHIN = 0.05
DEFAULT_RATE = 1.0
DEFAULT_BURST = 5
DEFAULT_CONCURRENCY = 4

# Kinds that Mole defines itself. A colon keeps them apart from the names that users can choose.
AUTO_START = "auto:start"
AUTO_FEED = "auto:feed"
AUTO_SITEMAP = "auto:sitemap"
AUTO_ARTICLE = "auto:article"
AUTO_CRAWL = "auto:page"
AUTO_ATTACHMENT = "auto:attachment"
ROBOTS = "auto:robots"


_ONLY_FOR_THE_SCHEDULER = dict.fromkeys(
    (
        "enabled",
        "every",
        "min_every",
        "max_every",
        "rate",
        "burst",
        "concurrency",
        "site",
        "keep_pages",
        "repair",
    )
)


class Value(Struct, frozen=True, omit_defaults=True):
    select: str | None = None
    xpath: str | None = None
    regex: str | None = None
    template: str | None = None
    type: ValueType | None = None
    many: bool = False
    required: bool = False

    @property
    def reads_the_page(self) -> bool:
        return bool(self.select or self.xpath or self.regex)

    @property
    def uses_xpath(self) -> bool:
        return bool(self.xpath) or CONTAINS in (self.select or "")

    def __str__(self) -> str:
        return self.select or self.xpath or self.regex or self.template or "body"


class Link(Value, frozen=True):
    kind: str | None = field(default=None, name="as")  # None means the kind that holds the link
    age: str | None = None
    force: bool = False


class Next(Value, frozen=True):
    body: Any = None
    depth: int | None = None
    until: Until = "seen"

    @property
    def needs(self) -> tuple[str, ...]:
        return _names_in(self.body)

    def most_pages(self, *, is_catching_up: bool = False) -> int:
        """`is_catching_up`: a list that has been read before has had something new on every page so far."""
        return self.depth or (100 if is_catching_up else 10)


class Detail(Struct, frozen=True, omit_defaults=True):
    kind: str = field(name="as")
    template: str | None = None
    age: str | None = None
    force: bool = False
    watch: tuple[str, ...] | None = None


class Kind(Struct, frozen=True, omit_defaults=True, dict=True):
    format: Format | None = None
    each: Value | None = None
    fields: dict[str, Value] = {}
    detail: Detail | None = None
    follow: tuple[Link, ...] = ()
    next: Next | None = None
    unwrap: Value | None = None
    remove: tuple[str, ...] = ()
    method: Method | None = None
    body: Any = None
    headers: dict[str, str] = {}
    fetch: Backend | None = None
    actions: tuple[Action, ...] = ()
    capture: str | None = None

    @property
    def is_feed(self) -> bool:
        return self.format == "feed" or (self.detail is not None and self.each is None)

    @property
    def lists_items(self) -> bool:
        return self.is_feed or self.each is not None

    def gives_a_document(self, *, has_row: bool) -> bool:
        return not self.lists_items and bool(self.fields or self.format == "article" or has_row)

    @cached_property
    def typed_fields(self) -> dict[str, Value]:
        """In the order of reading, and with the types that standard names have built in."""
        typed = {name: self.fields[name] for name in in_order(self.fields)}
        for name in typed.keys() & STANDARD_FIELDS.keys():
            rule, is_a_list = typed[name], name in LIST_FIELDS
            typed[name] = msgspec.structs.replace(rule, type=type_of(name, rule), many=rule.many or is_a_list)
        return typed

    @cached_property
    def link_paths(self) -> list[str]:
        return ["follow"] if len(self.follow) == 1 else [f"follow[{n}]" for n in range(len(self.follow))]

    @cached_property
    def uses_xpath(self) -> bool:
        values = self.each, *self.fields.values(), *self.follow, None if self.unwrap else self.next
        return any(value.uses_xpath for value in values if value)

    @property
    def needs(self) -> tuple[str, ...]:
        """The crawled values that go into its request's body and headers, or into its actions."""
        if not (self.body or self.headers or self.actions):
            return ()
        return _names_in([self.body, self.headers]) + self.actions_need

    @property
    def actions_need(self) -> tuple[str, ...]:
        return _names_in([action.template for action in self.actions])


class Crawl(Struct, frozen=True, omit_defaults=True):
    depth: int = 10
    max_pages: int = 10_000
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def admits(self, url: str) -> bool:
        if not (self.include or self.exclude):
            return True
        import regex  # it has a time limit, and the scheduler too runs these on crawled text

        search = partial(regex.search, string=url, timeout=_REGEX_WITHIN, concurrent=False)
        try:
            return (not self.include or any(map(search, self.include))) and not any(map(search, self.exclude))
        except TimeoutError:
            return False


class Identity(Struct, frozen=True, omit_defaults=True):
    """What keeps a source's keys, and so its documents' ids, the same across renames and edits."""

    scope: str | None = None  # stands for its name in keys, where that is not its name
    kinds: dict[str, str] = {}  # likewise, by the name of a kind
    renamed: dict[str, str] = {}  # by each name that a kind has had, for work that was under way
    former_rules: dict[str, tuple[Kind, ...]] = {}  # that told a kind's items apart in another way
    former_kinds: tuple[str, ...] = ()  # as in keys: those whose pages another kind may now read
    former_urls: tuple[str, ...] = ()  # with the credentials that went into keys which are now compacted
    pinned: dict[bytes, bytes] = {}  # the keys that its polls got from such a URL, by those they would have


NO_IDENTITY = Identity()


class Source(Struct, frozen=True, omit_defaults=True, dict=True):
    name: str
    url: str | None = None  # with no login, and with placeholders for its keys
    enabled: bool | None = None  # None leaves a stored source as it is
    every: str | None = None
    min_every: str | None = None
    max_every: str | None = None
    rate: float | None = None
    burst: int | None = None
    concurrency: int | None = None
    site: str | None = None
    tags: tuple[str, ...] = ()
    keep: str | None = None
    keep_pages: str | None = None
    compact_after: str | None = None
    repair: RepairMode | None = None
    read_as: ReadAs | None = None
    full_text: bool = True
    attachments: bool = False
    match: str | None = None
    fetch: Backend = "http"
    headers: dict[str, str] = {}
    hosts: tuple[str, ...] = ()
    proxy: str | None = None
    robots: bool = True
    timezone: str | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    crawl: Crawl | None = None
    topic: tuple[str, ...] = ()
    pages: dict[str, Kind] = {}
    # The rest are no keys of the source format.
    login: str | None = None  # the `user:password` of its URL, with placeholders
    credentials: dict[str, str] = {}  # what was taken out of `url` and `proxy`, by its placeholder's name
    identity: Identity = NO_IDENTITY

    def with_credentials_hidden(self) -> "Source":
        """Takes one whose `url` and `proxy` are as they were written."""
        url, login, proxy = self.url, None, self.proxy
        values: dict[str, str] = {}
        if url:
            url, login = split_login(url)
            url, values = hide_keys(url)
        if login:
            login, found = hide_login(login, (USER, PASSWORD))
            values |= found
        if proxy and (parts := split_login(proxy))[1]:
            hidden, found = hide_login(parts[1], (PROXY_USER, PROXY_PASSWORD))
            proxy, values = with_login(parts[0], hidden), values | found
        return msgspec.structs.replace(self, url=url, login=login, proxy=proxy, credentials=values)

    def with_credentials_of(self, stored: "Source") -> "Source":
        """So that a source can be saved as `to_public_data` has shown it."""
        if self.home != stored.home:
            return self
        text = f"{self.url} {self.login} {self.proxy}"
        kept = {name: value for name, value in stored.credentials.items() if f"${{{name}}}" in text}
        return msgspec.structs.replace(self, credentials=kept | self.credentials)

    @property
    def written_url(self) -> str | None:
        """With its credentials, and so not to be shown."""
        return self.url and put_back(with_login(self.url, self.login), self.credentials)

    def hide(self, url: str) -> str:
        """A URL that a user gave, as the source's tasks would hold it."""
        return split_login(self.as_submitted(url))[0]

    def as_submitted(self, url: str) -> str:
        """With any login but the source's own."""
        if not self.credentials:
            return url
        bare, login = split_login(url)
        is_own = (
            self.login and self.home == origin_of(url) and login == put_back(self.login, self.credentials)
        )
        return with_login(self.masker.mask(bare.encode())[0].decode(), None if is_own else login)

    @cached_property
    def masker(self) -> SecretMasker:
        return SecretMasker({}, self.credentials, {})

    @cached_property
    def home(self) -> Origin | None:
        return origin_of(self.url) if self.url else None

    @property
    def how_often(self) -> str:
        return self.every or (LISTENING_EVERY if self.only_listens(self.first_kind) else DEFAULT_EVERY)

    @property
    def interval(self) -> float:
        """With `every: auto`, the longest."""
        return self.auto_range[1] if self.every == AUTO else parse_duration(self.how_often)

    @property
    def auto_range(self) -> tuple[float, float]:
        """A default gives way to the bound that is stated."""
        least = parse_duration(self.min_every or DEFAULT_MIN_EVERY)
        most = parse_duration(self.max_every or DEFAULT_MAX_EVERY)
        return (least, max(least, most)) if self.min_every else (min(least, most), most)

    @property
    def keeps_pages_for(self) -> float:
        """In seconds, and no longer than its documents."""
        text = self.keep_pages or DEFAULT_KEEP_PAGES
        seconds = KEEP_PAGES_WORDS[text] if text in KEEP_PAGES_WORDS else parse_duration(text)
        return min(seconds, parse_duration(self.keep)) if self.keep else seconds

    @property
    def crawling(self) -> Crawl | None:
        """A topic alone asks for a crawl too."""
        return self.crawl or (Crawl() if self.topic else None)

    def crawls_with(self, kind: str) -> bool:
        return bool(self.crawl or self.topic) and kind == self.first_kind

    def watches_with(self, kind: str) -> bool:
        """A watched page has the kind of any automatic poll, so editing `read_as` keeps its task."""
        return self.read_as == "page" and kind == AUTO_START

    def user_agent(self, default: str) -> str:
        return next((value for name, value in self.headers.items() if name.lower() == "user-agent"), default)

    @property
    def first_kind(self) -> str:
        return next(iter(self.pages), AUTO_CRAWL if self.crawl or self.topic else AUTO_START)

    @property
    def page_kinds(self) -> list[str]:
        """Those that can give a document. The first reads what is submitted."""
        if self.read_as == "page":
            return [AUTO_START, AUTO_ARTICLE]
        return list(self.pages) or [AUTO_CRAWL if self.crawling else AUTO_ARTICLE]

    def kind(self, name: str) -> Kind | None:
        if name in (AUTO_ARTICLE, AUTO_CRAWL, AUTO_ATTACHMENT) or self.watches_with(name):
            return Kind(format="article")
        if name in (AUTO_START, AUTO_FEED, AUTO_SITEMAP):
            return Kind(format="feed", detail=Detail(AUTO_ARTICLE) if self.full_text else None)
        return self.pages.get(name)

    def backend(self, kind: str) -> Backend:
        if kind == ROBOTS or (kind == AUTO_ATTACHMENT and self.fetch == "app"):
            return "http"
        return (self.pages[kind].fetch if kind in self.pages else None) or self.fetch

    @property
    def backends(self) -> set[Backend]:
        return set(map(self.backend, self.pages or [AUTO_START]))

    @property
    def timed_kinds(self) -> set[str]:
        """Those that a rule offers with `age` or `force`."""
        return {
            rule.kind or name
            for name, kind in self.pages.items()
            for rule in (kind.detail, *kind.follow)
            if rule and (rule.age or rule.force)
        }

    def only_listens(self, kind: str) -> bool:
        actions = self.pages[kind].actions if kind in self.pages else ()
        return self.backend(kind) == "app" and not any(action.needs_a_device for action in actions)

    def has_kind(self, name: str) -> bool:
        return name in self.pages if self.pages else self.kind(name) is not None

    def needs(self, kind: str) -> tuple[str, ...]:
        return self.pages[kind].needs if kind in self.pages else ()

    def scope(self, kind: str) -> str:
        """Tasks are deduplicated within a scope. Plain automatic sources share one for their articles."""
        return "" if kind == AUTO_ARTICLE and self._is_plain else self.own_scope

    @property
    def own_scope(self) -> str:
        return self.identity.scope or self.name

    @cached_property
    def _is_plain(self) -> bool:
        bare = Source(self.name, self.url, credentials=self.credentials, identity=self.identity)
        return self._rules() == msgspec.structs.replace(bare, read_as=self.read_as)

    def key_name(self, kind: str) -> str:
        return self.identity.kinds.get(kind, kind)

    def page_key(self, kind: str, url: str, method_and_body: str = "GET") -> bytes:
        key = task_key(self.scope(kind), self.key_name(kind), url, method_and_body)
        return self.identity.pinned.get(key, key)

    def unshared_key(self, kind: str, url: str) -> bytes:
        """The key that a page has outside the shared scope."""
        return task_key(self.own_scope, self.key_name(kind), url)

    def item_key(self, kind: str, identity: str) -> bytes:
        return item_key(self.own_scope, self.key_name(kind), identity)

    def entry_key(self, guid: int | None, row_hash: int | None) -> bytes:
        return entry_key(self.own_scope, guid, row_hash)

    def current_kind(self, name: str) -> str:
        """Takes the name that a kind had when some work began."""
        return name if name in self.pages else self.identity.renamed.get(name, name)

    def to_data(self) -> dict[str, Any]:
        """As it was written, credentials and all."""
        data = self.to_public_data()
        return data | {key: put_back(data[key], self.credentials) for key in ("url", "proxy") if key in data}

    def to_public_data(self) -> dict[str, Any]:
        url = self.url and with_login(self.url, self.login)
        public = msgspec.structs.replace(self, url=url, login=None, credentials={})
        data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(public))
        data.pop("identity", None)
        return data

    def pack(self) -> bytes:
        """The rules, as messages carry them."""
        return msgspec.msgpack.encode(self._rules())

    def _rules(self) -> "Source":
        """The source without what only the scheduler needs."""
        return msgspec.structs.replace(self, tags=(), **_ONLY_FOR_THE_SCHEDULER)


@lru_cache(maxsize=1024)
def unpack_source(rules: bytes) -> Source:
    return msgspec.msgpack.decode(rules, type=Source)


def type_of(name: str, value: Value) -> str:
    return value.type or STANDARD_FIELDS.get(name, "text")


def in_order(fields: Mapping[str, Value]) -> list[str]:
    """Each field after those that its template names. Its own name there means the inherited value."""
    needs = {
        name: [other for other in names_in(rule.template or "") if other in fields and other != name]
        for name, rule in fields.items()
    }
    return list(TopologicalSorter(needs).static_order() if any(needs.values()) else fields)


def _names_in(templates: Any) -> tuple[str, ...]:
    return tuple(name for template in templates_in(templates) for name in names_in(template))

"""The sources as the scheduler knows them, and the sites that they name."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from msgspec import msgpack
from sqlalchemy import Connection

from mole.database.identities import Identities
from mole.database.queue_names import queue_name
from mole.database.sources import StoredSource, identified, read_rows, set_enabled_unless_locked
from mole.keys import fingerprint
from mole.requests.page_request import poll_key
from mole.spec.model import Backend, Kind, Source
from mole.urls import origin_of
from mole_scheduler.site_limits import Limits
from mole_scheduler.stores.renames import apply_renames
from mole_scheduler.task import Task

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Subscription:
    """A source, with what is worked out from it once."""

    source: Source
    rules: bytes
    rules_hash: int
    poll_key: bytes | None
    limits: Limits
    keep_pages: float
    marks: dict[str, int]  # by kind. See SourceRegistry.rules_mark

    @classmethod
    def to(cls, source: Source) -> "Subscription":
        rules = source.pack()
        for_all_kinds = source.timezone, source.date_order, source.encoding
        marks = {
            name: 1 + fingerprint(msgpack.encode((kind, for_all_kinds))) % 65_535
            for name, kind in source.pages.items()
        }
        limits = Limits.of(source)
        return cls(source, rules, fingerprint(rules), poll_key(source), limits, source.keeps_pages_for, marks)


class SourceRegistry:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._subscriptions: dict[str, Subscription] = {}
        self._site_names: dict[str, str] = {}
        self._sources_at: dict[str, list[str]] = {}
        self._beyond_http: set[str] = set()
        self.broken: dict[str, str] = {}  # enabled sources that cannot be read, and why
        self.purging: set[str] = set()
        self.replacing: set[str] = set()  # whose submitted pages are being dropped
        self.is_outdated = False  # after a rename or a restore, the frontier must be loaded anew
        rows, identities = self._read(None)
        while identities.renames or identities.kinds_to_rename():
            apply_renames(self._connection, identities)
            rows, identities = self._read(None)
        self._take(None, rows, identities)

    def reload(self, names: Collection[str] | None) -> set[str]:
        """Reads these sources again, or all, and gives the names of those that exist."""
        rows, identities = self._read(names)
        self.is_outdated |= bool(identities.renames or identities.kinds_to_rename())
        return set() if self.is_outdated else self._take(names, rows, identities)

    def _read(self, names: Collection[str] | None) -> tuple[list[StoredSource], Identities]:
        # In this order, so that a row is never seen under its new name without its rename.
        rows, identities = read_rows(self._connection, names), Identities(self._connection, names)
        rows = identified(rows, identities)
        for source in filter(None, (stored.source for stored in rows)):
            identities.note(source)
        return rows, identities

    def _take(
        self, names: Collection[str] | None, rows: list[StoredSource], identities: Identities
    ) -> set[str]:
        identities.save()
        for name in [*self._subscriptions, *self.broken] if names is None else names:
            self._subscriptions.pop(name, None)
            self.broken.pop(name, None)
            self._beyond_http.discard(name)
        for stored in rows:
            if stored.source:
                self._subscriptions[stored.name] = Subscription.to(stored.source)
                if stored.source.backends != {"http"}:
                    self._beyond_http.add(stored.name)
            elif stored.enabled:
                self.broken[stored.name] = stored.problem or ""
                log.warning("%s: the source is skipped: %s", stored.name, stored.problem)
        self._index_sites()
        return {stored.name for stored in rows}

    def get(self, name: str) -> Subscription | None:
        return None if name in self.purging else self._subscriptions.get(name)

    def source(self, name: str) -> Source | None:
        subscription = self.get(name)
        return subscription.source if subscription else None

    def set_enabled(self, name: str, enabled: bool) -> None:
        set_enabled_unless_locked(self._connection, name, enabled)

    def active(self, name: str) -> Subscription | None:
        subscription = self.get(name)
        return subscription if subscription and subscription.source.enabled else None

    def source_to_fetch_for(self, task: Task) -> Subscription | None:
        return self.active(task.source) or next(filter(None, map(self.active, task.sources)), None)

    def backend_of(self, source: str, kind: str) -> Backend:
        """With its source gone or paused, a task is about to be parked, or is a plain one of others too."""
        subscription = self.active(source) if source in self._beyond_http else None
        return subscription.source.backend(kind) if subscription else "http"

    def goes_beyond_http(self, source: str) -> bool:
        return source in self._beyond_http

    def queue_of(self, task: Task) -> str:
        return queue_name(self.backend_of(task.source, task.kind), self.site_of(task.request_url))

    def kind_of(self, task: Task) -> Kind | None:
        subscription = self.get(task.source)
        return subscription.source.kind(task.kind) if subscription else None

    def rules_mark(self, task: Task) -> int:
        """A short hash of the rules that read its page, or 0 if there are none."""
        subscription = self.get(task.source)
        return subscription.marks.get(task.kind, 0) if subscription else 0

    def was_read_by_other_rules(self, task: Task) -> bool:
        """Then what a fetch changes in its document is most likely their doing."""
        if not (task.has_document and task.validators and task.validators.rules) or task.is_poll:
            return False
        return task.validators.rules != self.rules_mark(task) and not self.offers_more(task)

    def offers_more(self, task: Task) -> bool:
        """Whether its page is of use apart from its document."""
        kind = self.kind_of(task)
        return task.is_poll or bool(
            task.url and kind and (kind.follow or kind.lists_items or self.crawls(task))
        )

    def crawls(self, task: Task) -> bool:
        subscription = self.get(task.source)
        return subscription is not None and subscription.source.crawls_with(task.kind)

    def is_deleted_for_good(self, task: Task) -> bool:
        return task.deleted and not (task.is_dropped or self.offers_more(task))

    def names(self) -> list[str]:
        return list(self._subscriptions)

    def active_names(self) -> list[str]:
        return sorted(name for name in list(self._subscriptions) if self.active(name))

    def site_of(self, url: str) -> str:
        """By the host alone, whichever source asks, or a host could have two buckets."""
        host = origin_of(url).site
        return self._site_names.get(host, host)

    def sources_at(self, site: str) -> Iterable[str]:
        return self._sources_at.get(site, ())

    def stated_limits(self, names: Iterable[str]) -> set[Limits]:
        return {each.limits for name in names if (each := self._subscriptions.get(name))}

    def tags(self, sources: Iterable[str]) -> tuple[str, ...]:
        tags: tuple[str, ...] = ()
        for name in sources:
            if subscription := self._subscriptions.get(name):
                tags += subscription.source.tags
        return tags

    def _index_sites(self) -> None:
        sources = [(known.source, url) for known in self._subscriptions.values() if (url := known.source.url)]
        named = ((origin_of(url).site, source.site) for source, url in sources if source.site)
        self._site_names = dict(sorted(named, reverse=True))  # of two names for one host, the first in order
        self._sources_at = defaultdict(list)
        for source, url in sources:
            self._sources_at[self.site_of(url)].append(source.name)

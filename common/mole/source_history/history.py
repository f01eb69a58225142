"""What is remembered of a source's recent past: its documents by day, its rules, polls and throughput."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, field, msgpack

from mole.keys import fingerprint
from mole.messages import ENTRIES, FIELD, GUESSED_FIELDS, PAGE, Cookies
from mole.source_history.drift import Collapse, RuleStats, name_of, rule_at, rule_of
from mole.source_history.poll_record import PollRecord
from mole.source_history.throughput import Throughput
from mole.spec.model import Crawl, Source

DAYS_KEPT = 30
_DAY = 86_400
_MOST_NOTATIONS = 50


class History(Struct, omit_defaults=True):
    arrivals: dict[int, int] = {}  # by the day since the epoch, in UTC
    last_arrival: float | None = None
    rule_stats: list[RuleStats] = field(default_factory=list, name="gauges")
    polls: PollRecord = field(default_factory=PollRecord)
    throughput: Throughput = field(default_factory=Throughput, name="pace")
    crawled: int = 0  # the links that a crawl has spent its `max_pages` on
    links_queued: int = 0  # the pending tasks that are yet to be counted so
    crawl_bounds: int | None = None  # a hash of those by which its links were last held or let go
    crawl: Crawl | None = None  # as the scheduler last saw it
    has_links_to_find: bool = False  # its pages were read under a narrower `include` or `exclude`
    compacted_documents: int = 0
    collapses: list[Collapse] = []
    error_pages: list[int] = []  # see Job
    site_title: int | None = None  # see Job
    last_read: int | None = None  # the lease of the last app poll that was read, and need not be sent again
    last_failed: int | None = None  # and of the last that could not be read
    rules_since: tuple[int, int] = (
        0,
        0,
    )  # a hash of its rules, and the lease of the first list that they read
    cookies: Cookies = ()  # that its lists have set
    notations: dict[str, dict[str, str]] = {}  # by kind. They outlast the rows that showed them

    @classmethod
    def unpack(cls, packed: bytes | None) -> "History":
        return msgpack.decode(packed, type=cls) if packed else cls()

    def pack(self) -> bytes:
        return msgpack.encode(self)

    def note_arrivals(self, count: int, now: float) -> None:
        today, self.last_arrival = int(now // _DAY), now
        if today not in self.arrivals:
            self.arrivals = {day: n for day, n in self.arrivals.items() if day > today - DAYS_KEPT}
        self.arrivals[today] = self.arrivals.get(today, 0) + count

    @property
    def last_new_item_at(self) -> float | None:
        """Only the day is known of one that came before the time was kept."""
        return self.last_arrival or (max(self.arrivals) * _DAY if self.arrivals else None)

    def note_notations(self, kind: str, shown: dict[str, str]) -> None:
        known = self.notations.get(kind, {}) | shown
        self.notations[kind] = dict(list(known.items())[-_MOST_NOTATIONS:])

    def arrivals_by_day(self, now: float) -> list[int]:
        """The last is today's."""
        today = int(now // _DAY)
        return [self.arrivals.get(day, 0) for day in range(today - DAYS_KEPT + 1, today + 1)]

    def pages_left(self, source: Source) -> int | None:
        """Of a crawl's `max_pages`, which count the source's own page too."""
        return (
            max(0, source.crawling.max_pages - self.crawled - bool(source.url)) if source.crawling else None
        )

    def forget_alarms(self) -> None:
        """What those rules match from now on is taken for usual."""
        collapsed = {name_of(each) for each in self.collapses if not each.is_dismissed}
        for place, stats in enumerate(self.rule_stats):
            if stats.is_alarming or stats.never_matches(is_settled=True) or name_of(stats) in collapsed:
                self.rule_stats[place] = stats.dismissed()
        for collapse in self.collapses:
            collapse.is_dismissed = True
        self.error_pages, self.polls.shape, self.polls.list_record = [], None, None

    def forget_kind(self, kind: str) -> None:
        """Its page is no longer read, or is read in another way."""
        self.rule_stats = [each for each in self.rule_stats if each.kind != kind]
        self.collapses = [each for each in self.collapses if each.kind != kind]

    def kept_fields(self, kind: str) -> tuple[str, ...]:
        return tuple(each.field for each in self.collapses if each.kind == kind and not each.is_dismissed)

    @property
    def may_have_alarms(self) -> bool:
        """Without a look at the source's rules."""
        return any(not each.is_dismissed for each in self.collapses) or any(
            each.is_alarming or each.never_matches(is_settled=True) for each in self.rule_stats
        )

    def alarms(self, source: Source, *, is_settled: bool) -> list[RuleStats | Collapse]:
        """One for each rule. What has no rule, such as an article's date, need never have been there."""
        raised = [
            each for each in self.rule_stats if each.is_alarming or each.never_matches(is_settled=is_settled)
        ]
        rule_stats = [
            stats
            for stats in _current(raised, source)
            if stats.hits or stats.path == PAGE or rule_of(stats, source)
        ]
        collapses = [
            each
            for each in self.collapses
            if not each.is_dismissed and source.has_kind(each.kind) and (kind := source.kind(each.kind))
            if kind.is_feed or each.field in kind.fields
            # No item's page may come for weeks, to show that an edited rule works.
            if each.page or each.own or each.rule == str(kind.fields.get(each.field))
        ]
        # A kind may read both the source's own page and others, and match on only one of these.
        unmatched = {name_of(each) for each in rule_stats if not each.hits}
        elsewhere = [each for each in self.rule_stats if each.hits and name_of(each) in unmatched]
        working = set(map(name_of, _current(elsewhere, source)))
        reported = set(map(name_of, collapses))
        return [
            *collapses,
            *(
                each
                for each in rule_stats
                if name_of(each) not in reported | (set() if each.hits else working)
            ),
        ]

    def current_rule_stats(self, source: Source) -> Iterator[RuleStats]:
        return _current(self.rule_stats, source)


def _current(rule_stats: Iterable[RuleStats], source: Source) -> Iterator[RuleStats]:
    """Those whose rules still stand as they were."""
    return (each for each in rule_stats if each.rule == hash_rule(source, each.kind, each.path))


def hash_rule(source: Source, name: str, path: str) -> int | None:
    """None if the source has no such rule. Another URL is another site, with other habits."""
    if not (kind := source.kind(name)) or not source.has_kind(name):
        return None
    rule = rule_at(kind, path)
    is_guessed = kind.format == "article" and path.removeprefix(FIELD) in GUESSED_FIELDS
    if not (rule or is_guessed or path == PAGE or (path == ENTRIES and kind.is_feed)):
        return None
    return fingerprint(msgpack.encode((source.url, source.match, kind if path == PAGE else rule)))

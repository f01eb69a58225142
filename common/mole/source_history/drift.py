"""Noticing that a rule has stopped matching, as after a redesign. No I/O.

Each page gives a rule one value: its rows or links, or the share of its rows that have a field.
Its statistics say what is usual, including how often the rule finds nothing for good reason.
"""

import math
from functools import lru_cache

from msgspec import Struct

from mole.keys import fingerprint
from mole.messages import ENTRIES, FIELD, NEXT, PAGE
from mole.spec.model import Kind, Source, Value
from mole.units import count_of, format_minute

_COLLAPSE = 0.2  # of the usual value
_LEAST_FILL = 0.5  # a field that most rows lack may well leave a list for a while
_LEAST_LIST = 5  # a shorter list may well run empty
_POLLS_TO_ALARM, _PAGES_TO_ALARM = 2, 3
_LEARNS_FROM = 50  # pages, unless a second poll comes sooner
_REMEMBERS = 200  # pages
_LONGEST_LEARNT = 100  # pages in a row
_FORGETS_AFTER = 50  # hits in a row, and four more for each miss in the longest gap
_MOST_MISSED = 10
_MANY_TRIES = 20
_BY_CHANCE = 0.02  # how often a run of misses may be expected among the remembered pages, and still alarm

_page_id = lru_cache(maxsize=1)(fingerprint)  # all the rules of a page ask in turn


class RuleStats(Struct, omit_defaults=True):
    kind: str
    path: str  # of the rule in its kind
    own: bool  # it watches the page that is polled, and not the pages that this leads to
    rule: int  # a hash of the rule as it was written
    first_poll: int
    usual: float = 0
    last: float = 0
    hits: float = 0  # pages that gave about the usual
    misses: float = 0  # pages that did not, after which the rule matched again
    run: int = 0  # misses since the last hit
    longest_run: int = 0  # that ended by itself
    recoveries: int = 0  # alarms that ended by themselves
    longest_gap: int = 0  # the longest of those alarms
    streak: int = 0  # pages since it last matched little or nothing
    last_hit: int = 0  # a hash of that page's URL, unless another page has since proved unchanged
    missed: list[int] = []  # hashes of the first pages in this run
    is_idle: bool = False  # the last page said nothing of it, as one with no rows says nothing of fields
    repeats: bool = False  # the list shows its items again at the next poll, and not only the new ones
    matched_at: float = 0
    sample: str = ""  # the URL of the run's first miss
    failure: str = ""  # why that page failed, if it did
    tries: int = 0  # pages, while it has never matched
    is_dismissed: bool = False  # it may go on never matching

    @property
    def is_alarming(self) -> bool:
        least = _POLLS_TO_ALARM if self.own else _PAGES_TO_ALARM
        if self.run < least or self.run <= 2 * self.longest_run or not self.hits:
            return False
        if self._is_a_share and self.usual < _LEAST_FILL:
            return False
        is_reliable = self.misses <= self.hits / 4 if self.own else self.hits > 1 and not self.misses
        pages = self.hits + self.misses
        return is_reliable or pages * ((self.misses + 1) / (pages + 2)) ** self.run < _BY_CHANCE

    def never_matches(self, *, is_settled: bool) -> bool:
        """`is_settled`: none of its source's pages are still to come."""
        if self.hits or self.is_dismissed or not self.tries:
            return False
        is_rare = self.path == NEXT or self.path.startswith("follow")  # among the items' own pages
        return self.own or self.tries >= (_MANY_TRIES if is_rare or not is_settled else 1)

    def note_try(self, url: str) -> None:
        self.tries, self.sample = self.tries + 1, self.sample or url

    def dismissed(self) -> "RuleStats":
        fresh = RuleStats(self.kind, self.path, self.own, self.rule, self.first_poll, is_dismissed=True)
        fresh.matched_at = self.matched_at  # from where a repair reads its pages again
        return fresh

    def observe(self, value: float, url: str, poll: int, now: float, *, says_empty: bool = False) -> None:
        """`says_empty`: the list is in its place, and holds nothing."""
        self.last, self.is_idle = value, False
        self.streak *= value > self.usual * _COLLAPSE
        if says_empty and not self._should_stay_full:
            self._end_run()
        elif value > (self.usual * _COLLAPSE if self._should_stay_full or self._is_a_share else 0):
            self._end_run()
            self.usual += (value - self.usual) * (max(0.2, 1 / (self.hits + 1)) if self.usual else 1)
            self._hit(_page_id(url), now)
        else:
            if not (self.hits or self.path == PAGE):
                self.note_try(url)
            if not self.own and poll == self.first_poll and self.hits + self.misses < _LEARNS_FROM:
                self._count(misses=1)
            elif self.hits:
                self.miss(url)

    @property
    def is_steady(self) -> bool:
        """The last page gave just the usual value, so that more such pages need only be counted."""
        return not self.run and 0 < self.last == self.usual

    def observe_more(self, pages: int, last_url: str, now: float) -> None:
        """A short cut through `observe`, while it is steady."""
        self._hit(_page_id(last_url), now, pages)

    def observe_again(self, url: str, now: float) -> None:
        """The page has not changed since it was last read."""
        if self.is_idle:
            return
        page = _page_id(url)
        self.note_repeat()
        if self.run and (self.own or page in self.missed):
            self.miss(url)
        elif self.last and (self.own or page == self.last_hit):
            self._hit(page, now)
        elif self.run:
            self.last_hit = 0  # a redesign would have changed this page too

    def note_repeat(self) -> None:
        """The page that comes after the last one shows known items."""
        self.repeats |= self.last >= _LEAST_LIST

    def for_edited_rule(self, rule: int, poll: int) -> "RuleStats":
        """It starts afresh, but a rule that was edited to end an alarm must still match something."""
        fresh = RuleStats(self.kind, self.path, self.own, rule, poll)
        if self.run or (self.hits and self.path == PAGE):
            fresh.usual, fresh.hits, fresh.matched_at = min(self.usual, 1), 1, self.matched_at
            fresh.first_poll, fresh.last_hit = self.first_poll, self.last_hit
        return fresh

    @property
    def _is_a_share(self) -> bool:
        return self.path.startswith(FIELD) or self.path == NEXT

    @property
    def _should_stay_full(self) -> bool:
        return self.own and self.repeats and self.usual >= _LEAST_LIST and not self.recoveries

    def _hit(self, page: int, now: float, times: int = 1) -> None:
        until_full = min(times, max(1, math.ceil(_REMEMBERS - self.hits - self.misses)))
        self._count(hits=until_full)
        if times > until_full:  # each of the rest fades all that came before it
            self.misses *= (_REMEMBERS / (_REMEMBERS + 1)) ** (times - until_full)
            self.hits = _REMEMBERS - self.misses
        self.matched_at, self.last_hit = now, page
        self.streak += times
        if self.streak > _FORGETS_AFTER + 4 * max(self.longest_gap, self.longest_run):
            self.longest_run = self.longest_gap = self.recoveries = 0  # those were mishaps, and no habit

    def miss(self, url: str) -> None:
        # One odd page that is read again and again is no redesign, unless it is all that there is to go by.
        page = _page_id(url)
        self.run += self.own or page not in self.missed or self.last_hit in self.missed
        self.sample = self.sample or url
        if page not in self.missed and len(self.missed) < _MOST_MISSED:
            self.missed.append(page)

    def _end_run(self) -> None:
        # One alarm may be a site that was broken and repaired. More are how the site behaves.
        is_forgiven = self.is_alarming and not self.recoveries
        run = min(self.run, _LONGEST_LEARNT)
        if self.is_alarming:
            self.recoveries, self.longest_gap = self.recoveries + 1, max(self.longest_gap, run)
        if run and not is_forgiven:
            self.longest_run = max(self.longest_run, run - 1)
            self._count(misses=run)
        self.run, self.tries, self.sample, self.failure, self.missed = 0, 0, "", "", []

    def _count(self, hits: int = 0, misses: int = 0) -> None:
        fade = min(1, _REMEMBERS / (self.hits + self.misses + hits + misses))
        self.hits, self.misses = (self.hits + hits) * fade, (self.misses + misses) * fade


class Collapse(Struct, omit_defaults=True):
    """A field that most items have lost at once."""

    kind: str
    field: str
    own: bool  # see RuleStats
    since: float
    sample: str
    page: int | None  # the list's task. Another of its kind that still has the field says nothing of it
    rule: str
    is_dismissed: bool = False  # then they do lose it


def rule_at(kind: Kind, path: str) -> Value | None:
    """None also for what Mole finds with no rule."""
    if path.startswith(FIELD):
        return kind.fields.get(path.removeprefix(FIELD))
    links = dict(zip(kind.link_paths, kind.follow, strict=True))
    return {"each": kind.each, "unwrap": kind.unwrap, NEXT: kind.next, **links}.get(path)


def rule_of(stats: RuleStats, source: Source) -> Value | None:
    return rule_at(source.kind(stats.kind) or Kind(), stats.path)


def name_of(watched: RuleStats | Collapse) -> str:
    path = watched.path if isinstance(watched, RuleStats) else FIELD + watched.field
    return f"{watched.kind.removeprefix('auto:')}.{path}"


def describe_value(stats: RuleStats, value: float) -> str:
    if stats.path.startswith(FIELD) or stats.path in (PAGE, NEXT):
        return f"{value:.0%}"
    noun = {"each": "row", ENTRIES: "item", "unwrap": "piece"}.get(stats.path, "link")
    return count_of(round(value), noun)


def describe_alarm(stats: RuleStats, source: Source) -> str:
    kind = source.kind(stats.kind) or Kind()
    rule, until = rule_at(kind, stats.path), format_minute(stats.matched_at)
    field, usual = stats.path.removeprefix(FIELD), describe_value(stats, stats.usual)
    subject = f'the rule {name_of(stats)} ("{rule}")'
    since = f"only {describe_value(stats, stats.last)}" if stats.last else "none"
    if stats.path == PAGE:
        which = f' of the kind "{stats.kind}"' if source.pages else ""
        message = (
            f"its last {stats.run:,} pages{which} have failed"
            if stats.hits
            else f"no page{which} has ever worked"
        )
        return f"{message}, such as {stats.sample}: {stats.failure}"
    if not stats.hits:
        message = f"{subject} has never matched"
    elif stats.path == NEXT:
        message = f"{subject} found a next page until {until} and none since"
    elif stats.path == ENTRIES:
        message = f"it listed {usual} until {until} and {since} since"
    elif not stats.path.startswith(FIELD):
        message = f"{subject} matched {usual} until {until} and {since} since"
    elif kind.each:
        message = f"{subject} filled {usual} of the rows until {until} and {since} since"
    else:
        finder = f"{subject} matched" if rule else f'Mole found the "{field}" of its articles'
        pages = count_of(stats.run, "poll" if stats.own else "page")
        message = f"{finder} until {until}, and not in the {pages} since"
    return f"{message}, for example at {stats.sample}"


def describe_collapse(collapse: Collapse, source: Source) -> str:
    rule = rule_at(source.kind(collapse.kind) or Kind(), FIELD + collapse.field)
    subject = f'the rule {name_of(collapse)} ("{rule}")' if rule else f'the "{collapse.field}" of its entries'
    return (
        f"{subject} has been missing from most items since {format_minute(collapse.since)},"
        f" for example at {collapse.sample}, so what is stored stays as it was"
    )

"""Handing what each page has matched to its source's gauges."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from mole.database.tables import Priority
from mole.messages import FIELD, PAGE, Failed, Matches
from mole.source_history.drift import RuleStats, describe_alarm
from mole.source_history.history import hash_rule
from mole.spec.model import unpack_source
from mole_scheduler.stores.sources import SourceRegistry, Subscription
from mole_scheduler.stores.stats import Stats
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_LONGEST_TEXT = 500
_LASTS_AFTER = 3  # attempts
_FEW_ROWS = 3  # fewer, in a list that is usually longer, say little about its fields


@dataclass(slots=True)
class _Alike:
    """Pages of one source and kind that have matched alike. Nearly all do, so they are counted at once."""

    matches: Matches
    rule_stats: Iterable[RuleStats]
    last: Task
    uncounted: int = 0


class DriftMonitor:
    def __init__(self, registry: SourceRegistry, stats: Stats) -> None:
        self._registry = registry
        self._stats = stats
        self._alike: dict[tuple[str, str], _Alike] = {}

    def read(self, task: Task, matches: Matches, now: float, *, has_known_items: bool) -> None:
        """The caller must `flush` before the gauges are used."""
        is_poll = task.is_poll
        is_plain = not (is_poll or has_known_items or task.page_cursor)
        if is_plain and (alike := self._alike.get((task.source, task.kind))) and alike.matches == matches:
            alike.last, alike.uncounted = task, alike.uncounted + 1
            return
        self._count_alike((task.source, task.kind), now)
        values = matches.by_rule if is_poll else matches.by_rule | {PAGE: 1}
        rows = self._gauges(task, ["each"], matches.rules).get("each") if "each" in values else None
        if rows and values["each"] < min(_FEW_ROWS, rows.usual / 2):
            values = {path: value for path, value in values.items() if not path.startswith(FIELD)}
        for each in self._gauges_of(task) if is_poll else ():
            each.is_idle = True
        only_listens, rule_stats = self._only_listens(task), self._gauges(task, values, matches.rules)
        for path, gauge in rule_stats.items():
            if only_listens:
                gauge.repeats = False  # how much is heard is up to the person, so no list must stay full
            elif has_known_items:
                gauge.note_repeat()
            self._observe(gauge, task, values[path], now, says_empty=path in matches.empty)
        if is_plain and not matches.empty and all(gauge.is_steady for gauge in rule_stats.values()):
            self._alike[task.source, task.kind] = _Alike(matches, rule_stats.values(), task)

    def flush(self, now: float) -> None:
        for key in list(self._alike):
            self._count_alike(key, now)

    def unchanged(self, task: Task, now: float) -> None:
        self._count_alike((task.source, task.kind), now)
        if self._only_listens(task):
            return  # an idle app asks the same thing again and again
        for gauge in self._gauges_of(task):
            if gauge.path == PAGE:
                self._observe(gauge, task, 1, now)
            else:
                was_alarming = gauge.is_alarming
                gauge.observe_again(_url_of(task), now)
                self._announce(gauge, task, was_alarming)

    def failed(self, task: Task, failure: Failed, now: float) -> None:
        """A failed poll flags its source anyway, and what may pass is no sign of a change to the site."""
        self._count_alike((task.source, task.kind), now)
        if task.is_poll or not (gauge := self._gauges(task, [PAGE], None).get(PAGE)):
            return
        is_first = task.attempts == 1 and not (failure.retry or failure.refused)
        reason = failure.reason[:_LONGEST_TEXT]
        if not gauge.hits and (is_first or task.attempts >= _LASTS_AFTER or not failure.retry):
            stats = self._stats.get(task.source)
            if not task.crawl_state or stats.documents <= 1:  # a crawl's pages that work are not counted
                gauge.failure = gauge.failure or reason
                gauge.note_try(_url_of(task))
        # Among what is crawled, submitted, refetched or retried, dead pages come in runs.
        is_an_error_page = failure.is_an_error_page and task.attempts == _LASTS_AFTER
        if (is_first or is_an_error_page) and task.priority < Priority.REQUESTED:
            gauge.failure = gauge.failure if gauge.run or gauge.tries else reason
            self._observe(gauge, task, 0, now)

    def undone(self, task: Task, now: float) -> None:
        """Its page had not worked after all."""
        self._count_alike((task.source, task.kind), now)
        for gauge in self._gauges(task, [PAGE], None).values():
            gauge.hits = max(0, gauge.hits - 1)

    def lost(self, task: Task, fields: Iterable[str], now: float) -> None:
        """Its page had these, and has them no longer."""
        self._count_alike((task.source, task.kind), now)
        for gauge in self._gauges(task, [FIELD + name for name in fields], None).values():
            gauge.miss(_url_of(task))

    def crawled(self, task: Task, now: float) -> None:
        """A crawl's rules are not watched, but one page that works shows that they can."""
        for gauge in self._stats.get(task.source).history.rule_stats:
            if gauge.tries and gauge.path == PAGE and not task.is_poll:
                self._observe(self._gauges(task, [PAGE], None).get(PAGE, gauge), task, 1, now)

    def _count_alike(self, key: tuple[str, str], now: float) -> None:
        if (alike := self._alike.pop(key, None)) and alike.uncounted:
            for gauge in alike.rule_stats:
                gauge.observe_more(alike.uncounted, _url_of(alike.last), now)

    def _observe(
        self, gauge: RuleStats, task: Task, value: float, now: float, says_empty: bool = False
    ) -> None:
        was_alarming = gauge.is_alarming
        gauge.observe(value, _url_of(task), self._poll(task), now, says_empty=says_empty)
        self._announce(gauge, task, was_alarming)

    def _only_listens(self, task: Task) -> bool:
        subscription = self._registry.get(task.source)
        return subscription is not None and subscription.source.only_listens(task.kind)

    def _gauges_of(self, task: Task) -> list[RuleStats]:
        rule_stats = [] if task.is_past_first_page else self._stats.edit(task.source).history.rule_stats
        return [gauge for gauge in rule_stats if (gauge.kind, gauge.own) == (task.kind, task.is_poll)]

    def _announce(self, gauge: RuleStats, task: Task, was_alarming: bool) -> None:
        if not was_alarming and gauge.is_alarming and (subscription := self._registry.get(task.source)):
            log.warning("%s: %s", task.source, describe_alarm(gauge, subscription.source))

    def _poll(self, task: Task) -> int:
        return max(task.poll, int((self._stats.get(task.source).polled_at or 0) * 1e6))

    def _gauges(self, task: Task, paths: Iterable[str], read_with: int | None) -> dict[str, RuleStats]:
        """For the paths that are watched. Each is made, or started afresh, as the rules call for."""
        subscription = self._registry.get(task.source)
        if not subscription or task.is_past_first_page or read_with not in (None, subscription.rules_hash):
            return {}
        rule_stats, kind, own = self._stats.edit(task.source).history.rule_stats, task.kind, task.is_poll
        known = {gauge.path: gauge for gauge in rule_stats if gauge.kind == kind and gauge.own == own}
        found = {}
        for path in paths:
            if (rule := _hash_rule(subscription.rules, kind, path)) is None:
                continue
            if not (gauge := known.get(path)):
                gauge = RuleStats(kind, path, own, rule, self._poll(task))
                rule_stats[:] = [*(each for each in rule_stats if _has_a_rule(each, subscription)), gauge]
            elif gauge.rule != rule:
                place = rule_stats.index(gauge)
                gauge = rule_stats[place] = gauge.for_edited_rule(rule, self._poll(task))
            found[path] = gauge
        return found


def _url_of(task: Task) -> str:
    return (task.url or "")[:_LONGEST_TEXT]


def _has_a_rule(gauge: RuleStats, subscription: Subscription) -> bool:
    return _hash_rule(subscription.rules, gauge.kind, gauge.path) is not None


@lru_cache(maxsize=16_384)
def _hash_rule(rules: bytes, kind: str, path: str) -> int | None:
    return hash_rule(unpack_source(rules), kind, path)

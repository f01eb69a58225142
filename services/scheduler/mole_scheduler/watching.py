"""Handing what each page has matched to its source's gauges."""

import logging
from functools import lru_cache

from mole.database.tables import Priority
from mole.drift import Gauge, describe_alarm
from mole.history import hash_rule
from mole.messages import FIELD, PAGE, Failed, Matches
from mole.spec.model import unpack_source
from mole_scheduler.catalogue import Catalogue, Subscription
from mole_scheduler.stats import Stats
from mole_scheduler.task import Task

log = logging.getLogger(__name__)

_LONGEST_TEXT = 500
_FEW_ROWS = 3  # fewer, in a list that is usually longer, say little about its fields


class Watching:
    def __init__(self, catalogue: Catalogue, stats: Stats) -> None:
        self._catalogue = catalogue
        self._stats = stats

    def read(self, task: Task, matches: Matches, now: float, *, has_known_items: bool) -> None:
        values = matches.by_rule if task.is_poll else matches.by_rule | {PAGE: 1}
        rows = self._gauge(task, "each", matches.rules) if "each" in values else None
        if rows and values["each"] < min(_FEW_ROWS, rows.usual / 2):
            values = {path: value for path, value in values.items() if not path.startswith(FIELD)}
        for each in self._gauges_of(task) if task.is_poll else ():
            each.is_idle = True
        for path, value in values.items():
            if gauge := self._gauge(task, path, matches.rules):
                if self._only_listens(task):
                    gauge.repeats = False  # how much is heard is up to the person, so no list must stay full
                elif has_known_items:
                    gauge.note_repeat()
                self._observe(gauge, task, value, now, says_empty=path in matches.empty)

    def unchanged(self, task: Task, now: float) -> None:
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
        if task.is_poll or task.attempts > 1 or failure.retry or failure.refused:
            return
        # Among what is crawled, submitted, refetched or retried, dead pages come in runs.
        if task.priority < Priority.REQUESTED and (gauge := self._gauge(task, PAGE, None)):
            gauge.failure = gauge.failure if gauge.run else failure.reason[:_LONGEST_TEXT]
            self._observe(gauge, task, 0, now)

    def _observe(self, gauge: Gauge, task: Task, value: float, now: float, says_empty: bool = False) -> None:
        was_alarming = gauge.is_alarming
        gauge.observe(value, _url_of(task), self._poll(task), now, says_empty=says_empty)
        self._announce(gauge, task, was_alarming)

    def _only_listens(self, task: Task) -> bool:
        subscription = self._catalogue.get(task.source)
        return subscription is not None and subscription.source.only_listens(task.kind)

    def _gauges_of(self, task: Task) -> list[Gauge]:
        gauges = [] if task.is_past_first_page else self._stats.edit(task.source).history.gauges
        return [gauge for gauge in gauges if (gauge.kind, gauge.own) == (task.kind, task.is_poll)]

    def _announce(self, gauge: Gauge, task: Task, was_alarming: bool) -> None:
        if not was_alarming and gauge.is_alarming and (subscription := self._catalogue.get(task.source)):
            log.warning("%s: %s", task.source, describe_alarm(gauge, subscription.source))

    def _poll(self, task: Task) -> int:
        return max(task.poll, int((self._stats.get(task.source).polled_at or 0) * 1e6))

    def _gauge(self, task: Task, path: str, read_with: int | None) -> Gauge | None:
        subscription = self._catalogue.get(task.source)
        if not subscription or task.is_past_first_page or read_with not in (None, subscription.rules_hash):
            return None
        if (rule := _hash_rule(subscription.rules, task.kind, path)) is None:
            return None
        gauges, own = self._stats.edit(task.source).history.gauges, task.is_poll
        for place, gauge in enumerate(gauges):
            if gauge.path == path and gauge.kind == task.kind and gauge.own == own:
                if gauge.rule != rule:
                    gauges[place] = gauge.for_edited_rule(rule, self._poll(task))
                return gauges[place]
        gauges[:] = [gauge for gauge in gauges if _has_a_rule(gauge, subscription)]
        gauges.append(Gauge(task.kind, path, own, rule, self._poll(task)))
        return gauges[-1]


def _url_of(task: Task) -> str:
    return (task.url or "")[:_LONGEST_TEXT]


def _has_a_rule(gauge: Gauge, subscription: Subscription) -> bool:
    return _hash_rule(subscription.rules, gauge.kind, gauge.path) is not None


@lru_cache(maxsize=16_384)
def _hash_rule(rules: bytes, kind: str, path: str) -> int | None:
    return hash_rule(unpack_source(rules), kind, path)

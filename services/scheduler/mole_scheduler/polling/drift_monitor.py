"""Counting what each page has matched in its rules' statistics, and logging a rule that stops matching."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from mole.database.tables import Priority
from mole.messages import FIELD, PAGE, Failed, Matches
from mole.source_history.drift import RuleStats, describe_alarm
from mole.source_history.history import hash_rule
from mole.spec.model import AUTO_ATTACHMENT, unpack_source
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
        self._sources = registry
        self._stats = stats
        self._alike: dict[tuple[str, str], _Alike] = {}

    def read(self, task: Task, matches: Matches, now: float, *, has_known_items: bool) -> None:
        """Pages that match alike are counted together, at the end of their batch of reports."""
        is_poll = task.is_poll
        is_plain = not (is_poll or has_known_items or task.page_cursor)
        if is_plain and (alike := self._alike.get((task.source, task.kind))) and alike.matches == matches:
            alike.last, alike.uncounted = task, alike.uncounted + 1
            return
        self._count_alike((task.source, task.kind), now)
        values = matches.by_rule if is_poll else matches.by_rule | {PAGE: 1}
        rows = self._stats_for(task, ["each"], matches.rules).get("each") if "each" in values else None
        if rows and values["each"] < min(_FEW_ROWS, rows.usual / 2):
            values = {path: value for path, value in values.items() if not path.startswith(FIELD)}
        for each in self._stats_of_page(task) if is_poll else ():
            each.is_idle = True
        only_listens, rule_stats = self._only_listens(task), self._stats_for(task, values, matches.rules)
        for path, rule in rule_stats.items():
            if only_listens:
                rule.repeats = False  # how much is captured is up to the person, so no list must stay full
            elif has_known_items:
                rule.note_repeat()
            self._observe(rule, task, values[path], now, says_empty=path in matches.empty)
        if is_plain and not matches.empty and all(rule.is_steady for rule in rule_stats.values()):
            self._alike[task.source, task.kind] = _Alike(matches, rule_stats.values(), task)

    def flush(self, now: float) -> None:
        for key in list(self._alike):
            self._count_alike(key, now)

    def unchanged(self, task: Task, now: float) -> None:
        self._count_alike((task.source, task.kind), now)
        if self._only_listens(task):
            return  # an idle app asks the same thing again and again
        for rule in self._stats_of_page(task):
            if rule.path == PAGE:
                self._observe(rule, task, 1, now)
            else:
                was_alarming = rule.is_alarming
                rule.observe_again(_url_of(task), now)
                self._announce(rule, task, was_alarming)

    def failed(self, task: Task, failure: Failed, now: float) -> None:
        """A failed poll flags its source anyway, and what may pass is no sign of a change to the site."""
        self._count_alike((task.source, task.kind), now)
        if task.kind == AUTO_ATTACHMENT:  # those that work are not counted either
            return
        if task.is_poll or not (rule := self._stats_for(task, [PAGE], None).get(PAGE)):
            return
        is_first = task.attempts == 1 and not (failure.retry or failure.refused)
        reason = failure.reason[:_LONGEST_TEXT]
        if not rule.hits and (is_first or task.attempts >= _LASTS_AFTER or not failure.retry):
            stats = self._stats.get(task.source)
            if not task.crawl_state or stats.documents <= 1:  # a crawl's pages that work are not counted
                rule.failure = rule.failure or reason
                rule.note_try(_url_of(task))
        # Among what is crawled, submitted, refetched or retried, dead pages come in runs.
        is_an_error_page = failure.is_an_error_page and task.attempts == _LASTS_AFTER
        if (is_first or is_an_error_page) and task.priority < Priority.REQUESTED:
            rule.failure = rule.failure if rule.run or rule.tries else reason
            self._observe(rule, task, 0, now)

    def undone(self, task: Task, now: float) -> None:
        """Its page had not worked after all."""
        self._count_alike((task.source, task.kind), now)
        for rule in self._stats_for(task, [PAGE], None).values():
            rule.hits = max(0, rule.hits - 1)

    def lost(self, task: Task, fields: Iterable[str], now: float) -> None:
        """Its page had these, and has them no longer."""
        self._count_alike((task.source, task.kind), now)
        for rule in self._stats_for(task, [FIELD + name for name in fields], None).values():
            rule.miss(_url_of(task))

    def crawled(self, task: Task, now: float) -> None:
        """A crawl's rules are not watched, but one page that works shows that they can."""
        for rule in self._stats.get(task.source).history.rule_stats:
            if rule.tries and rule.path == PAGE and not task.is_poll:
                self._observe(self._stats_for(task, [PAGE], None).get(PAGE, rule), task, 1, now)

    def _count_alike(self, key: tuple[str, str], now: float) -> None:
        if (alike := self._alike.pop(key, None)) and alike.uncounted:
            for rule in alike.rule_stats:
                rule.observe_more(alike.uncounted, _url_of(alike.last), now)

    def _observe(
        self, rule: RuleStats, task: Task, value: float, now: float, says_empty: bool = False
    ) -> None:
        was_alarming = rule.is_alarming
        rule.observe(value, _url_of(task), self._poll(task), now, says_empty=says_empty)
        self._announce(rule, task, was_alarming)

    def _only_listens(self, task: Task) -> bool:
        subscription = self._sources.get(task.source)
        return subscription is not None and subscription.source.only_listens(task.kind)

    def _stats_of_page(self, task: Task) -> list[RuleStats]:
        rule_stats = [] if task.is_past_first_page else self._stats.edit(task.source).history.rule_stats
        return [rule for rule in rule_stats if (rule.kind, rule.own) == (task.kind, task.is_poll)]

    def _announce(self, rule: RuleStats, task: Task, was_alarming: bool) -> None:
        if not was_alarming and rule.is_alarming and (subscription := self._sources.get(task.source)):
            log.warning("%s: %s", task.source, describe_alarm(rule, subscription.source))

    def _poll(self, task: Task) -> int:
        return max(task.poll, int((self._stats.get(task.source).polled_at or 0) * 1e6))

    def _stats_for(self, task: Task, paths: Iterable[str], read_with: int | None) -> dict[str, RuleStats]:
        """For the paths that are watched. Each is made, or started afresh, as the rules call for."""
        subscription = self._sources.get(task.source)
        if not subscription or task.is_past_first_page or read_with not in (None, subscription.rules_hash):
            return {}
        rule_stats, kind, own = self._stats.edit(task.source).history.rule_stats, task.kind, task.is_poll
        known = {rule.path: rule for rule in rule_stats if rule.kind == kind and rule.own == own}
        found = {}
        for path in paths:
            if (rule_hash := _hash_rule(subscription.rules, kind, path)) is None:
                continue
            if not (rule := known.get(path)):
                rule = RuleStats(kind, path, own, rule_hash, self._poll(task))
                rule_stats[:] = [*(each for each in rule_stats if _has_a_rule(each, subscription)), rule]
            elif rule.rule != rule_hash:
                place = rule_stats.index(rule)
                rule = rule_stats[place] = rule.for_edited_rule(rule_hash, self._poll(task))
            found[path] = rule
        return found


def _url_of(task: Task) -> str:
    return (task.url or "")[:_LONGEST_TEXT]


def _has_a_rule(rule: RuleStats, subscription: Subscription) -> bool:
    return _hash_rule(subscription.rules, rule.kind, rule.path) is not None


@lru_cache(maxsize=16_384)
def _hash_rule(rules: bytes, kind: str, path: str) -> int | None:
    return hash_rule(unpack_source(rules), kind, path)

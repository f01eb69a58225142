"""The sentences of `mole why` about one task's state: what it waits for, and when it is fetched again."""

import math
import shlex
from collections.abc import Iterator, Mapping

from mole.crawl_bounds import bound_passed
from mole.database.clock import read_clock
from mole.database.engine import Connection
from mole.database.tables import State
from mole.missing_backends import explain_missing_backend
from mole.requests.page_request import poll_key
from mole.spec.model import AUTO_ATTACHMENT, AUTO_FEED, AUTO_SITEMAP, ROBOTS, Detail, Link, Source
from mole.units import count_of, format_time, parse_duration
from mole.urls import origin_of
from mole_admin.status.sources import describe_slowdown, next_poll
from mole_admin.stores.service_health import live_stages, read_missing_backends
from mole_admin.stores.sites import robots_text, site_of_queue
from mole_admin.stores.source_stats import read_stats
from mole_admin.stores.tasks import backend_of
from mole_scheduler.politeness.retries import set_aside_until
from mole_scheduler.stores.stats import SourceStats
from mole_scheduler.task import Task


def state_of(task: Task) -> str:
    if task.state == State.WAITING and task.error:
        return "retrying"
    return "paused" if task.state == State.PARKED else State(task.state).name.lower()


class TaskExplainer:
    def __init__(self, connection: Connection, sources: Mapping[str, Source], now: float) -> None:
        self._connection = connection
        self._sources = sources
        self._now = now
        self._missing = read_missing_backends(connection, sources)

    def explain(self, task: Task) -> Iterator[str]:
        source = self._sources.get(task.source)
        if task.fetched_at and not task.error:
            yield f"It was last fetched at {format_time(task.fetched_at)}."
        if task.state == State.FAILED:
            yield f"It has failed, after {count_of(max(task.attempts, 1), 'attempt')}: {task.error}."
        elif task.error:
            yield f"Attempt {task.attempts} has failed: {task.error}."
        if task.verdict == "copy":
            yield "It is a copy: another URL has given the same text, and both name one page as canonical."
        if task.crawl_state and task.crawl_state.withheld and not task.has_document:
            yield f"The crawl does not store it: {task.crawl_state.withheld}"
        if task.state == State.HELD and source:
            assert task.url and task.crawl_state  # only a crawl's links are held
            pages_left = self._stats(source).history.pages_left(source)
            bound = bound_passed(source, task.kind, task.url, task.crawl_state, pages_left)
            yield (f"It is not fetched, since {bound}." if bound else "It is about to be queued.")
        elif task.state not in (State.DONE, State.FAILED, State.HELD):
            yield self._waits_for(task, source)
            is_live = bool(live_stages(self._connection, self._now))
            yield from self._missing_backends(task, source, is_current=is_live)
            if not is_live:
                yield "No scheduler is running. Start `mole run` or `mole scheduler`."
        elif not source:
            yield f"The source {task.source} has been removed, or cannot be read."
        elif task.key == poll_key(source) or task.kind == AUTO_FEED:
            if (record := self._stats(source).history.polls.list_of(source)) and record.feed:
                yield f"For {source.name}, {record.feed.describe()}."
            yield self._next_poll(source)
        elif task.state == State.FAILED:
            again = format_time(set_aside_until(task.fetched_at, task.times_set_aside))
            yield f"It is set aside, and is tried again if it is still listed after {again}."
            yield f"To try it now: mole retry {shlex.quote(task.source)}"
        elif not task.url:
            yield "It has no page to fetch. Its document is rewritten when its row in the list changes."
        elif not task.deleted:
            yield self._freshness(task, _rule_that_offers(task, source))

    def _waits_for(self, task: Task, source: Source | None) -> str:
        if task.state == State.FETCHING:
            sent_at = read_clock(self._connection, self._now).time_of(task.lease)
            return f"It was handed to a fetcher at {format_time(sent_at)}."
        if task.state == State.PROCESSING:
            return "It is with a processor, to be read and stored."
        if not any(name in self._sources and self._sources[name].enabled for name in task.sources):
            return f"It waits, since {task.source} is {'paused' if source else 'removed or cannot be read'}."
        if task.state == State.WAITING:
            return f"Its next attempt is at {format_time(task.due)}."
        if not (site := site_of_queue(self._connection, task.queue)):
            return "It is queued."
        name = site.name
        if any((each.source, each.backend) == (task.source, backend_of(task)) for each in self._missing):
            return f"It is queued at {name}."
        if site.slowdown > 1:
            return f"It is queued. {describe_slowdown(site, self._now)}."
        if site.crawl_delay:
            return (
                f"It is queued at {name}, whose robots.txt asks for {site.crawl_delay:g} s between requests."
            )
        turn = "a token" if site.full_at > self._now else "its turn"
        return f"It is queued, waiting for {turn} at {name}, whose rate is {site.rate:g} a second."

    def _missing_backends(self, task: Task, source: Source | None, *, is_current: bool) -> Iterator[str]:
        if source and task.url and task.queue and task.state in (State.QUEUED, State.FETCHING):
            needs_robots = source.robots and robots_text(self._connection, origin_of(task.url).url) is None
            needed = {backend_of(task), "http" if needs_robots else None}
            for each in self._missing:
                if each.source == source.name and each.backend in needed:
                    yield f"It waits for {explain_missing_backend(each, is_current=is_current)}"

    def _stats(self, source: Source) -> SourceStats:
        return read_stats(self._connection, [source.name])[source.name]

    def _next_poll(self, source: Source) -> str:
        if not source.enabled:
            return f"It is not polled while {source.name} is paused."
        due = next_poll(source, self._stats(source)) or 0
        return f"Its next poll is at {format_time(due)}." if due > self._now else "Its next poll is due."

    def _freshness(self, task: Task, rule: Link | Detail | None) -> str:
        if task.kind == ROBOTS:
            return "It is read again when it is needed and a day old."
        if rule and rule.force:
            return 'It is fetched again at each poll that offers it ("force").'
        if rule and rule.age:
            until = (task.fetched_at or task.first_seen) + parse_duration(rule.age)
            verb = "is" if until > self._now else "was"
            return (
                f"It {verb} fresh until {format_time(until)} (age: {rule.age})."
                " After that it is fetched again when a page offers it."
            )
        if task.row is not None and task.kind != AUTO_ATTACHMENT:
            watched = ", ".join(rule.watch) if isinstance(rule, Detail) and rule.watch is not None else None
            if changes := "title or update time" if watched is None else watched:
                return f"It is fetched again only if its {changes} changes in the list."
        if task.modified or task.kind == AUTO_SITEMAP:
            return "It is fetched again when its sitemap calls for that."
        return 'It stays fresh for ever, since nothing gives it an "age". `mole refetch` fetches it again.'


def _rule_that_offers(task: Task, source: Source) -> Link | Detail | None:
    """Of the rules that may offer it, the one that fetches it soonest."""
    rules = [
        rule
        for name, kind in source.pages.items()
        for rule in (kind.detail, *kind.follow)
        if rule and (rule.kind or name) == task.kind
    ]
    return min(
        rules,
        key=lambda rule: 0 if rule.force else parse_duration(rule.age) if rule.age else math.inf,
        default=None,
    )

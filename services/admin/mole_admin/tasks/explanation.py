"""What the scheduler has decided about a task, and why, in sentences."""

import math
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import msgpack
from sqlalchemy import Connection, Row, select

from mole.crawl_bounds import bound_passed
from mole.database.clock import read_clock
from mole.database.queue_names import split_queue_name
from mole.database.tables import State, robots, sites, source_stats
from mole.messages import CrawlState, Digest
from mole.missing_backends import explain_missing_backend
from mole.requests.page_request import poll_key
from mole.source_history.history import History
from mole.spec.model import AUTO_FEED, AUTO_SITEMAP, ROBOTS, Detail, Link, Source
from mole.units import count_of, format_time, parse_duration
from mole.urls import origin_of
from mole_admin.status.notes import Restraint
from mole_admin.status.status import live_stages, next_poll, read_missing_backends
from mole_scheduler.politeness.retries import set_aside_until


def state_of(task: Row[Any]) -> str:
    if task.state == State.WAITING and task.error:
        return "retrying"
    return "paused" if task.state == State.PARKED else State(task.state).name.lower()


class Decisions:
    def __init__(self, connection: Connection, sources: Mapping[str, Source], now: float) -> None:
        self._connection = connection
        self._sources = sources
        self._now = now
        self._shortages = read_missing_backends(connection, sources)

    def about(self, task: Row[Any]) -> Iterator[str]:
        source = self._sources.get(task.source)
        if task.fetched_at and not task.error:
            yield f"It was last fetched at {format_time(task.fetched_at)}."
        if task.state == State.FAILED:
            yield f"It has failed, after {count_of(max(task.attempts, 1), 'attempt')}: {task.error}."
        elif task.error:
            yield f"Attempt {task.attempts} has failed: {task.error}."
        if task.digest and msgpack.decode(task.digest, type=Digest).verdict == "copy":
            yield "It is a copy: another URL has given the same text, and both name one page as canonical."
        trail = task.trail and msgpack.decode(task.trail, type=CrawlState)
        if trail and trail.withheld and not task.has_document:
            yield f"The crawl does not store it: {trail.withheld}"
        if task.state == State.HELD and source:
            pages_left = self._history(source)[1].pages_left(source)
            bound = bound_passed(source, task.kind, task.url, trail, pages_left)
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
            yield self._next_poll(source)
        elif task.state == State.FAILED:
            again = format_time(set_aside_until(task.fetched_at, task.times_set_aside))
            yield f"It is set aside, and is tried again if it is still listed after {again}."
            yield f"To try it now: mole retry {shlex.quote(task.source)}"
        elif not task.url:
            yield "It has no page to fetch. Its document is rewritten when its row in the list changes."
        elif not task.deleted:
            yield self._freshness(task, _rule_that_offers(task, source))

    def _waits_for(self, task: Row[Any], source: Source | None) -> str:
        if task.state == State.FETCHING:
            sent_at = read_clock(self._connection, self._now).time_of(task.lease)
            return f"It was handed to a fetcher at {format_time(sent_at)}."
        if task.state == State.PROCESSING:
            return "It is with a processor, to be read and stored."
        if not any(self._is_active(name) for name in task.sources.split("\n")):
            return f"It waits, since {task.source} is {'paused' if source else 'removed or cannot be read'}."
        if task.state == State.WAITING:
            return f"Its next attempt is at {format_time(task.due)}."
        site = self._connection.execute(select(sites).where(sites.c.name == task.site)).first()
        if not site:
            return "It is queued."
        backend, name = split_queue_name(site.name)
        if any((each.source, each.backend) == (task.source, backend) for each in self._shortages):
            return f"It is queued at {name}."
        if site.slowdown > 1:
            return f"It is queued. {Restraint(name, site.slowdown, site.paused_until).describe(self._now)}."
        if site.crawl_delay:
            return (
                f"It is queued at {name}, whose robots.txt asks for {site.crawl_delay:g} s between requests."
            )
        turn = "a token" if site.full_at > self._now else "its turn"
        return f"It is queued, waiting for {turn} at {name}, whose rate is {site.rate:g} a second."

    def _missing_backends(self, task: Row[Any], source: Source | None, *, is_current: bool) -> Iterator[str]:
        if source and task.url and task.site and task.state in (State.QUEUED, State.FETCHING):
            needed = {split_queue_name(task.site)[0], "http" if self._needs_robots(task, source) else None}
            for each in self._shortages:
                if each.source == source.name and each.backend in needed:
                    yield f"It waits for {explain_missing_backend(each, is_current=is_current)}"

    def _needs_robots(self, task: Row[Any], source: Source) -> bool:
        known = select(robots.c.origin).where(robots.c.origin == origin_of(task.url).url)
        return source.robots and not self._connection.scalar(known)

    def _history(self, source: Source) -> tuple[float | None, History]:
        """With the time of its last poll."""
        stats = self._connection.execute(
            select(source_stats).where(source_stats.c.name == source.name)
        ).first()
        return (stats.polled_at, History.unpack(stats.history)) if stats else (None, History())

    def _is_active(self, name: str) -> bool:
        return name in self._sources and bool(self._sources[name].enabled)

    def _next_poll(self, source: Source) -> str:
        if not source.enabled:
            return f"It is not polled while {source.name} is paused."
        due = next_poll(source, *self._history(source)) or 0
        return f"Its next poll is at {format_time(due)}." if due > self._now else "Its next poll is due."

    def _freshness(self, task: Row[Any], rule: Link | Detail | None) -> str:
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
        if task.row is not None:
            watched = ", ".join(rule.watch) if isinstance(rule, Detail) and rule.watch is not None else None
            if changes := "title or update time" if watched is None else watched:
                return f"It is fetched again only if its {changes} changes in the list."
        if task.modified or task.kind == AUTO_SITEMAP:
            return "It is fetched again when its sitemap calls for that."
        return 'It stays fresh for ever, since nothing gives it an "age". `mole refetch` fetches it again.'


def _rule_that_offers(task: Row[Any], source: Source) -> Link | Detail | None:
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

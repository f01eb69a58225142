"""A URL's story: the tasks that it has, who found them, and their documents."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, select

from mole.database.bulk import chunks
from mole.database.commands import Submit, waiting_batches, waiting_tasks
from mole.database.seen_filter import (
    SHARED_SCOPE,
    SeenFilter,
    deletion_mark,
    keys_to_look_for,
    scopes_with_a_filter,
)
from mole.database.sources import sources_by_name
from mole.database.tables import State, aliases, robots, source_stats, tasks
from mole.documents import Document
from mole.errors import Outage
from mole.index import Address, Index
from mole.keys import task_key, url_hash
from mole.requests.page_request import PageRequest, poll_key
from mole.secrets.url_credentials import split_login
from mole.spec.model import AUTO_ARTICLE, Source
from mole.units import format_time
from mole.urls import canonical, origin_of, parse_source_url
from mole_admin.tasks.explanation import Decisions, state_of
from mole_scheduler.politeness.robots_txt import RobotsTxt

_MOST_TASKS = 50


class TaskStory(Struct):
    source: str
    sources: list[str]
    kind: str
    state: str
    url: str | None
    found_on: str | None
    first_seen: str
    fetched_at: str | None
    attempts: int
    error: str | None
    next_attempt_at: str | None
    explanation: list[str]
    document: Document | None


class Story(Struct):
    url: str
    tasks: list[TaskStory]
    notes: list[str]


def tell_story(connection: Connection, index: Index, text: str, user_agent: str, now: float) -> Story:
    url = split_login(parse_source_url(text))[0]
    sources = {name: row.source for name, row in sources_by_name(connection).items() if row.source}
    for source in sources.values():
        url = source.hide(url)
    own = _tasks_of(connection, url, sources)
    own += [task for task in _moved_polls(connection, url, sources) if task not in own]
    other_names = [task for task in _tasks_by_alias(connection, url, sources) if task not in own]
    decisions = Decisions(connection, sources, now)
    stories = [_story(connection, index, task, sources, decisions) for task in own + other_names]
    notes = [f"It counts as the same page as {task.url}" for task in other_names if task.url]
    notes += _compacted(connection, url, sources)
    if not (stories or notes):
        notes = list(_why_unknown(connection, url, sources, user_agent))
    return Story(url, stories, notes)


def _tasks_of(connection: Connection, url: str, sources: dict[str, Source]) -> list[Row[Any]]:
    ways = [column == url_hash(url) for column in (tasks.c.url_hash, tasks.c.link_hash)]
    ways += [tasks.c.key.in_(keys) for keys in chunks(_keys_if_submitted(connection, url, sources))]
    found: dict[int, Row[Any]] = {}
    for way in ways:
        query = select(tasks).where(way).limit(_MOST_TASKS)
        found |= {task.id: task for task in connection.execute(query) if task.sources}
    return [found[task] for task in sorted(found)][:_MOST_TASKS]


def _keys_if_submitted(connection: Connection, url: str, sources: dict[str, Source]) -> Iterator[bytes]:
    """A submitted URL has no `url_hash` while it waits for its turn."""
    busy = connection.scalars(select(source_stats.c.name).where(source_stats.c.pending > 0)).all()
    for source in filter(None, map(sources.get, busy)):
        for kind in source.page_kinds:
            if not source.needs(kind):
                yield from keys_to_look_for(source, kind, url, PageRequest(source, kind).key(url))


def _moved_polls(connection: Connection, url: str, sources: dict[str, Source]) -> Iterator[Row[Any]]:
    """A source's poll keeps its key when its URL has moved."""
    for keys in chunks(poll_key(each) for each in sources.values() if each.url == url):
        yield from (
            task for task in connection.execute(select(tasks).where(tasks.c.key.in_(keys))) if task.sources
        )


def _compacted(connection: Connection, url: str, sources: dict[str, Source]) -> Iterator[str]:
    for name in sorted(sources.keys() & scopes_with_a_filter(connection)):
        source = sources[name]
        keys = (
            keys_to_look_for(source, kind, url, source.unshared_key(kind, url)) for kind in source.page_kinds
        )
        seen, deleted = SeenFilter(connection, name), deletion_mark(url_hash(url))
        if found := seen.among({deleted}.union(*keys)):
            yield f"{name} has seen it, and never fetches it again. " + (
                'Its document was deleted, by "keep" or by `mole delete`.'
                if deleted in found
                else 'The details have been dropped, by "compact_after" or "keep".'
            )


def _tasks_by_alias(connection: Connection, url: str, sources: dict[str, Source]) -> Iterator[Row[Any]]:
    """Those whose redirects ended there, or whose item has had that link."""
    scopes = {
        (each.scope(kind), each.key_name(kind)) for each in sources.values() for kind in each.page_kinds
    }
    scopes.add((SHARED_SCOPE, AUTO_ARTICLE))  # which a source may have left since
    for keys in chunks(task_key(scope, kind, url) for scope, kind in scopes):
        if targets := connection.scalars(select(aliases.c.task_key).where(aliases.c.key.in_(keys))).all():
            query = select(tasks).where(tasks.c.key.in_(targets[:_MOST_TASKS]))
            yield from (task for task in connection.execute(query) if task.sources)


def _story(
    connection: Connection, index: Index, task: Row[Any], sources: dict[str, Source], decisions: Decisions
) -> TaskStory:
    found_on = connection.scalar(select(tasks.c.url).where(tasks.c.id == (task.parent or 0)))
    source, names, when = sources.get(task.source), task.sources.split("\n"), format_time(task.first_seen)
    if source and task.key == poll_key(source):
        found = f"It is the URL of {task.source}, which has been polled since {when}."
        found += "" if task.url == source.url else f" It has moved from {source.url} to {task.url}"
    elif task.parent:
        found = f"{names[0]} found it at {when}" + (f", on {found_on}" if found_on else ".")
    else:
        found = f"It was given to {names[0]} at {when}, and no page offered it."
    decided = list(decisions.about(task))
    if len(names) > 1:
        decided.insert(0, f"It was also offered by {', '.join(names[1:])}, which made no second document.")
    stored, document = _document(index, task)
    return TaskStory(
        source=task.source,
        sources=names,
        kind=task.kind.removeprefix("auto:"),
        state=state_of(task),
        url=task.url,
        found_on=found_on,
        first_seen=when,
        fetched_at=format_time(task.fetched_at) if task.fetched_at else None,
        attempts=task.attempts,
        error=task.error,
        next_attempt_at=format_time(task.due) if task.state == State.WAITING else None,
        explanation=[found, *decided, stored],
        document=document,
    )


def _document(index: Index, task: Row[Any]) -> tuple[str, Document | None]:
    if task.deleted:
        return 'Its document was deleted, by `mole delete` or by "keep". It does not come back.', None
    if not task.has_document:
        return "It has no document.", None
    address = Address.of_task(task.key, task.first_seen)
    try:
        [document] = index.read([address])
    except Outage as outage:
        return f"Its document is {address.id}, but {outage}", None
    if not document:
        return f"Its document was {address.id}, which is no longer in the index.", None
    alone = (
        " It holds only what the list said, and not the page." if task.url and not document.fetched_at else ""
    )
    return f'Its document is {address.id}: "{document.title or "(no title)"}".{alone}', document


def _why_unknown(
    connection: Connection, url: str, sources: dict[str, Source], user_agent: str
) -> Iterator[str]:
    wanted, origin = canonical(url), origin_of(url)
    at_site = [each for each in sources.values() if each.url and origin_of(each.url).site == origin.site]
    waiting = [
        f"It is the URL of {each.name}, which has not been polled yet"
        + (f" (every {each.how_often})." if each.enabled else ", and is paused.")
        for each in at_site
        if canonical(each.url or "") == wanted
    ]
    waiting += [
        f"It was submitted to {name}, and waits for a scheduler to take it in."
        for name in waiting_tasks(connection)
        if name in sources and _is_submitted(connection, sources[name], url)
    ]
    yield from waiting or ["Mole has not seen this URL: no page has offered it, and nobody has submitted it."]
    yield from (
        f"But it has seen {other}" for other in _look_alikes(url) if _tasks_of(connection, other, sources)
    )
    if at_site and not waiting:
        names = [each.name for each in at_site]
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        yield f"Its site is watched by {', '.join(names[:5])}{more}. `mole try NAME` shows what one offers."
    yield from (
        f'{each.name} leaves it out, since it does not fit "match" ({each.match}).'
        for each in at_site
        if each.match and not waiting and not re.search(each.match, url)
    )
    yield from (
        f'{each.name} leaves it out, by "include" or "exclude".'
        for each in at_site
        if each.crawl and not waiting and not each.crawl.admits(url)
    )
    if not waiting and any(each.crawling for each in at_site):
        yield "A crawl keeps no record of the links that it drops: to files, with nofollow, or that go round."
    text = connection.scalar(select(robots.c.text).where(robots.c.origin == origin.url))
    if text and not RobotsTxt(text).allows(url, user_agent):
        yield f"{origin.url}/robots.txt forbids it."


def _look_alikes(url: str) -> list[str]:
    """With the other scheme, and with or without a last slash."""
    address, mark, query = url.partition("#")[0].partition("://")[2].partition("?")
    paths = (
        [address]
        if address.index("/") == len(address) - 1
        else [bare := address.removesuffix("/"), f"{bare}/"]
    )
    return [f"{scheme}://{path}{mark}{query}" for scheme in ("https", "http") for path in paths]


def _is_submitted(connection: Connection, source: Source, url: str) -> bool:
    return any(
        isinstance(batch, Submit) and PageRequest(source, batch.kind).key(url) in batch.keys
        for batch in waiting_batches(connection, source.name)
    )

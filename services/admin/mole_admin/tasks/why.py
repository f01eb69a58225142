"""`mole why`: the tasks that a URL has, who found them, and their documents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from mole.archive.archive import Archive
from mole.database.bulk import chunks
from mole.database.commands import Submit, waiting_batches, waiting_tasks
from mole.database.engine import Connection
from mole.database.seen_filter import (
    SHARED_SCOPE,
    SeenFilter,
    deletion_mark,
    keys_to_look_for,
    scopes_with_a_filter,
)
from mole.database.sources import read_sources
from mole.database.tables import State
from mole.documents import Document
from mole.errors import Outage
from mole.index import Address
from mole.keys import task_key, url_hash
from mole.requests.page_request import PageRequest, poll_key
from mole.rows import NO_TEXT
from mole.secrets.url_credentials import split_login
from mole.spec.model import AUTO_ARTICLE, Source
from mole.units import format_time
from mole.urls import canonical, origin_of, parse_source_url
from mole_admin.stores.sites import robots_text
from mole_admin.stores.source_list import names_with_a_url_like, names_with_rules_or_keys
from mole_admin.stores.source_stats import names_with_pending_tasks
from mole_admin.stores.tasks import tasks_of_url, tasks_with_aliases, tasks_with_keys, url_of_parent
from mole_admin.tasks.explanation import TaskExplainer, state_of
from mole_scheduler.politeness.robots_txt import RobotsTxt
from mole_scheduler.task import Task


class TaskReport(Struct):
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


class UrlReport(Struct):
    url: str
    tasks: list[TaskReport]
    notes: list[str]


class FoundTasks(NamedTuple):
    url: str  # as tasks hold it, with no credentials
    sources: dict[str, Source]
    own: list[Task]
    aliased: list[Task]


def find_tasks(connection: Connection, text: str, *, only_its_site: bool = False) -> FoundTasks:
    """`only_its_site` reads no other site's sources, so it misses their redirects and compacted tasks."""
    url = split_login(parse_source_url(text))[0]
    at_site = set(names_with_a_url_like(connection, f"//{origin_of(url).site}/"))
    sources = _read(connection, at_site if only_its_site else at_site | _names_that_may_know(connection))
    for source in sources.values():
        url = source.hide(url)
    # A source's poll keeps its key when its URL has moved.
    polls = filter(None, (poll_key(each) for each in sources.values() if each.url == url))
    found = [*_tasks_of(connection, url, sources), *tasks_with_keys(connection, polls)]
    own, alias_keys = {task.id: task for task in found}, _alias_keys(url, sources)
    aliased = [task for task in tasks_with_aliases(connection, alias_keys) if task.id not in own]
    owners = {name for task in (*found, *aliased) for name in (task.source, *task.sources)}
    return FoundTasks(url, sources | _read(connection, owners - sources.keys()), list(own.values()), aliased)


def _names_that_may_know(connection: Connection) -> set[str]:
    """Any other source has its items in the shared scope, where they are found without it."""
    return {
        *names_with_rules_or_keys(connection),
        *names_with_pending_tasks(connection),
        *waiting_tasks(connection),
        *scopes_with_a_filter(connection),
    }


def _read(connection: Connection, names: set[str]) -> dict[str, Source]:
    rows = (row for some in chunks(sorted(names)) for row in read_sources(connection, some))
    return {row.name: row.source for row in rows if row.source}


def explain_url(
    connection: Connection,
    archive: Archive,
    text: str,
    user_agent: str,
    now: float,
    *,
    only_its_site: bool = False,
) -> UrlReport:
    url, sources, own, aliased = find_tasks(connection, text, only_its_site=only_its_site)
    explainer = TaskExplainer(connection, sources, now)
    reports = [_report(connection, archive, task, sources, explainer) for task in (*own, *aliased)]
    notes = [f"It counts as the same page as {task.url}" for task in aliased if task.url]
    notes += _compacted(connection, url, sources)
    if not (reports or notes):
        notes = list(_why_unknown(connection, url, sources, user_agent))
    return UrlReport(url, reports, notes)


def _tasks_of(connection: Connection, url: str, sources: dict[str, Source]) -> list[Task]:
    keys: list[bytes] = []  # a submitted URL has no `url_hash` while it waits for its turn
    for source in filter(None, map(sources.get, names_with_pending_tasks(connection, sources))):
        for kind in source.page_kinds:
            if not source.needs(kind):
                keys += keys_to_look_for(source, kind, url, PageRequest(source, kind).key(url))
    return tasks_of_url(connection, url, keys)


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


def _alias_keys(url: str, sources: dict[str, Source]) -> list[bytes]:
    """Of tasks whose redirects ended there, or whose item has had that link."""
    scopes = {
        (each.scope(kind), each.key_name(kind)) for each in sources.values() for kind in each.page_kinds
    }
    scopes.add((SHARED_SCOPE, AUTO_ARTICLE))  # which a source may have left since
    return [task_key(scope, kind, url) for scope, kind in scopes]


def _report(
    connection: Connection, archive: Archive, task: Task, sources: dict[str, Source], explainer: TaskExplainer
) -> TaskReport:
    found_on = url_of_parent(connection, task)
    source, names, when = sources.get(task.source), list(task.sources), format_time(task.first_seen)
    if source and task.key == poll_key(source):
        found = f"It is the URL of {task.source}, which has been polled since {when}."
        found += "" if task.url == source.url else f" It has moved from {source.url} to {task.url}"
    elif task.parent:
        found = f"{names[0]} found it at {when}" + (f", on {found_on}" if found_on else ".")
    else:
        found = f"It was given to {names[0]} at {when}, and no page offered it."
    decided = list(explainer.explain(task))
    if len(names) > 1:
        decided.insert(0, f"It was also offered by {', '.join(names[1:])}, which made no second document.")
    stored, document = _document(archive, task)
    return TaskReport(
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


def _document(archive: Archive, task: Task) -> tuple[str, Document | None]:
    if task.deleted:
        return 'Its document was deleted, by `mole delete` or by "keep". It does not come back.', None
    if not task.has_document:
        return "It has no document.", None
    address = Address.of_task(task.key, task.first_seen)
    try:
        document = next(iter(archive.read([task.key])), None)
    except Outage as outage:
        return f"Its document is {address.id}, but {outage}", None
    if not document:
        return f"Its document was {address.id}, which is no longer in the archive.", None
    sentence = f'Its document is {address.id}: "{document.title or "(no title)"}".'
    if task.url and not document.fetched_at:
        sentence += " It holds only what the list said, and not the page."
    elif reason := document.fields.get(NO_TEXT):
        sentence += f" No text was read, since {reason}."
    return sentence, document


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
    for other in _look_alikes(url):
        if _tasks_of(connection, other, sources):
            yield f"But it has seen {other}"
    watching = [] if waiting else at_site
    if names := [each.name for each in watching]:
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        yield f"Its site is watched by {', '.join(names[:5])}{more}. `mole try NAME` shows what one offers."
    for each in watching:
        if each.match and not re.search(each.match, url):
            yield f'{each.name} leaves it out, since it does not fit "match" ({each.match}).'
    for each in watching:
        if each.crawl and not each.crawl.admits(url):
            yield f'{each.name} leaves it out, by "include" or "exclude".'
    if any(each.crawling for each in watching):
        yield "A crawl keeps no record of the links that it drops: to media, with nofollow, or that go round."
    text = robots_text(connection, origin.url)
    if text and not RobotsTxt(text).allows(url, user_agent):
        yield f"{origin.url}/robots.txt forbids it."


def _look_alikes(url: str) -> list[str]:
    """With the other scheme, and with or without a last slash."""
    address, mark, query = url.partition("#")[0].partition("://")[2].partition("?")
    bare = address.removesuffix("/")
    paths = [bare, f"{bare}/"] if "/" in bare else [address]
    return [f"{scheme}://{path}{mark}{query}" for scheme in ("https", "http") for path in paths]


def _is_submitted(connection: Connection, source: Source, url: str) -> bool:
    return any(
        isinstance(batch, Submit) and PageRequest(source, batch.kind).key(url) in batch.keys
        for batch in waiting_batches(connection, source.name)
    )

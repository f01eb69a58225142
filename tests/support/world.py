"""The real frontier, extraction and index around a pretend web, on a clock that the test moves."""

import asyncio
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace

from sqlalchemy import func, select

from mole.database.commands import withdraw_submissions
from mole.database.engine import Database
from mole.database.sources import remove_source, save_sources, set_enabled, usable_source
from mole.errors import PageError
from mole.index import Filter
from mole.keys import fingerprint
from mole.messages import (
    Body,
    Failed,
    Fetched,
    Heartbeat,
    Page,
    RobotsRead,
    Unchanged,
    Validators,
)
from mole.runtime.spool import Budget
from mole.settings import Settings
from mole.spec.model import ROBOTS, Source
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.storage.retention import expire_archive
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write
from mole_admin.documents.changes import changed_documents
from mole_admin.documents.cursor_file import CursorFile
from mole_admin.documents.delete import delete_matching
from mole_admin.status.status import current_status
from mole_admin.tasks.requeue import refetch_pages, retry_failed
from mole_admin.tasks.reread import reread_source
from mole_admin.tasks.submit import submit_urls
from mole_fetcher.http.exchange import HttpResponse
from mole_fetcher.outcomes import redirect
from mole_fetcher.secrets import Secrets
from mole_processor.documents.rereading import load_kept, reread
from mole_processor.documents.storing import Work, store
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Extracted, Limits, Unreadable
from mole_scheduler.frontier import Frontier, Progress

KILLS_THE_FETCHER, KILLS_THE_PARSER = "kills the fetcher", "kills the parser"
NO_SECRETS = Secrets(Source(""), {})
NOTHING_READ = Extracted()
FETCHER = Heartbeat("fetcher", "f", slots={"http": 256, "browser": 4, "app": 1})
PROCESSOR = Heartbeat("processor", "p")
WORKERS = FETCHER, PROCESSOR


@dataclass
class Moved:
    to: str
    permanent: bool = False


@dataclass
class Busy:
    status: int
    retry_after: float = 0


def redirect_response(moved):
    response = HttpResponse(Settings(), Budget(0))
    response.status, response.headers["location"] = 301 if moved.permanent else 302, [moved.to]
    return response


class World:
    """`web` maps a URL to its text, an HTTP status, Moved, Busy, or a function that gives one of these."""

    def __init__(self, settings):
        self.settings = settings
        self.database = Database(settings)
        self.storage = Storage.of(settings)
        self.index, self.archive = self.storage.index, self.storage.archive
        prepare_to_write(self.storage)
        self.now = 1_700_000_000.0
        self.web = {}
        self.requests = []  # (time, order)
        self.workers = WORKERS  # whose heartbeats `run` sends
        self._connection = None
        self.restart()

    def restart(self, free_leases=False, once=False, **settings):
        if self._connection:
            self._connection.close()
        self.settings = replace(self.settings, **settings)
        self._connection = self.database.connect()
        self.frontier = Frontier(
            self._connection, self.settings, Progress(), self.now, once=once, free_leases=free_leases
        )

    def close(self):
        self._connection.close()
        self.storage.close()

    def subscribe(self, name, url, **keys):
        self._change(save_sources, [read_source(Node.of({"name": name, "url": url} | keys))])

    def set_enabled(self, name, enabled):
        self._change(set_enabled, name, enabled)

    def remove(self, name, purge=False):
        self._change(remove_source, name, purge=purge)

    def _change(self, function, *arguments, **keywords):
        with self.database.transaction() as connection:
            function(connection, *arguments, **keywords)
        self.now += 1  # the scheduler looks at its inbox once a second

    def submit(self, name, urls, force=False):
        with self._command(name) as (session, source):
            return list(submit_urls(session, source, source.page_kinds[0], urls, force=force))[-1]

    def withdraw(self, name):
        with self.database.session() as session:
            return withdraw_submissions(session, name)

    def count_rows(self, table):
        with self.database.transaction(read_only=True) as connection:
            return connection.scalar(select(func.count()).select_from(table))

    def retry(self, name):
        with self._command(name) as (session, _):
            return retry_failed(session, [name])

    def refetch(self, name, kind=None, depth=None):
        with self._command(name) as (session, source):
            return refetch_pages(session, source, kind, None, depth)

    def delete(self, *ids):
        with self._command():
            return delete_matching(self.storage, Filter(), ids)

    def reread(self, name, since=None):
        with self._command(name) as (_, source):
            return reread_source(self.storage, source, since)

    def changes(self):
        cursor = CursorFile(self.settings.home / "cursor")
        with self.database.session() as session:
            return list(
                changed_documents(session, self.archive, cursor, Filter(), lambda: None, follow=False)
            )

    @contextmanager
    def _command(self, name=None):
        with self.database.session() as session:
            with session.transaction() as connection:
                source = name and usable_source(connection, name)
            yield session, source
        self.now += 1

    def turn(self, *reports):
        return self.frontier.turn(reports, self.now)

    def run(self, seconds=30, reports=()):
        """Lets time pass, with workers that answer at once. Gives the URLs requested, robots.txt aside."""
        end, first = self.now + seconds, len(self.requests)
        for _ in range(100_000):
            dispatched = self.turn(*self.workers, *reports)
            reports = [report for order in dispatched.orders for report in self.fetch(order)]
            reports += [self.process(page) for page in dispatched.writes]
            if not reports:
                if (next_at := self.frontier.next_turn_at()) > end:
                    self.now = end
                    return [order.url for _, order in self.requests[first:] if order.job.kind != ROBOTS]
                self.now = max(self.now, next_at)
        raise AssertionError("the scheduler never came to rest")

    def poll_again(self, seconds=30):
        self.now += 1800
        return self.run(seconds)

    def fetch(self, order):
        """What a fetcher and then a processor would report."""
        reports, page = self.download(order)
        return reports + ([self.process(page)] if page else [])

    def download(self, order):
        """A fetcher's reports, and the page that it passes on, if any."""
        self.requests.append((self.now, order))
        job, found = order.job, self.web.get(order.url, 404)
        found = found() if callable(found) else found
        if found == KILLS_THE_FETCHER:
            return [], None
        if isinstance(found, Moved):
            return [redirect(order, redirect_response(found), NO_SECRETS, 100)], None
        if isinstance(found, Busy):
            return [Failed(job.task, job.lease, f"HTTP {found.status}", True, *astuple(found))], None
        if job.kind == ROBOTS and (isinstance(found, str) or found < 500):
            return [RobotsRead(job.task, job.lease, found if isinstance(found, str) else "")], None
        found = "" if found in (404, 410) and job.page_cursor and job.page_cursor.page > 1 else found
        if isinstance(found, int):
            return [Failed(job.task, job.lease, f"HTTP {found}", found >= 500, found)], None
        validators = Validators(fingerprint(order.url), None, None, fingerprint(found))
        if validators == order.validators:
            return [Unchanged(job.task, job.lease, validators)], None
        body = Body(order.url, found.encode(), "", self.now, validators, redirects=order.redirects)
        return [Fetched(job.task, job.lease, len(found))], Page(job, body)

    def process(self, page):
        job, body = page.job, page.body
        if job.reread:
            result, _ = asyncio.run(reread(job, load_kept(self.archive, job), self._extract_later))
            return self.write(job, result)
        return self.write(job, self._extract(job, body), body) if body else self.write(job)

    async def _extract_later(self, job, body):
        return self._extract(job, body.decompressed())

    def _extract(self, job, body):
        if body.content.decode() == KILLS_THE_PARSER:
            return Unreadable("the process that was reading it died", retry=True)
        try:
            return extract(job, body, Limits.of(self.settings))
        except PageError as error:
            return Unreadable.because(error)

    def write(self, job, read=NOTHING_READ, body=None):
        [(outcome, _)] = store(self.storage, [Work(job, read, body)], self.now)
        return outcome.report(job, body and body.validators)

    def versions(self, document):
        return [version.document for version in self.archive.history(bytes.fromhex(document.id))]

    def kept(self):
        """The URL and the text of each kept response."""
        with self.archive.responses() as responses:
            found = [responses.with_number(row.number).body for row in responses.numbers_after(0, 10_000)]
        return [(body.url, body.decompressed().content.decode()) for body in found]

    def expire(self):
        expire_archive(self.storage, self.now)

    def documents(self):
        return sorted(
            self.index.scan(Filter()), key=lambda document: (document.title or "", document.url or "")
        )

    def titles(self):
        return [document.title for document in self.documents()]

    def status(self):
        return current_status(self.database, self.now)[0]

    def source(self, name):
        return next(source for source in self.status().sources if source.name == name)

"""Sites whose feeds, lists and pages keep changing, and a webhook. All note what they are asked."""

import asyncio
import json
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import formatdate
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from benchmarks.support.story_sites import Writer

ROWS = {"feed": 3, "list": 5, "page": 1}  # the items or versions that a poll shows
_KINDS = "feed", "list", "feed", "feed", "page"
_LATEST_AT_FIRST = max(ROWS.values())
_SOURCES_ON_A_SITE = 20

Change = tuple[int, int]  # a source, and the number of one of its items or versions


def kind_of(source: int) -> str:
    return _KINDS[source % len(_KINDS)]


class ChangingSites:
    """Each source changes once in `changes_every` seconds, at a moment of its own."""

    def __init__(self, sources: int, changes_every: float) -> None:
        self._sources, self._changes_every = sources, changes_every
        self._started, self._writer = time.time(), Writer()
        self._menu = self._writer.boilerplate(12)
        self._sockets = [bind_sockets(0, "127.0.0.1")[0] for _ in range(0, sources, _SOURCES_ON_A_SITE)]
        self._origins = [f"http://127.0.0.1:{each.getsockname()[1]}" for each in self._sockets]
        self.webhook = f"{self._origins[0]}/hook"
        self.polls: defaultdict[int, list[float]] = defaultdict(list)
        self.shown: dict[Change, float] = {}  # when a poll first got it
        self.fetches: Counter[Change] = Counter()
        self.told: Counter[Change] = Counter()
        self.summed_up: Counter[int] = Counter()  # the items of each source's first poll
        self.wrong: list[str] = []

    @property
    def sites(self) -> int:
        return len(self._origins)

    def url(self, source: int) -> str:
        return f"{self._origins[source // _SOURCES_ON_A_SITE]}/{source}/"

    @contextmanager
    def serving(self) -> Iterator[None]:
        stop = threading.Event()

        async def serve() -> None:
            routes: list[Any] = [(r"/(\d+)/(?:story-(\d+))?|/hook|/robots.txt", _Handler, {"sites": self})]
            server = HTTPServer(Application(routes, log_function=lambda _: None))
            server.add_sockets(self._sockets)
            await asyncio.to_thread(stop.wait)
            server.stop()
            await server.close_all_connections()

        (thread := threading.Thread(target=asyncio.run, args=[serve()])).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def poll(self, source: int) -> str:
        now, kind = time.time(), kind_of(source)
        self.polls[source].append(now)
        latest = _LATEST_AT_FIRST + int(
            (now - self._time_of(source, _LATEST_AT_FIRST)) // self._changes_every
        )
        numbers = range(latest, latest - ROWS[kind], -1)
        for number in numbers:
            self.shown.setdefault((source, number), now)
        if kind == "page":
            terms = "".join(f"<p>{each}</p>" for each in self._paragraphs(source, 0))
            return self._page(self._title(source, 0), f"<p>A ticket costs {latest} pounds.</p>{terms}")
        rows = [
            (f"story-{n}", self._title(source, n), formatdate(self._time_of(source, n), usegmt=True))
            for n in numbers
        ]
        if kind == "feed":
            entry = "<item><link>{}</link><title>{}</title><pubDate>{}</pubDate></item>"
            return (
                f"<rss version='2.0'><channel>{''.join(entry.format(*row) for row in rows)}</channel></rss>"
            )
        item = "<li class='story'><h2><a href='{}'>{}</a></h2><time>{}</time></li>"
        return self._page("News", f"<ul>{''.join(item.format(*row) for row in rows)}</ul>")

    def story(self, source: int, number: int) -> str:
        self.fetches[source, number] += 1
        text = "".join(f"<p>{each}</p>" for each in self._paragraphs(source, number))
        return self._page(self._title(source, number), f"<article>{text}</article>")

    def receive(self, event: dict[str, Any]) -> None:
        """Checks it against what was published."""
        if event["type"] == "problem":
            self.wrong.append(f"a problem was told: {event['problem']}")
            return
        document = event["document"]
        source, text = int(document["source"].removeprefix("source-")), document.get("text") or ""
        if event["type"] == "summary":
            self.summed_up[source] += event["summary"]["count"]
            return
        if kind_of(source) == "page":
            number = int(text.partition(" costs ")[2].partition(" ")[0] or -1)
            before = max((n for n in range(number) if (source, n) in self.shown), default=None)
            is_right = event["type"] == "changed" and f"[-{before}-]{{+{number}+}}" in str(event["diff"])
        else:
            number = int(document["url"].rpartition("-")[2])
            published = "new", self._title(source, number), " ".join(self._paragraphs(source, number))
            is_right = (event["type"], document["title"], " ".join(text.split())) == published
        self.told[source, number] += 1
        if not is_right:
            self.wrong.append(f"what was told of {document['url']} differs from what was published")

    def _time_of(self, source: int, number: int) -> float:
        return self._started + (number - _LATEST_AT_FIRST - source / self._sources) * self._changes_every

    def _title(self, source: int, number: int) -> str:
        self._writer.random.seed(f"title {source} {number}")
        return self._writer.words(7).capitalize()

    def _paragraphs(self, source: int, number: int) -> list[str]:
        self._writer.random.seed(f"text {source} {number}")
        return [f"{self._writer.words(20).capitalize()}, {self._writer.words(40)}." for _ in range(5)]

    def _page(self, title: str, content: str) -> str:
        return (
            f"<!doctype html><title>{title}</title><nav><ul>{self._menu}</ul></nav>"
            f"<main><h1>{title}</h1>{content}</main>"
        )


class _Handler(RequestHandler):
    """Tornado adds an ETag, and answers 304 to it."""

    def initialize(self, sites: ChangingSites) -> None:
        self._sites = sites

    def get(self, source: str | None, story: str | None) -> None:
        if source is None:
            self.write("User-agent: *\nDisallow: /private/\n")
        elif story:
            self.write(self._sites.story(int(source), int(story)))
        else:
            if kind_of(int(source)) == "feed":
                self.set_header("Content-Type", "application/rss+xml")
            self.write(self._sites.poll(int(source)))

    def post(self, *_: None) -> None:
        for event in json.loads(self.request.body)["events"]:
            self._sites.receive(event)

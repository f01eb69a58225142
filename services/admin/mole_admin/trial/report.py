"""What a trial has shown: the items, each rule's matches, the next requests, and what to look into."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec

from mole.documents import STANDARD_FIELDS, Document
from mole.messages import Job, PageCursor
from mole.requests.page_request import PageRequest
from mole.spec.model import AUTO_START, Kind, Next, Source, Value, type_of
from mole.text import one_line
from mole.units import count_of
from mole_admin.trial.trial import documents_of
from mole_processor.rules.rule_run import describe_rule, script_hint
from mole_processor.workers.protocol import Extracted, TrialNotes

LINKS = ("url", "image", "enclosures")
_ONLY_IN_FULL = ("summary", "language", "image")  # unless a rule asks for them


class RuleCount(NamedTuple):
    path: str
    rule: Value
    gives: str
    matched: int
    out_of: int | None = None  # for a field of rows

    @property
    def share(self) -> str:
        return f"{self.matched:,}" + ("" if self.out_of is None else f" of {self.out_of:,}")


class NextRequest(NamedTuple):
    kind: str
    request: str


@dataclass
class TrialReport:
    source: Source
    job: Job
    page: Extracted

    @cached_property
    def items(self) -> list[Document]:
        return [document for document, _ in documents_of(self.job, self.page)]

    @property
    def kind_name(self) -> str:
        if self.job.kind != AUTO_START:
            return self.job.kind.removeprefix("auto:")
        listing = self.page.listing
        return "page" if not listing else "list" if listing.is_a_web_page else "feed"

    @property
    def request(self) -> str:
        job, notes = self.job, self._notes
        backend, count = self.source.backend(job.kind), len(notes.captured)
        captured = f'"{self._kind.capture}" captured {count_of(count, "response")}'
        if count and backend == "app":
            return f"{captured}: {_tally(notes.captured)}"
        asked = self._describe(job.kind, job.url or "", job.variables, None)
        if notes.url not in (None, job.url):
            asked += f", which {'redirects' if backend in ('http', 'external') else 'leads'} to {notes.url}"
        return f"{asked}, where {captured}" if count and self._kind.capture else asked

    @property
    def choice(self) -> str | None:
        """Between a page and its feed."""
        return self._notes.choice

    def columns(self) -> list[str]:
        """For a table of the items."""
        found = (name for item in self.items for name in values_of(item) if name not in _ONLY_IN_FULL)
        names = self._kind.fields or dict.fromkeys(found)
        return sorted(names, key=lambda name: (name != "title", name in LINKS))

    def rule_counts(self) -> Iterator[RuleCount]:
        kind, matches = self._kind, self._notes.matches
        rules = [
            ("unwrap", kind.unwrap, "content"),
            ("each", kind.each, "item"),
            *((f"fields.{name}", rule, type_of(name, rule)) for name, rule in kind.fields.items()),
            *((path, link, "link") for path, link in zip(kind.link_paths, kind.follow, strict=True)),
            ("next", kind.next, "next page"),
        ]
        for path, rule, gives in rules:
            rows = matches.get("each", 0) if kind.each and path.startswith("fields.") else None
            if rule:
                yield RuleCount(path, rule, gives, matches.get(path, 0), rows)

    def next_requests(self) -> Iterator[NextRequest]:
        job, page_cursor, rule = self.job, self.page.next, self._kind.next
        rule = rule or (Next() if self._kind.is_feed else None)
        if page_cursor and page_cursor.url and rule and page_cursor.page <= rule.most_pages():
            request = self._describe(job.kind, page_cursor.url, job.variables, page_cursor)
            yield NextRequest(f"{self.kind_name}, page {page_cursor.page}", request)
        for offer in self.page.offers:
            if offer.url:
                request = self._describe(offer.kind, offer.url, offer.variables, None)
                yield NextRequest(offer.kind.removeprefix("auto:"), request)

    def warnings(self) -> Iterator[str]:
        yield from self.page.warnings
        if self.page.withheld:
            yield f"a crawl does not store this page: {self.page.withheld.reason}"
            return
        if self._notes.is_a_file:
            yield from [f"it gives no text: {self.page.no_text}"] if self.page.no_text else []
            return
        for count in self.rule_counts():
            if not count.matched and count.out_of != 0:
                rule = describe_rule(self.job.kind, count.path, count.rule)
                yield f"{rule} gave no {count.gives}{self._hint(count)}"
        kind = self._kind
        if kind.is_feed and not self.page.offers:
            yield "it lists no entries"
        if kind.format == "article" and (page := self.page.document) and not (page.text or page.enclosures):
            yield f"no text was found on the page{script_hint(self.source, self.job.kind)}"
        yield from self._assumptions()
        page_cursor = self.page.next
        if page_cursor and page_cursor.url and kind.next and kind.next.template:
            asked = dict(parse_qsl(urlsplit(self.job.url or "").query))
            following = dict(parse_qsl(urlsplit(page_cursor.url).query))
            if lost := [name for name in asked if name not in following]:
                yield f'the template of "next" drops {", ".join(lost)} from the URL. If needed, add it'

    def _hint(self, count: RuleCount) -> str:
        if text := self._notes.near_misses.get(count.path):
            return f' from "{text}"'
        reads_the_root = count.path == ("unwrap" if self._kind.unwrap else "each")
        if self._notes.is_xml and reads_the_root and str(count.rule).isidentifier():
            return f'. The page is XML, where "//{count.rule}" finds an element at any depth'
        is_script_like = reads_the_root and self._notes.has_scripts
        return script_hint(self.source, self.job.kind) if is_script_like else ""

    def _assumptions(self) -> Iterator[str]:
        notes, shown = self._notes, msgspec.json.encode(self.items).decode()
        if written := next((text for time, text in notes.zoneless.items() if time in shown), None):
            yield (
                f'"{written[:60]}" names no time zone, so UTC was assumed.'
                ' Set "timezone" in the source, such as Asia/Shanghai'
            )
        if notes.guessed_encoding:
            yield (
                f"the page names no encoding, so {notes.guessed_encoding} was assumed."
                ' If the text looks wrong, set "encoding" in the source'
            )

    @property
    def _kind(self) -> Kind:
        return self.source.kind(self.job.kind) or Kind()

    @property
    def _notes(self) -> TrialNotes:
        return self.page.notes or TrialNotes()

    def _describe(self, kind: str, url: str, variables: bytes | None, page_cursor: PageCursor | None) -> str:
        request = PageRequest(self.source, kind, variables, page_cursor)
        body = request.body()[0].decode(errors="replace") if request.has_body else ""
        return f"{request.method} {url} {body}".strip()


def _tally(urls: tuple[str, ...], most: int = 3) -> str:
    counted = [url if count == 1 else f"{url} ({count})" for url, count in Counter(urls).items()]
    rest = f" and {count_of(len(counted) - most, 'more URL')}" if len(counted) > most else ""
    return ", ".join(counted[:most]) + rest


def values_of(document: Document) -> dict[str, str]:
    standard: dict[str, Any] = {name: value for name in STANDARD_FIELDS if (value := getattr(document, name))}
    if standard.get("text") == standard.get("summary"):
        standard.pop("summary", None)
    return {
        name: one_line(value if isinstance(value, str) else msgspec.json.encode(value).decode())
        for name, value in (standard | document.fields).items()
    }

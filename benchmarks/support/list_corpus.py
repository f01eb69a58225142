"""List pages whose items are known, and the score of the links, titles and dates found on them."""

import gzip
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import unquote

from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import Source
from mole.urls import parse_source_url
from mole_processor.content.content import Content
from mole_processor.workers.protocol import Limits

LIMITS = Limits.of(Settings())


class Item(NamedTuple):
    url: str
    title: str | None = None
    date: str | None = None  # it starts with the day

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Item":
        return cls(fields["url"], fields.get("title"), fields.get("published_at"))


class ListPage(NamedTuple):
    name: str
    url: str
    content: bytes
    content_type: str
    group: str
    items: list[Item]

    @property
    def is_held_back(self) -> bool:
        """From tuning: a third of the lists, and the later page of each redesign."""
        if self.group in ("before", "after"):
            return self.group == "after"
        return zlib.crc32(self.name.encode()) % 3 == 0

    @property
    def body(self) -> Body:
        return Body(self.url, self.content, self.content_type)

    def open(self) -> Content:
        """Take its `tree` before its `context`, which then heeds the page's `<base>`."""
        return Content(self.body, Source("benchmark", self.url), LIMITS.max_body)


class PageScore(NamedTuple):
    precision: float
    recall: float
    titles: list[bool]  # for each link that was found and has a label, whether it is right
    dates: list[bool]

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


class Total(NamedTuple):
    links: float
    titles: float
    dates: float


def read_list_corpus(folder: Path) -> list[ListPage]:
    """A corpus of articles is read as pages with no items, whose `group` is their type."""
    truth_file = folder / "truth.json"
    truths = json.loads(truth_file.read_bytes()) if truth_file.exists() else {}
    pages = []
    for file in sorted(folder.glob("*.html.gz")):
        name = file.name.removesuffix(".html.gz")
        truth = truths.get(name, {})
        pages.append(
            ListPage(
                name,
                parse_source_url(truth.get("url") or "https://example.com/page"),
                gzip.decompress(file.read_bytes()),
                truth.get("content_type") or "text/html; charset=utf-8",
                truth.get("group") or truth.get("type") or "article",
                [Item(item["url"], item["title"], item["date"]) for item in truth.get("items", ())],
            )
        )
    return pages


def link_key(url: str) -> str:
    """Less the scheme, `www.`, escaping, a last slash, parameter order, `utm_*` and the fragment."""
    address, _, query = url.partition("#")[0].partition("://")[2].removeprefix("www.").partition("?")
    pairs = sorted(unquote(pair) for pair in query.split("&") if pair and not pair.startswith("utm_"))
    return f"{unquote(address).rstrip('/')}?{'&'.join(pairs)}"


def score_page(true_items: Iterable[Item], found_items: Iterable[Item]) -> PageScore:
    true, found = _by_link(true_items), _by_link(found_items)
    pairs = [(true[key], item) for key, item in found.items() if key in true]
    return PageScore(
        len(pairs) / (len(found) or 1),
        len(pairs) / (len(true) or 1),
        [is_right_title(label.title, item.title) for label, item in pairs if label.title],
        [(item.date or "")[:10] == label.date[:10] for label, item in pairs if label.date],
    )


def is_right_title(label: str, title: str | None) -> bool:
    wanted, found = ("".join(text.casefold().split()) for text in (label, title or ""))
    return wanted in found and len(found) <= 2 * len(wanted)


def total_of(scores: Sequence[PageScore]) -> Total:
    """Links are averaged over the pages, and titles and dates over the links found."""
    return Total(
        fmean([score.f1 for score in scores] or [0]),
        fmean([right for score in scores for right in score.titles] or [0]),
        fmean([right for score in scores for right in score.dates] or [0]),
    )


def _by_link(items: Iterable[Item]) -> dict[str, Item]:
    by_link: dict[str, Item] = {}
    for item in items:
        by_link.setdefault(link_key(item.url), item)
    return by_link

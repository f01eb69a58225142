"""What is needed to make sense of a page's links and dates."""

from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

from selectolax.lexbor import LexborHTMLParser

from mole.urls import resolve
from mole_processor.dates import parse_date


@dataclass(frozen=True, slots=True)
class Context:
    base: str
    zone: tzinfo = UTC
    secrets: tuple[str, ...] = ()
    now: float | None = None  # when the page was fetched

    def url(self, href: str | None) -> str | None:
        return resolve(href, self.base, self.secrets) if href and href.strip() else None

    def date(self, text: str | None) -> str | None:
        return parse_date(text, self.zone, self.now) if text else None

    def based_on(self, href: str | None) -> "Context":
        return replace(self, base=base) if (base := self.url(href)) else self

    def within(self, tree: LexborHTMLParser) -> "Context":
        tag = next((tag for tag in tree.tags("base") if "href" in tag.attributes), None)
        return self.based_on(tag.attributes["href"]) if tag else self

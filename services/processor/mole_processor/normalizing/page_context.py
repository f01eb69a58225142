"""What is needed to make sense of a page's links and dates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone, tzinfo

from msgspec import Struct, structs

from mole.spec.model import DateOrder
from mole.text import visible
from mole.url_variants import bare_host
from mole.urls import resolve
from mole_processor.dates import read_date
from mole_processor.dates.calendars import as_meant_in
from mole_processor.dates.days import year_may_lead
from mole_processor.dates.order import (
    Column,
    Votes,
    dates_in_numbers,
    order_in_domain,
    order_in_language,
    order_shown,
)
from mole_processor.dates.time_of_day import zone_meant
from mole_processor.normalizing.numbers import (
    decimal_mark_in_language,
    decimal_mark_shown,
    is_ambiguous,
    parse_number,
)
from mole_processor.normalizing.query_encoding import with_encoded_query
from mole_processor.normalizing.session_ids import without_session_ids

_ANOTHER_ZONE = timezone(timedelta(hours=1))


@dataclass(slots=True)
class FirstPass:
    """What the first pass over a page has met. It reads each value literally, by itself."""

    votes: defaultdict[Column, Votes] = field(default_factory=lambda: defaultdict(Counter))
    in_numbers: dict[tuple[str, str], str | None] = field(default_factory=dict)  # by column and text
    decimal_marks: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by column
    ambiguous_numbers: set[str] = field(default_factory=set)  # the columns that have one
    urls: list[str] = field(default_factory=list)
    must_read_again: bool = False


class PageContext(Struct, frozen=True):
    base: str
    zone: tzinfo = UTC
    secrets: tuple[str, ...] = ()
    now: float | None = None  # when the page was fetched
    page_url: str = ""  # whatever its `<base>` says
    page: int = 1
    zoneless: dict[str, str] | None = None  # if wanted, it gathers the times that named no zone, as written
    # These two are seldom needed, and so are found on demand.
    encoding: Callable[[], str | None] = lambda: None  # of its links' queries, unless that is UTF-8
    language: Callable[[], str | None] = lambda: None
    date_order: DateOrder | None = None  # the source's
    column_orders: Mapping[Column, DateOrder | None] = {}  # None: it has both
    days_ahead: int = 0  # how far in the future a date with no year may be
    decimal_mark: str | None = None  # for every column
    column_marks: Mapping[str, str] = {}
    notations: dict[str, str] = {}  # see Job. It gathers this page's too
    sessions: frozenset[str] = frozenset()  # each a name with its value
    literal_urls: dict[str, str] = {}  # it gathers the literal form of changed links
    first_pass: FirstPass | None = None  # set while that is running

    def url(self, href: str | None) -> str | None:
        if not (href and href.strip() and (literal := resolve(href, self.base, self.secrets))):
            return None
        return self.normalize_url(literal, href, self.base, self.secrets)

    def normalize_url(
        self, literal: str, href: str, base: str, secrets: tuple[str, ...], template: str = ""
    ) -> str | None:
        """The link as it is to be asked for. What a template itself writes stays as it is."""
        url: str | None = literal
        if not href.isascii() and "?" in href and template.isascii() and (encoding := self.encoding()):
            url = resolve(with_encoded_query(href, encoding), base, secrets)
        if self.first_pass:
            self.first_pass.must_read_again |= url != literal
            self.first_pass.urls.append(literal)
            return literal
        if url and self.sessions:
            url = without_session_ids(url, {each for each in self.sessions if not _names(template, each)})
        if url and url != literal:
            self.literal_urls[url] = literal
        return url

    def date(self, text: str | None, column: str = "") -> str | None:
        if not text:
            return None
        shown = as_meant_in(visible(text), self.language)
        zone = (self.zone is UTC and zone_meant(shown, self.language)) or self.zone
        if self.first_pass:
            time, start = read_date(text, self.zone, self.now, None, self.days_ahead)
            self.first_pass.must_read_again |= time != start or shown != text or zone is not self.zone
            for found in dates_in_numbers(shown):
                self.first_pass.votes[column, found["mark"]][order_shown(found)] += 1
                self.first_pass.in_numbers[column, shown] = start
            self._note_if_zoneless(text, time, None)
            return start
        order = self._order(shown, column)
        time = read_date(shown, zone, self.now, order, self.days_ahead).time
        self._note_if_zoneless(shown, time, order)
        return time

    def number(self, text: str, column: str, *, is_for_people: bool) -> int | float | None:
        if self.first_pass and (mark := decimal_mark_shown(text)):
            self.first_pass.decimal_marks[column].add(mark)
        if self.decimal_mark or not is_ambiguous(text):
            return parse_number(text, self.decimal_mark or ".")
        if self.first_pass:
            self.first_pass.ambiguous_numbers.add(column)
            return parse_number(text)
        in_language = decimal_mark_in_language(self.language()) if is_for_people else "."
        return parse_number(text, self.column_marks.get(column, in_language))

    def in_language(self, language: str | None) -> "PageContext":
        return structs.replace(self, language=lambda: language) if language else self

    def with_xml_base(self, href: str | None) -> "PageContext":
        return structs.replace(self, base=base) if (base := self.url(href)) else self

    def with_base_tag(self, href: str | None) -> "PageContext":
        """Takes a page's `<base>`, which may be read more than once."""
        base = resolve(href, self.page_url, self.secrets) if href and href.strip() else None
        return structs.replace(self, base=base) if base else self

    def _order(self, text: str, column: str) -> DateOrder | None:
        if self.date_order or not (found := next(dates_in_numbers(text), None)):
            return self.date_order
        if (column, found["mark"]) in self.column_orders:
            return self.column_orders[column, found["mark"]]
        if found["mark"] == "." or year_may_lead(found):
            return None
        return order_in_language(self.language()) or order_in_domain(bare_host(self.page_url or self.base))

    def _note_if_zoneless(self, text: str, time: str | None, order: DateOrder | None) -> None:
        if self.zoneless is None or not time or zone_meant(text, self.language):
            return
        if time != read_date(text, _ANOTHER_ZONE, self.now, order, self.days_ahead).time:
            self.zoneless[str(time)] = text


def _names(template: str, session: str) -> bool:
    return any(f"{mark}{session.partition('=')[0]}=" in template for mark in "?&;")

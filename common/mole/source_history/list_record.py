"""What is remembered of a source's own list page: its menus, and whether its feed is used. No I/O."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from mole.keys import fingerprint
from mole.messages import Offer
from mole.source_history.feed_comparison import RowMark, compare, link_mark, link_of, mark_rows
from mole.spec.model import Source

_MOST_OF_A_MENU = 0.8
_LONGEST_REASON = 200
_LAST_ROWS = 3  # one or two may have moved up from the next page


class FeedChoice(Struct, omit_defaults=True):
    url: str
    verdict: Literal["untried", "carries", "unrelated", "unusable"] = "untried"
    reason: str = ""  # goes on from "its feed"
    judged_at: float = 0
    rows: tuple[RowMark, ...] = ()  # the page's latest
    is_compared: bool = False  # with those
    given: tuple[int, ...] = ()  # the identities of those that the feed or the page has given
    lacking: tuple[int, ...] = ()  # and of those that neither has
    from_page: tuple[int, ...] = ()  # the links of those that only the page has given

    @property
    def uses_feed(self) -> bool:
        return self.verdict in ("untried", "carries")

    def note_rows(self, rows: Sequence[Offer]) -> None:
        if (marks := mark_rows(rows)) != self.rows:
            self.rows, self.is_compared = marks, False

    def note_entries(self, entries: Sequence[Offer], now: float) -> None:
        if not entries:
            self._note_unusable("is empty", now)
            return
        carries, shared, self.reason = compare(self.rows, entries)
        self.verdict, self.judged_at, self.is_compared = "carries" if carries else "unrelated", now, True
        given = {*self.given, *(self.rows[place].identity for place in shared)}
        self.given = tuple(row.identity for row in self.rows if row.identity in given)
        self.lacking = tuple(row.identity for row in self.rows if carries and row.identity not in given)

    def note_failure(self, reason: str, now: float) -> None:
        self._note_unusable(f"cannot be read ({reason[:_LONGEST_REASON]})", now)

    def with_lacking(self, entries: Sequence[Offer], rows: Sequence[Offer]) -> tuple[Offer, ...]:
        """Its entries, between the rows that it lacks at the page's top and those further down."""
        lacking = set(self.lacking)
        places = [place for place, mark in enumerate(self.rows) if mark.identity in lacking]
        top = sum(place == count for count, place in enumerate(places))
        return (*rows[:top], *entries, *(rows[place] for place in places[top:]))

    def take_from_page(self, rows: Sequence[Offer]) -> list[Offer]:
        """Those that the feed lacks, their later edits, and any that are too far down to compare."""
        lacking, from_page = set(self.lacking), set(self.from_page)
        taken = {
            place: mark
            for place, mark in enumerate(self.rows)
            if mark.identity in lacking or mark.link in from_page
        }
        self.given = tuple(sorted({*self.given, *(mark.identity for mark in taken.values())}))
        self.from_page, self.lacking = tuple(mark.link for mark in taken.values()), ()
        return [*(rows[place] for place in taken), *rows[len(self.rows) :]]

    def _note_unusable(self, reason: str, now: float) -> None:
        self.verdict, self.reason, self.judged_at, self.lacking = "unusable", reason, now, ()

    def describe(self) -> str:
        if not self.rows:
            return f"its feed {self.url} is read, since the page has no list of its own"
        if self.uses_feed:
            return f"its feed {self.url} is read" + (f", since that {self.reason}" if self.reason else "")
        return f"the page's own list is read, since its feed {self.url} {self.reason}"


class ListRecord(Struct, omit_defaults=True):
    reading: int  # see reading_of
    feed: FeedChoice | None = None
    other_links: tuple[int, ...] = ()  # see Listing
    has_given_rows: bool = False
    shown: tuple[int, ...] = ()  # the identities of the last rows that it had

    def note_shown(self, rows: Sequence[Offer]) -> bool:
        """Says whether so many are new that there may be more on the next page."""
        before, self.shown = set(self.shown), tuple(mark.identity for mark in mark_rows(rows))
        return bool(before) and before.isdisjoint(self.shown[-_LAST_ROWS:])

    def may_stand_in(self, feed_url: str | None) -> bool:
        """For a list that has fallen empty, only a feed that is known to carry its items."""
        return not self.shown or bool(
            self.feed and (self.feed.url, self.feed.verdict) == (feed_url, "carries")
        )

    def is_a_menu(self, rows: Sequence[Offer]) -> bool:
        """When a list falls empty, the next best is one that has stood beside it all along."""
        if not (rows and self.other_links):
            return False
        others = set(self.other_links)
        return sum(link_mark(link_of(row)) in others for row in rows) >= _MOST_OF_A_MENU * len(rows)


def reading_of(source: Source) -> int:
    """A hash of what decides which list is read. When that is edited, all is learnt anew."""
    return fingerprint(f"{source.url} {source.match} {source.read_as} {source.fetch}")

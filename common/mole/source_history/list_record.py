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


class FeedChoice(Struct, omit_defaults=True):
    url: str
    verdict: Literal["untried", "carries", "unrelated", "unusable"] = "untried"
    reason: str = ""  # goes on from "its feed"
    judged_at: float = 0
    rows: tuple[RowMark, ...] = ()  # the page's latest
    is_compared: bool = False  # with those
    lacking: tuple[int, ...] = ()  # see Comparison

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
        carries, self.lacking, self.reason = compare(self.rows, entries)
        self.verdict, self.judged_at, self.is_compared = "carries" if carries else "unrelated", now, True

    def note_failure(self, reason: str, now: float) -> None:
        self._note_unusable(f"cannot be read ({reason[:_LONGEST_REASON]})", now)

    def lacking_among(self, rows: Sequence[Offer]) -> list[Offer]:
        lacking = set(self.lacking)
        return [row for row in rows if link_mark(link_of(row)) in lacking] if lacking else []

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

    def is_a_menu(self, rows: Sequence[Offer]) -> bool:
        """When a list falls empty, the next best is one that has stood beside it all along."""
        if not (rows and self.other_links):
            return False
        others = set(self.other_links)
        return sum(link_mark(link_of(row)) in others for row in rows) >= _MOST_OF_A_MENU * len(rows)


def reading_of(source: Source) -> int:
    """A hash of what decides which list is read. When that is edited, all is learnt anew."""
    return fingerprint(f"{source.url} {source.match} {source.read_as} {source.fetch}")

"""Asking a child process for a page's rules. The parent imports this, and so it imports no parser."""

from msgspec import Struct

from mole.messages import Body, RedirectChain
from mole.spec.model import Source
from mole_processor.workers.protocol import Analysis, Limits


class Comparison(Struct, frozen=True):
    """Of the rows that the rules give with those of automatic mode."""

    rows: int  # in automatic mode
    missing: int = 0
    extra: int = 0
    repeated: int = 0  # of the extra rows, those with the link of another
    is_reordered: bool = False
    other_values: dict[str, int] = {}  # by field, in how many rows
    misses_next_page: bool = False

    @property
    def has_the_same_rows(self) -> bool:
        """The same URLs in the same order, with the same titles and dates."""
        differs = self.missing or self.extra or self.is_reordered
        return not differs and self.other_values.keys().isdisjoint(("title", "published_at"))


class Suggestion(Struct, frozen=True, tag=True):
    source: Source
    comparison: Comparison
    feed: str | None = None  # that the page names


class Refresh(Struct, frozen=True, tag=True):
    """The page only leads to another."""

    redirects: RedirectChain


class SuggestRules(Analysis[Suggestion | Refresh], frozen=True):
    source: Source  # in automatic mode
    body: Body

    @property
    def readings(self) -> int:
        return 6

    def run(self, limits: Limits) -> Suggestion | Refresh:
        from mole_processor.suggesting.suggestion import suggest

        return suggest(self.source, self.body, limits)


class StatedUrl(Analysis[str | None], frozen=True):
    """Where a saved page says that it came from."""

    body: Body

    def run(self, limits: Limits) -> str | None:
        from mole_processor.suggesting.suggestion import stated_url

        return stated_url(self.body, limits)

"""The search page."""

from contextlib import suppress

from mole.errors import BadInput, NotFound
from mole.index.facets import FACETS, Counting, parse_utc_offset
from mole.index.highlighting import match_pattern
from mole.index.query_parser import with_any_word
from mole.storage.storage import Storage
from mole_admin.console.documents.base import ReaderPage
from mole_admin.console.documents.chart import day_name, periods
from mole_admin.console.documents.narrowing import NO_COLUMN, SearchUrl, choose_columns, toggled
from mole_admin.documents.search import MOST_COUNTED, Results, Search, find_in_a_whole_index
from mole_admin.web.base_handler import status_of

_IN_A_PAGE, _IN_A_FACET = 20, 8
_PARAMETERS = (
    "source",
    "since",
    "before",
    "changed_since",
    "where",
    "sort",
    "any",
    "distinct",
    "column",
    "count",
)


class SearchPage(ReaderPage):
    section = "Search"

    async def get(self) -> None:
        words = " ".join([*self.query_values("q"), *self.query_values("query")])
        url = SearchUrl(
            {"q": [words] if words else []} | {name: self.query_values(name) for name in _PARAMETERS}
        )
        try:
            enough = None if self.query_flag("count") else MOST_COUNTED
            counting = Counting(FACETS, _IN_A_FACET, self._utc_offset(), enough)
            search = (await self.query_search(_IN_A_PAGE))._replace(
                counting=counting, distinct=self.query_flag("distinct"), seeks_copies=False
            )
            (hits, has_more, counts), has_only_some_words = await self.storage.with_storage(_find, search)
        except (BadInput, NotFound) as error:
            self.set_status(status_of(error))
            self.render("documents/search.html", words=words, link=url, problem=str(error))
            return
        assert counts
        columns, offered = choose_columns(hits, url["column"])
        self.render(
            "documents/search.html",
            words=words,
            link=url,
            hits=hits,
            counts=counts,
            has_only_some_words=has_only_some_words,
            problem=None,
            search=search,
            pattern=match_pattern(search.where.query),
            columns=columns,
            column_links={name: url.with_(column=toggled(columns, name) or NO_COLUMN) for name in offered},
            periods=periods(counts.by["day"], counting.utc_offset),
            day_name=day_name,
            earlier=self.earlier_url(search.offset, _IN_A_PAGE),
            later=self.later_url(search, has_more),
        )

    def _utc_offset(self) -> int:
        """documents.js leaves it, so that the chart's days are the reader's."""
        with suppress(BadInput):
            return parse_utc_offset(self.get_cookie("mole_utc_offset") or "0")
        return 0


def _find(storage: Storage, search: Search) -> tuple[Results, bool]:
    """With True if no document has all the words, and these have only some."""
    results = find_in_a_whole_index(storage, search)
    some = search.where._replace(query=with_any_word(search.where.query))
    if (results.counts and results.counts.total) or some == search.where:
        return results, False
    return find_in_a_whole_index(storage, search._replace(where=some)), True

"""The links that narrow a search or widen it again, and the choice of columns. No I/O."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from mole.documents import Document
from mole.errors import BadInput
from mole.index.conditions import parse_condition
from mole.index.facets import Counts
from mole.index.terms import CUSTOM
from mole_admin.console.documents.values import custom_fields
from mole_admin.console.markup import label

_FACETS = {"source": "Sources", "site": "Sites", "tag": "Tags", "language": "Languages"}
_PERIODS = {
    "since": "First seen since",
    "before": "First seen before",
    "changed_since": "New or changed since",
}
_SIGNS = {"=": ":", "!=": " is not", ">=": " ≥", "<=": " ≤", ">": " >", "<": " <"}
_MOST_COLUMNS, _MOST_OFFERED = 4, 12
NO_COLUMN = "-"


class Choice(NamedTuple):
    value: str
    documents: int
    url: str
    is_chosen: bool


class Applied(NamedTuple):
    name: str
    value: str
    url_without: str


class SearchUrl:
    """A search's parameters. Every link that is made from them leads to a first page."""

    def __init__(self, parameters: Mapping[str, Sequence[str]]) -> None:
        self.parameters = {name: values for name, values in parameters.items() if name != "offset"}

    def __getitem__(self, name: str) -> Sequence[str]:
        return self.parameters.get(name, ())

    def with_(self, path: str = "/search", **changes: str | Iterable[str]) -> str:
        query = {name: values for name, values in (self.parameters | changes).items() if values}
        return f"{path}?{urlencode(query, doseq=True)}".removesuffix("?")

    def toggling(self, name: str, value: str) -> str:
        return SearchUrl({**self.parameters, name: toggled(self[name], value)}).with_()

    def of_an_alert(self) -> str:
        return SearchUrl({"query": self["q"], "source": self["source"], "where": self["where"]}).with_(
            "/alerts/new"
        )

    def facets(self, counts: Counts) -> Iterator[tuple[str, str, list[Choice]]]:
        """Only those that can narrow it, or already do."""
        for facet, heading in _FACETS.items():
            choices = [self._choice(facet, *pair) for pair in counts.by.get(facet, {}).items()]
            if any(each.is_chosen or each.documents < counts.total for each in choices):
                yield facet, heading, choices

    def applied(self) -> Iterator[Applied]:
        for name in "source", *_PERIODS, "where":
            for value in self[name]:
                shown = _condition(value) if name == "where" else (_PERIODS.get(name, "Source:"), value)
                yield Applied(*shown, self.toggling(name, value))

    def _choice(self, facet: str, value: str, count: int) -> Choice:
        name, given = ("source", value) if facet == "source" else ("where", f"{facet}={value}")
        return Choice(value, count, self.toggling(name, given), given in self[name])


def toggled(values: Sequence[str], value: str) -> list[str]:
    return [each for each in values if each != value] if value in values else [*values, value]


def choose_columns(hits: Sequence[Document], chosen: Sequence[str]) -> tuple[list[str], list[str]]:
    """The custom fields that are columns, and all that could be. Unasked, a column is at least half full."""
    counts = Counter(name for hit in hits for name in custom_fields(hit))
    offered = [name for name, _ in counts.most_common(_MOST_OFFERED)]
    usual = [name for name in offered if 2 * counts[name] >= len(hits)][:_MOST_COLUMNS]
    columns = [name for name in chosen if name != NO_COLUMN][:_MOST_OFFERED] if chosen else usual
    return columns, list(dict.fromkeys([*offered, *columns]))


def _condition(text: str) -> tuple[str, str]:
    try:
        name, operator, value = parse_condition(text)
    except BadInput:  # the page says what is wrong with it
        return "Where", text
    return label("tag" if name == "tags" else name.removeprefix(CUSTOM)) + _SIGNS[operator], value

"""Telling a list's new rows from what only stands among them, such as a header, a pager or an advert."""

from collections.abc import Sequence

from turbohtml import Element

from mole.documents import Fields
from mole_processor.content.html_tree import only_elements
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import url_key
from mole_processor.rule_search.page_parts import PageParts, is_an_advert
from mole_processor.rule_search.row_search import classes_of

PERHAPS, SURELY = 2, 3  # signs
_OPTIONAL = frozenset({"image", "summary", "tags"})


class NonItems:
    def __init__(self, known_rows: dict[Element, Fields], known: Known, parts: PageParts) -> None:
        """`known_rows` have the values that the new rules give them."""
        self._known, self._parts = known, parts
        classes = [classes_of(row) for row in known_rows]
        self._shared, self._seen = frozenset.intersection(*classes), frozenset.union(*classes)
        self._children = set.intersection(*map(_children, known_rows))
        self._due = {
            name
            for name in known.rules
            if known.always_has(name) and all(name in fields for fields in known_rows.values())
        }
        self._is_aside = any(map(parts.is_aside, known_rows))
        self._blocks = {row.parent for row in known_rows}
        self._has_adverts = any(map(is_an_advert, known_rows))

    def has_its_values(self, fields: Fields) -> bool:
        return self._due - _OPTIONAL <= fields.keys() and self._known.is_like_its_links(fields.get("url"))

    def signs(self, row: Element, fields: Fields) -> int:
        """How much speaks against a row's being an item."""
        url, classes, lacking = fields.get("url"), classes_of(row), self._due - fields.keys()
        sure: Sequence[object] = (
            lacking & {"url", "id"},
            is_an_advert(row) and not self._has_adverts,
            self._parts.is_aside(row) and not self._is_aside,
            self._children == {"td"} and _children(row) == {"th"},
        )
        if any(sure):
            return SURELY
        weak: Sequence[object] = (
            lacking - _OPTIONAL,
            len(lacking) > len(self._due) / 2,
            not self._shared <= classes or (classes and not self._seen),
            not self._children <= _children(row),
            url and not self._known.is_like_its_links(url),
        )
        was_no_item = isinstance(url, str) and url_key(url) in self._known.other_links
        return sum(map(bool, weak)) + was_no_item * (1 if row.parent in self._blocks else PERHAPS)


def _children(row: Element) -> set[str]:
    return {child.tag for child in only_elements(row)}

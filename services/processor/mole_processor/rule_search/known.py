"""The items that a list is known to have had."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from mole.documents import Fields
from mole.spec.model import Kind, Value
from mole_processor.rule_search.likeness import key_of, url_shape, url_shapes

_MOST_KEYS = 3
_LONGEST_KEY = 500


class Known:
    def __init__(
        self,
        kind: Kind,
        items: Iterable[Fields],
        other_links: frozenset[str] = frozenset(),
        from_other_pages: frozenset[str] = frozenset(),
        was_aside: bool = False,
        had_several_blocks: bool = False,
        rows_before: int = 0,
    ) -> None:
        """Of two items with one identity, the first stays."""
        self.rules = kind.typed_fields
        self.other_links = other_links  # the keys of links that stood on the page, and were no item's
        self.from_other_pages = from_other_pages  # fields that an item's own page may have replaced
        self.was_aside = was_aside  # the list is known to have stood in a sidebar or the like
        self.had_several_blocks = had_several_blocks or "," in str(kind.each or "")  # of several sorts
        self.rows_before = rows_before  # in the last page from before the break, if one is kept
        by_identity: dict[object, Fields] = {}
        for item in items:
            own = {name: item[name] for name in self.rules if item.get(name) not in (None, "", [])}
            by_identity.setdefault(self.identity(own), own)
        self.items = [item for item in by_identity.values() if item]
        self._counts = Counter(name for item in self.items for name in item)

    def identity(self, item: Fields) -> tuple[str, ...]:
        names = ["id"] if "id" in item else ["url"] if "url" in item else sorted(item)
        return tuple(key_of(item[name], self.rules[name]) for name in names if name in self.rules)

    def has(self, name: str) -> bool:
        return self._counts[name] > 0 or not self.items

    def share(self, name: str) -> float:
        return self._counts[name] / len(self.items) if self.items else 1

    def usually_has(self, name: str) -> bool:
        return self.share(name) >= 0.5

    def always_has(self, name: str) -> bool:
        return self._counts[name] == len(self.items) > 0

    def is_like_its_links(self, url: object) -> bool:
        return url_shape(url) in self._shapes

    @cached_property
    def _shapes(self) -> set[object]:
        return url_shapes(item.get("url") for item in self.items)

    @cached_property
    def keys(self) -> Sequence[tuple[str, dict[str, Fields]]]:
        """The fields that tell items apart best, each with the items by the values that only one has."""
        found = []
        for name, rule in self.rules.items():
            if rule.reads_the_page and not rule.many and (items := self._by_value(name, rule)):
                rank = ("title", "id", "url").index(name) + 1 if name in ("url", "id", "title") else 0
                is_a_text = rule.type not in ("date", "number")
                found.append(((len(items) > len(self.items) / 2, rank, is_a_text, len(items)), name, items))
        found.sort(key=lambda each: each[0], reverse=True)
        return [(name, items) for _, name, items in found[:_MOST_KEYS]]

    def _by_value(self, name: str, rule: Value) -> dict[str, Fields]:
        keyed = [(key_of(item[name], rule), item) for item in self.items if name in item]
        counts = Counter(key for key, _ in keyed)
        return {key: item for key, item in keyed if counts[key] == 1 and len(key) <= _LONGEST_KEY}

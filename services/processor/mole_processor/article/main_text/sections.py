"""The lines of a page that is built of sections or entries: its main part, less the boilerplate."""

import re
from collections import Counter, defaultdict

from mole_processor.article.layout import Box, Layout, Line
from mole_processor.article.main_text.boilerplate import boilerplate_lines
from mole_processor.article.main_text.prose import SHORTEST_PROSE, Prose
from mole_processor.article.main_text.stray_lines import is_a_stock_label
from mole_processor.article.page_type import PageType

_ENTRY_LINES, _FEWEST_ENTRIES = range(2, 26), 3
_MOST_LINKED_IN_AN_ENTRY = 0.9  # more, and it is a part of a menu
_LONGEST_OFFER, _LEAST_DESCRIPTION, _MOST_IN_OFFERS = 400, 100, 0.3
_MOST_ABOVE_THE_HEADLINE = 0.3
_SHORTEST_LINKED_TITLE = 20
_LONGEST_LABEL, _MOST_REPEATS = 25, 3
_COST_OF_A_SHORT_LINE, _COST_BELOW_A_PRODUCT = 10, 30
_DATA = frozenset({"pre", "td", "th", "tr"})
_ITEMS = frozenset({"li", "dd", *_DATA})
_PRICE = re.compile(r"[$€£¥₹]\s?\d|\d\s?(?:[€円元₽]|zł|kr|Kč)")
_DIGIT = re.compile(r"\d")


class Sections:
    def __init__(self, layout: Layout, headline: int | None, prose: Prose) -> None:
        self._layout, self._headline, self._prose = layout, headline, prose
        self._is_a_product = layout.page_type is PageType.PRODUCT
        self._region = layout.main or layout.boxes[-1]
        self._entries = self._find_entries()
        self.in_entries = {
            number
            for box in self._entries
            if prose.link_share(box) < _MOST_LINKED_IN_AN_ENTRY
            for number in range(box.start, box.end)
        }

    def lines(self) -> list[int]:
        region, prose = self._region, self._prose
        left_out = boilerplate_lines(self._layout, self._headline, prose, region)
        numbers = [each for each in range(region.start, min(region.end, prose.end)) if each not in left_out]
        if self._is_a_product:
            numbers = self._without_other_products(numbers)
        numbers = self._from_the_headline(numbers)
        if self._layout.page_type is not PageType.MANUAL:  # which gives the same steps for each system
            numbers = self._without_repeats(numbers)
        return self._up_to_the_last_content(numbers)

    def _find_entries(self) -> list[Box]:
        """Boxes of one kind, side by side, that each lead somewhere."""
        alike: defaultdict[object, list[Box]] = defaultdict(list)
        for box in self._layout.boxes:
            if box.end - box.start in _ENTRY_LINES and box.tag not in ("p", "ul"):
                alike[box.parent, box.kind].append(box)
        return [
            box
            for boxes in alike.values()
            if len(boxes) >= _FEWEST_ENTRIES
            for box in boxes
            if self._prose.link_share(box) and not box.holds(self._headline)
        ]

    def _without_other_products(self, numbers: list[int]) -> list[int]:
        """They stay where the page has little else, since it then lists a range of products."""
        prose, top = self._prose, self._headline or 0
        offers = {
            each for box in filter(self._is_an_offer, self._entries) for each in range(box.start, box.end)
        }
        first = next((number for number in numbers if number in offers and number > top), top)
        is_described = sum(prose.of_line[each] for each in numbers if top < each < first) > _LEAST_DESCRIPTION
        if is_described or prose.size_in(offers) < _MOST_IN_OFFERS * prose.size_in(numbers):
            return [number for number in numbers if number not in offers]
        return numbers

    def _is_an_offer(self, box: Box) -> bool:
        return self._prose.between(box.start, box.end) < _LEAST_DESCRIPTION or (
            self._prose.weight_of(box) < _LONGEST_OFFER
            and any(_PRICE.search(line.text) for line in self._layout.lines[box.start : box.end])
        )

    def _from_the_headline(self, numbers: list[int]) -> list[int]:
        if (headline := self._headline) is None:
            return numbers
        above = self._prose.weight_in(number for number in numbers if number < headline)
        is_at_the_top = above <= _MOST_ABOVE_THE_HEADLINE * self._prose.weight_in(numbers)
        return [
            number for number in numbers if number > headline or (number < headline and not is_at_the_top)
        ]

    def _without_repeats(self, numbers: list[int]) -> list[int]:
        """Pages have a copy of a section for each size of screen, and the same buttons in every entry."""
        lines = self._layout.lines
        counts = Counter(lines[number].text for number in numbers)
        seen: set[str] = set()
        kept = []
        for number in numbers:
            line = lines[number]
            if line.size >= _LONGEST_LABEL:
                is_a_repeat = line.text in seen
            else:
                is_a_repeat = counts[line.text] > _MOST_REPEATS and not _DIGIT.search(line.text)
            if (line.box.tag in _DATA or not is_a_repeat) and not is_a_stock_label(line):
                seen.add(line.text)
                kept.append(number)
        return kept

    def _up_to_the_last_content(self, numbers: list[int]) -> list[int]:
        """A page trails off in links and short lines, whether or not it calls them a footer."""
        lines = self._layout.lines
        counts = Counter(lines[number].text for number in numbers)
        cost = _COST_BELOW_A_PRODUCT if self._is_a_product else _COST_OF_A_SHORT_LINE
        kept: list[int] = []
        gain = best = end = 0
        for number in numbers:
            line, is_in_an_entry = lines[number], number in self.in_entries
            if _is_a_button(line) and not (is_in_an_entry and counts[line.text] == 1):
                gain -= cost
                continue
            kept.append(number)
            is_content = is_in_an_entry or line.size >= SHORTEST_PROSE or line.box.tag in _ITEMS
            gain += line.size if is_content else -cost
            if gain > best:
                best, end = gain, len(kept)
        return kept[: end or None]


def _is_a_button(line: Line) -> bool:
    return line.size < min(_SHORTEST_LINKED_TITLE, line.linked * 2) and not line.heading

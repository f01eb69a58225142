"""An article's lines: the box with the most prose, and what continues it, less the boilerplate among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from mole_processor.article.layout import Box, Layout
from mole_processor.article.main_text.prose import Prose
from mole_processor.article.main_text.stray_lines import without_stray_lines
from mole_processor.article.page_type import PageType
from mole_processor.article.roles import Role

# What a line beside the densest box does for the case that the article goes on there.
_UNFAMILIAR_WORTH = 0.4  # of prose in another style
_UNFAMILIAR_UNPAID = 0.15  # of the box's prose: a standfirst or a note on the author is less than this
_COST_OF_A_SHORT_LINE = 10
_LEAST_GAIN = 40

_PANEL = re.compile(r"accordion|collaps|toggle|\btabs?\b|faq|answer|spoiler", re.IGNORECASE)
_LEAST_IN_A_PANEL = 60

# Shares of the densest box's prose.
_MOST_ABOVE_A_HEADLINE = 0.25
_MOST_IN_BOILERPLATE = 0.6
_LEAST_IN_A_USUAL_STYLE = 0.2


def story_lines(layout: Layout, headline: int | None, prose: Prose) -> list[int]:
    core = prose.densest_box()
    return _Article(layout, headline, prose, core).lines() if core else []


class _Article:
    def __init__(self, layout: Layout, headline: int | None, prose: Prose, core: Box) -> None:
        self._layout, self._headline, self._prose, self._core = layout, headline, prose, core
        self._around = list(core.lineage())
        self._whole = prose.between(core.start, core.end)
        self._boilerplate = self._find_boilerplate()

    def lines(self) -> list[int]:
        bounds, styles = self._bounds(), self._usual_styles()
        last = self._reach(range(self._core.end, bounds.end), styles, self._core.end - 1)
        reached = range(self._start(bounds, styles), min(last + 1, self._prose.end))
        numbers = [number for number in reached if number not in self._boilerplate]
        # A manual's lists of links are its contents and references, where an article's lead elsewhere.
        is_a_manual = self._layout.page_type is PageType.MANUAL
        return without_stray_lines(self._layout.lines, numbers, keep_links=is_a_manual)

    def _start(self, bounds: Box, styles: set[object]) -> int:
        start, headline = self._core.start, self._headline
        if headline is not None and self._core.holds(headline):
            is_at_the_top = self._prose.between(start, headline) <= self._whole * _MOST_ABOVE_A_HEADLINE
            return headline + 1 if is_at_the_top else start
        first = headline + 1 if headline is not None and bounds.start <= headline < start else bounds.start
        return self._reach(range(start - 1, first - 1, -1), styles, start)

    def _find_boilerplate(self) -> set[int]:
        """Boxes of one kind that hold most of the prose are the article, whatever they are called."""
        around, prose, content = set(self._around), self._prose, Role.CONTENT
        boxes = [
            box
            for box in self._layout.boxes
            if (box.role > content or box in prose.teasers)
            and box not in around
            and not self._is_a_panel(box)
        ]
        mass: defaultdict[object, int] = defaultdict(int)
        for box in boxes:
            if self._core.holds(box.start) and box.role is not Role.COMMENTS:
                mass[box.kind] += prose.between(box.start, box.end)
        return prose.disclaimers | {
            number
            for box in boxes
            if mass[box.kind] <= self._whole * _MOST_IN_BOILERPLATE or not prose.between(box.start, box.end)
            for number in range(box.start, box.end)
        }

    def _is_a_panel(self, box: Box) -> bool:
        """A part of the story that a click unfolds."""
        if box.role is not Role.COLLAPSED or not self._core.holds(box.start):
            return False
        has_prose = self._prose.between(box.start, box.end) >= _LEAST_IN_A_PANEL
        return has_prose and bool(
            _PANEL.search(box.classes) or box.element.attr("role") in ("tabpanel", "region")
        )

    def _bounds(self) -> Box:
        """The box that the article cannot reach beyond. A section may be one of several."""
        for box in self._around:
            is_wider = (box.start, box.end) != (self._core.start, self._core.end)
            adds_the_headline = is_wider and box.holds(self._headline) and box.tag != "section"
            if adds_the_headline or box.tag in ("article", "main"):
                return box
        return self._around[-1]

    def _usual_styles(self) -> set[object]:
        styles: Counter[object] = Counter()
        for number in range(self._core.start, self._core.end):
            if (prose := self._prose.of_line[number]) and number not in self._boilerplate:
                styles[_style(self._layout.lines[number].box)] += prose
        return {style for style, prose in styles.items() if prose >= self._whole * _LEAST_IN_A_USUAL_STYLE}

    def _reach(self, outwards: Iterable[int], styles: set[object], edge: int) -> int:
        """The farthest line that is worth reaching."""
        content = next(
            (box for box in self._around[1:3] if box.role is Role.CONTENT and not box.holds(self._headline)),
            None,
        )
        gain, best, unpaid = 0.0, float(_LEAST_GAIN), self._whole * _UNFAMILIAR_UNPAID
        for number in outwards:
            if number in self._boilerplate:
                continue
            line, prose = self._layout.lines[number], self._prose.of_line[number]
            if not prose:
                gain -= _COST_OF_A_SHORT_LINE + line.linked
            elif _style(line.box) in styles or (content and content.holds(number)):
                gain += prose
            else:
                unpaid -= prose * _UNFAMILIAR_WORTH
                if unpaid < 0:
                    gain, unpaid = gain - unpaid, 0
            if gain > best:
                best, edge = gain, number
        return edge


def _style(box: Box) -> object:
    parent = box.parent
    named = next((each.classes for each in parent.lineage() if each.classes), "") if parent else ""
    return box.tag, box.classes, parent and parent.tag, named

"""Where a page's prose is, and which box has the most of it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from mole_processor.article.layout import HEADINGS, Box, Layout, Line
from mole_processor.article.main_text.disclaimers import disclaimer_lines
from mole_processor.article.roles import Role

SHORTEST_PROSE = 30
_SHORT_LINE_WORTH = 0.3  # as in a poem
_TRUST = {Role.COMMENTS: 0.05, Role.BOILERPLATE: 0.25, Role.WIDGET: 0.25}
_TRUST_OF_OTHER_ROLES = 0.3
_TRUST_OF_CONTENT = 1.5
_TRUST_BEFORE_THE_HEADLINE = 0.3
_HALVED_AFTER = 3000  # letters of prose since the headline
_SHARE_BY_DISTANCE = (1, 0.55, 0.3)  # of a line's worth, for the boxes around it
_PART_OF_A_TEXT = frozenset(
    {"p", "li", "ul", "ol", "dl", "dd", "blockquote", "table", "tr", "pre", *HEADINGS}
)
_OPENS_THE_COMMENTS = re.compile(
    r"(?:\d+|one|no) (?:comments?|responses?|replies|thoughts? on|kommentare?|commentaires?|comentarios?)"
    r"(?: (?:on|to|zu|sur|en))?(?:$| ?[“\"«„:])|leave a (?:comment|reply)$|comments \(\d+\)$",
    re.IGNORECASE,
)
_LEAST_DOUBTED_TEXT = 200
_TEASER_LINES, _TEASER_PROSE, _TEASER_LINK, _FEWEST_TEASERS = range(2, 9), range(1, 500), 15, 3


class Prose:
    def __init__(self, layout: Layout, headline: int | None) -> None:
        self._lines, self._boxes, self._headline = layout.lines, layout.boxes, headline
        self.of_line = list(map(_prose, self._lines))
        self.disclaimers = disclaimer_lines(layout, headline)
        for number in self.disclaimers:
            self.of_line[number] = 0
        self._prose = [0, *accumulate(self.of_line)]
        self._size = [0, *accumulate([line.size for line in self._lines])]
        self._linked = [0, *accumulate([line.linked for line in self._lines])]
        self.teasers = self._find_teasers()
        self.end = self._start_of_comments()  # no article reaches this line

    def between(self, start: int, end: int) -> int:
        return self._prose[end] - self._prose[start]

    def size_in(self, numbers: Iterable[int]) -> int:
        return sum(self._lines[number].size for number in numbers)

    def weight_of(self, box: Box) -> float:
        """Its size, in which short links count for little."""
        return self._weight[box.end] - self._weight[box.start]

    def weight_in(self, numbers: Iterable[int]) -> float:
        return sum(self._weight[number + 1] - self._weight[number] for number in numbers)

    @cached_property
    def _weight(self) -> list[float]:
        discounts = (
            line.linked * (1 - _SHORT_LINE_WORTH) * (line.size < SHORTEST_PROSE) for line in self._lines
        )
        return [0, *accumulate(line.size - less for line, less in zip(self._lines, discounts, strict=True))]

    def paragraphs_in(self, numbers: Iterable[int]) -> int:
        return sum(bool(self.of_line[number]) for number in numbers)

    def is_in_a_teaser(self, number: int) -> bool:
        return not self.teasers.isdisjoint(self._lines[number].box.lineage())

    def densest_box(self) -> Box | None:
        trust = self._trust()
        scores: defaultdict[Box, float] = defaultdict(float)
        for box, worth in self._worth(trust).items():
            span, distance = 1, 0
            holder: Box | None = box
            while holder and distance < len(_SHARE_BY_DISTANCE):
                is_wider = holder.end - holder.start > span and holder.tag not in _PART_OF_A_TEXT
                if is_wider or not holder.parent:
                    scores[holder] += worth * _SHARE_BY_DISTANCE[distance]
                    span, distance = holder.end - holder.start, distance + 1
                holder = holder.parent
        best = max(scores, key=lambda box: scores[box] * (1 - self.link_share(box) / 2), default=None)
        if best and self.between(best.start, best.end) < _LEAST_DOUBTED_TEXT:
            lines = self._lines[best.start : best.end]
            if not any(trust[line.box] >= 1 and (_prose(line) or _is_verse(line)) for line in lines):
                return None
        return best

    def _trust(self) -> dict[Box | None, float]:
        trust: dict[Box | None, float] = {None: 1.0}
        for box in reversed(self._boxes):
            own = trust[box.parent]
            if box.role is Role.CONTENT:
                own = min(_TRUST_OF_CONTENT, own * 2)
            elif (box.role or box in self.teasers) and not box.holds(self._headline):
                own = min(own, _TRUST.get(box.role, _TRUST_OF_OTHER_ROLES))
            trust[box] = own
        return trust

    def _worth(self, trust: dict[Box | None, float]) -> dict[Box, float]:
        """An article starts soon after its headline. Comments and teasers come later."""
        headline, since_headline = self._headline, 0.0
        worths: defaultdict[Box, float] = defaultdict(float)
        for number, (line, prose) in enumerate(zip(self._lines[: self.end], self.of_line, strict=False)):
            box = line.box
            if number == headline or number in self.disclaimers or not (prose or _is_verse(line)):
                continue
            worth = (prose or line.size * _SHORT_LINE_WORTH) * trust[box]
            if headline is not None and number < headline:
                worth *= _TRUST_BEFORE_THE_HEADLINE
            elif headline is not None:
                worth, since_headline = worth / (1 + since_headline / _HALVED_AFTER), since_headline + worth
            is_plain_paragraph = box.end - box.start == 1 or box.tag in _PART_OF_A_TEXT
            worths[box.parent if is_plain_paragraph and box.parent else box] += worth
        return worths

    def _start_of_comments(self) -> int:
        for number in range(self._headline or 0, len(self._lines)):
            line = self._lines[number]
            is_heading = line.box.tag in HEADINGS and not line.linked and _OPENS_THE_COMMENTS.match(line.text)
            if is_heading and self.between(self._headline or 0, number) >= _LEAST_DOUBTED_TEXT:
                return number
        return len(self._lines)

    def link_share(self, box: Box) -> float:
        linked = self._linked[box.end] - self._linked[box.start]
        return linked / (self._size[box.end] - self._size[box.start])

    def _find_teasers(self) -> set[Box]:
        """Boxes side by side, each with a linked headline and a little prose."""
        alike: defaultdict[object, list[Box]] = defaultdict(list)
        for box in self._boxes:
            if (
                box.end - box.start in _TEASER_LINES
                and self.between(box.start, box.end) in _TEASER_PROSE
                and box.tag not in ("p", "blockquote", "tr")
                and any(
                    line.linked >= max(_TEASER_LINK, line.size * 0.9)
                    for line in self._lines[box.start : box.end]
                )
            ):
                alike[box.parent, box.kind].append(box)
        return {box for boxes in alike.values() if len(boxes) >= _FEWEST_TEASERS for box in boxes}


def _prose(line: Line) -> int:
    plain = line.size - line.linked
    return plain if plain >= SHORTEST_PROSE and plain > line.linked and line.box.tag not in HEADINGS else 0


def _is_verse(line: Line) -> bool:
    return line.box.tag == "p" and not line.linked

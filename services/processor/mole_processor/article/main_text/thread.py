"""A thread's lines: every post, with who wrote it and when.

One template makes all the posts. So their bodies are the tightest boxes of one kind that hold most of the
prose, and that stand apart, with the authors' details between them.
"""

import re
from collections import defaultdict
from itertools import accumulate, islice, pairwise

from mole_processor.article.layout import HEADINGS, Box, Layout, Line
from mole_processor.article.main_text.prose import Prose
from mole_processor.article.roles import Role

_LEAST_SHARE = 0.7  # of the text that the fullest kind of box holds
_LEAST_APART = 0.6  # of the boxes of a kind
_WORTH_OF_THE_LONGEST = 0.3  # since one long box does not make a kind
_WORTH_OF_A_SHORT_LINE = 0.1
_LONGEST_NAME, _LONGEST_DATE, _LONGEST_BYLINE, _SHORTEST_QUOTE = 30, 60, 120, 25
_LEAST_DATED, _FEW_LINES = 0.4, 3
_MOST_LOST = 0.15  # of prose, beside that of posts with no dates
_SHORTEST_OPENING = 60
_FEWEST_POSTS, _FEWEST_LINES_IN_A_POST, _DEEPEST_IN_A_POST = 3, 3, 12
_MOST_DETAILS = 25  # lines above a post
_DATE = re.compile(r"\b(?:19|20)\d\d\b|\d:\d\d")
_STAMP = re.compile(  # a vaguer date, or what stands beside one that a script fills in
    r"\b(?:ago|wrote|posted|hace|vor \d+|il y a|назад|\d+ ?(?:[dhy]|yr|mo))\b|前|\d\d[/.-]\d\d|^#\d"
)
_DIGITS = re.compile(r"\d+")
_SIGNATURE = re.compile(r"signature", re.IGNORECASE)
_NEVER_A_POST = frozenset({"pre", "ul", "ol", *HEADINGS})
_NO_PART_OF_A_POST = frozenset({Role.BOILERPLATE, Role.COLLAPSED, Role.HIDDEN})


def thread_lines(layout: Layout, headline: int | None, prose: Prose) -> list[int]:
    lines, left_out = layout.lines, _boilerplate(layout, headline, prose)
    if not (posts := _post_bodies(layout, headline, prose, left_out)):
        return []
    top = (
        headline + 1 if headline is not None and headline < posts[0].start else posts[0].start - _MOST_DETAILS
    )
    numbers = [] if headline is None else _opening_post(range(headline + 1, posts[0].start), prose, left_out)
    top = numbers[-1] + 1 if numbers else max(0, top)
    timed = {line for line, _ in layout.times}
    said = {lines[number].text for number in numbers}
    dated = 0
    for post in posts:
        numbers += _author_and_date(lines, range(max(top, post.start - _MOST_DETAILS), post.start), timed)
        around = range(max(top, post.start - _MOST_DETAILS), min(post.end + _FEW_LINES, len(lines)))
        dated += any(each in timed or _dates_a_post(lines[each]) for each in around)
        for number in range(post.start, post.end):
            line = lines[number]
            is_quoted = line.size >= _SHORTEST_QUOTE and line.text in said
            if not (is_quoted or number in left_out):
                numbers.append(number)
                said.add(line.text)
        top = post.end
    # A committee's page may be called a forum or a board, and have sections that are alike.
    lost = sum(
        size
        for each, size in enumerate(prose.of_line)
        if each not in left_out and lines[each].text not in said
    )
    is_all = lost <= _MOST_LOST * sum(prose.of_line[each] for each in numbers)
    return numbers if is_all or dated >= _LEAST_DATED * len(posts) else []


def is_a_post(layout: Layout, core: int, headline: int | None) -> bool:
    """Whether this line is in the first of several dated posts of one kind, as no article is."""
    timed = {line for line, _ in layout.times}
    for box in islice(layout.lines[core].box.lineage(), _DEEPEST_IN_A_POST):
        if box.holds(headline) or not box.parent:
            break
        if not box.classes or box.end - box.start < _FEWEST_LINES_IN_A_POST:
            continue
        alike = [each for each in layout.boxes if each.parent is box.parent and each.kind == box.kind]
        if len(alike) >= _FEWEST_POSTS and all(
            _is_signed(layout, each, timed) for each in alike[:_FEWEST_POSTS]
        ):
            return True
    return False


def _is_signed(layout: Layout, post: Box, timed: set[int]) -> bool:
    """It names its author and its date. A teaser may too, but has a title."""
    lines, numbers = layout.lines, range(post.start, post.end)
    has_a_title = any(lines[each].heading and lines[each].size > _LONGEST_NAME for each in numbers)
    return not has_a_title and len(_author_and_date(lines, numbers, timed)) == 2


def _boilerplate(layout: Layout, headline: int | None, prose: Prose) -> set[int]:
    """A box that holds the replies is none, whatever its name."""
    half = prose.between(0, len(layout.lines)) / 2
    main = layout.main
    found = set() if not main else {*range(main.start), *range(main.end, len(layout.lines))}
    for box in layout.boxes:
        if box.role in _NO_PART_OF_A_POST or _SIGNATURE.search(box.classes):
            is_large = box.role is not Role.HIDDEN and prose.between(box.start, box.end) > half
            is_a_wrapper = is_large and box.start - (headline or 0) < _MOST_DETAILS
            if not (is_a_wrapper or box.holds(headline)):
                found.update(range(box.start, box.end))
    return found


def _post_bodies(layout: Layout, headline: int | None, prose: Prose, left_out: set[int]) -> list[Box]:
    worths = (
        0
        if number in left_out
        else prose.of_line[number] or (line.size - line.linked) * _WORTH_OF_A_SHORT_LINE
        for number, line in enumerate(layout.lines)
    )
    worth = [0, *accumulate(worths)]
    kinds: list[tuple[float, list[Box]]] = []
    for boxes in _alike(layout):
        boxes = [box for box in boxes if not left_out.issuperset(range(box.start, box.end))]
        apart = sum(one.end < other.start for one, other in pairwise(boxes))
        if apart and apart >= _LEAST_APART * (len(boxes) - 1):
            each = [worth[box.end] - worth[box.start] for box in boxes]
            kinds.append((sum(each) - max(each) * (1 - _WORTH_OF_THE_LONGEST), boxes))
    least = max((weight for weight, _ in kinds), default=0) * _LEAST_SHARE
    return min(
        (boxes for weight, boxes in kinds if weight >= least > 0),
        key=lambda boxes: sum(box.end - box.start for box in boxes) / len(boxes),
        default=[],
    )


def _alike(layout: Layout) -> list[list[Box]]:
    """Of boxes of one kind that are nested, as quotes are, the outermost."""
    alike: defaultdict[object, list[Box]] = defaultdict(list)
    for box in layout.boxes:
        name = box.kind[1] or box.element.attr("id") or ""
        if box.parent and box.tag not in _NEVER_A_POST and (name or box.tag != "p"):
            boxes = alike[box.tag, _DIGITS.sub("", name) or box.parent.kind]
            while boxes and boxes[-1].start >= box.start:
                boxes.pop()
            boxes.append(box)
    return [boxes for boxes in alike.values() if len(boxes) > 1]


def _opening_post(above: range, prose: Prose, left_out: set[int]) -> list[int]:
    """Some forums give it a template of its own."""
    kept = [number for number in above if number not in left_out]
    paragraphs = [number for number in kept if prose.of_line[number] >= _SHORTEST_OPENING]
    return [number for number in kept if paragraphs and paragraphs[0] <= number <= paragraphs[-1]]


def _author_and_date(lines: list[Line], above: range, timed: set[int]) -> list[int]:
    dates = [
        number
        for number in above
        if lines[number].size <= _LONGEST_DATE and (number in timed or _DATE.search(lines[number].text))
    ]
    names = [number for number in above if _may_be_a_name(lines[number])]
    marked = [number for number in names if _is_in_a_byline(lines[number])]
    return sorted(
        {
            *([n for n in dates if n in timed] or dates)[-1:],
            *(marked or [n for n in names if lines[n].linked])[:1],
        }
    )


def _dates_a_post(line: Line) -> bool:
    return line.size <= _LONGEST_BYLINE and bool(_DATE.search(line.text) or _STAMP.search(line.text))


def _may_be_a_name(line: Line) -> bool:
    return 1 < line.size <= _LONGEST_NAME and line.text[0].isalpha()


def _is_in_a_byline(line: Line) -> bool:
    return line.box.role is Role.BYLINE or bool(line.box.parent and line.box.parent.role is Role.BYLINE)

"""What a page's main part has beside its content: filters, reviews, small print and other offers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from mole_processor.article.layout import Box, Layout
from mole_processor.article.main_text.prose import Prose
from mole_processor.article.page_type import PageType
from mole_processor.article.roles import LONGEST_NAMES, Role

_CONTROLS = re.compile(r"filter|facet|refine|\bsort|drawer|currency|announce", re.IGNORECASE)
_NOT_FOR_READING = re.compile(r"disclaim|footnote|legal|illustration|mock-?up", re.IGNORECASE)
_BESIDE_A_PRODUCT = re.compile(
    r"(?<![Pp])review|Review|[fF]eedback|[tT]estimonial|upsell|cross-?sell|recently|similar|shipping|delivery"
)
_HEADS_OTHER_PAGES = re.compile(
    r"you (?:may|might) (?:also )?(?:like|be interested)|related|similar|recently viewed"
    r"|(?:customers|people) (?:also|who)|frequently bought|recommended|more from"
    r"|subscribe|sign up|newsletter",
    re.IGNORECASE,
)
_HEADS_REVIEWS = re.compile(r".{0,20}\b(?:reviews|ratings)\b.{0,25}$|customers say", re.IGNORECASE)
_DESCRIPTION = re.compile(r"description|product-?_*details|specification|accordion", re.IGNORECASE)
_LONGEST_HEADING, _LONGEST_DESCRIPTION = 60, 40
_LEAST_PROSE = 0.4  # of a box that is collapsed, or named as a control is, and yet is content
_MOST_IN_BOILERPLATE = 0.5  # of the main part: a larger box is misnamed
_FEWEST_IN_A_MENU, _LONGEST_IN_A_MENU, _LEAST_LINKED_IN_A_MENU = 3, 25, 0.8
_SITE_HEADER_LINES, _LEAST_OWN_TEXT = 5, 200


def boilerplate_lines(layout: Layout, headline: int | None, prose: Prose, region: Box) -> set[int]:
    is_a_product = layout.page_type is PageType.PRODUCT
    is_an_article = layout.page_type is PageType.ARTICLE
    top, found = headline or 0, set(prose.disclaimers)
    suspects: defaultdict[object, list[Box]] = defaultdict(list)
    for box in layout.boxes:
        if not region.holds(box.start) or box.holds(headline):
            continue
        # Readers may write more than the page did.
        is_by_readers = box.role is Role.COMMENTS and (is_an_article or prose.between(top, box.start) > 0)
        is_the_sites = box.tag == "footer" and box.role is not Role.ABOUT
        if is_by_readers or is_the_sites or (is_a_product and _is_beside_a_product(box)):
            found.update(range(box.start, box.end))
        elif (
            _is_marked_so(box, prose)
            or _is_a_menu(box, prose)
            or _is_headed_so(box, layout, is_a_product)
            or (box.tag == "header" and not region.parent and box.start < (top or _SITE_HEADER_LINES))
        ):
            # Cards of one kind are weighed together, since they may be what the page lists.
            is_a_card = box.role is Role.BOILERPLATE and box.classes and not is_a_product
            suspects[(box.classes, box.parent and box.parent.kind) if is_a_card else box].append(box)
    if is_a_product:
        found.update(_below_other_headings(layout, top, region))
    for boxes in suspects.values():
        if _is_a_filter(boxes[0]) or not _may_be_misnamed(boxes, top, prose, region):
            found.update(number for box in boxes for number in range(box.start, box.end))
    return found - _description_lines(layout, prose) if is_a_product else found


def _below_other_headings(layout: Layout, top: int, region: Box) -> Iterator[int]:
    """The lines from a heading of reviews or other products to the next one that is as large."""
    until = None
    for number in range(top + 1, region.end):
        line = layout.lines[number]
        if (rank := line.heading) and (not until or rank <= until):
            is_other = _HEADS_OTHER_PAGES.match(line.text) or _HEADS_REVIEWS.match(line.text)
            until = rank if is_other and line.size <= _LONGEST_HEADING else None
        if until:
            yield number


def _description_lines(layout: Layout, prose: Prose) -> set[int]:
    """Shops put a product's description in a drawer, a tab or a pop-up."""
    return {
        number
        for box in layout.boxes
        if box.end - box.start <= _LONGEST_DESCRIPTION
        and prose.between(box.start, box.end) >= _LEAST_OWN_TEXT
        and _DESCRIPTION.search(box.classes)
        and not any(each.role is Role.COMMENTS or _is_beside_a_product(each) for each in box.lineage())
        for number in range(box.start, box.end)
    }


def _is_a_filter(box: Box) -> bool:
    """However long it is. A box around both the filters and the entries has pictures."""
    return bool(
        _CONTROLS.search(box.classes)
        and box.element.select_one("input")
        and not box.element.select_one("a img")
    )


def _may_be_misnamed(boxes: list[Box], top: int, prose: Prose, region: Box) -> bool:
    """They have most of the text, and do not merely stand above a headline with text of its own."""
    is_above = boxes[-1].end <= top < region.end and prose.between(top, region.end) >= _LEAST_OWN_TEXT
    return not is_above and sum(map(prose.weight_of, boxes)) >= _MOST_IN_BOILERPLATE * prose.weight_of(region)


def _is_marked_so(box: Box, prose: Prose) -> bool:
    if box.tag == "form" or (box.role >= Role.BOILERPLATE and box.role is not Role.COLLAPSED):
        return True
    if box.role is Role.COLLAPSED and box.element.select_one("td, dd, pre"):
        return False  # a tab of details
    is_a_control, is_not_for_reading = named_as(box.classes[:LONGEST_NAMES])
    if box.role is Role.COLLAPSED or is_a_control:
        return prose.between(box.start, box.end) < _LEAST_PROSE * prose.weight_of(box)
    return is_not_for_reading or box.element.attr("role") == "img"


@lru_cache(maxsize=4096)  # many boxes share their classes
def named_as(classes: str) -> tuple[bool, bool]:
    return bool(_CONTROLS.search(classes)), bool(_NOT_FOR_READING.search(classes))


def _is_beside_a_product(box: Box) -> bool:
    return bool(_BESIDE_A_PRODUCT.search(f"{box.classes} {box.element.attr('id')}"))


def _is_a_menu(box: Box, prose: Prose) -> bool:
    return (
        box.tag == "ul"
        and (count := box.end - box.start) >= _FEWEST_IN_A_MENU
        and prose.weight_of(box) < count * _LONGEST_IN_A_MENU
        and prose.link_share(box) > _LEAST_LINKED_IN_A_MENU
    )


def _is_headed_so(box: Box, layout: Layout, is_a_product: bool) -> bool:
    first = layout.lines[box.start]
    if box.end - box.start < 2 or not first.heading or first.size > _LONGEST_HEADING:
        return False
    return bool(_HEADS_OTHER_PAGES.match(first.text) or (is_a_product and _HEADS_REVIEWS.match(first.text)))

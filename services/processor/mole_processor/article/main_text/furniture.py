"""What a page's main part has beside its content: filters, reviews, small print and other offers."""

import re

from mole_processor.article.layout import Box, Layout
from mole_processor.article.main_text.prose import Prose
from mole_processor.article.page_type import PageType
from mole_processor.article.roles import Role

_CONTROLS = re.compile(r"filter|facet|refine|\bsort|drawer|currency|announce", re.IGNORECASE)
_SMALL_PRINT = re.compile(r"disclaim|footnote|legal", re.IGNORECASE)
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
_LONGEST_HEADING = 60
_LEAST_PROSE = 0.4  # of a box that is collapsed, or named as a control is, and yet is content
_MOST_IN_FURNITURE = 0.5  # of the main part: a larger box is misnamed
_FEWEST_IN_A_MENU, _LONGEST_IN_A_MENU, _LEAST_LINKED_IN_A_MENU = 3, 25, 0.8
_SITE_HEADER_LINES, _LEAST_OWN_TEXT = 5, 200


def furniture_lines(layout: Layout, headline: int | None, prose: Prose, region: Box) -> set[int]:
    is_a_product = layout.page_type is PageType.PRODUCT
    top, found = headline or 0, set(prose.disclaimers)
    for box in layout.boxes:
        if not region.holds(box.start) or box.holds(headline):
            continue
        # Readers may write more than the page did.
        is_by_readers = box.role is Role.COMMENTS and prose.between(top, box.start) > 0
        is_sure = is_by_readers or box.tag == "footer" or (is_a_product and _is_beside_a_product(box))
        is_likely = (
            _is_marked_so(box, prose)
            or _is_a_menu(box, prose)
            or _is_headed_so(box, layout, is_a_product)
            or (box.tag == "header" and not region.parent and box.start < (top or _SITE_HEADER_LINES))
        )
        if is_sure or (is_likely and not _may_be_misnamed(box, top, prose, region)):
            found.update(range(box.start, box.end))
    return found


def _may_be_misnamed(box: Box, top: int, prose: Prose, region: Box) -> bool:
    """It has most of the text, and does not merely stand above a headline with text of its own."""
    is_above = box.end <= top < region.end and prose.between(top, region.end) >= _LEAST_OWN_TEXT
    return not is_above and prose.weight_of(box) >= _MOST_IN_FURNITURE * prose.weight_of(region)


def _is_marked_so(box: Box, prose: Prose) -> bool:
    if box.tag == "form" or (box.role >= Role.BOILERPLATE and box.role is not Role.COLLAPSED):
        return True
    if box.role is Role.COLLAPSED or _CONTROLS.search(box.classes):
        return prose.between(box.start, box.end) < _LEAST_PROSE * prose.weight_of(box)
    return bool(_SMALL_PRINT.search(box.classes))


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

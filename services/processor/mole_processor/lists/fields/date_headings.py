"""A date that stands above a group of rows, or above them all."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Node, Text

from mole.text import one_line
from mole_processor.article.layout import HEADINGS
from mole_processor.content.html_text import UNSEEN_TAGS, readable_text
from mole_processor.content.html_tree import parent_of
from mole_processor.dates.words import fold
from mole_processor.lists.fields.date_columns import Form, Meaning, form_of, meaning_of
from mole_processor.lists.fields.parts import BLOCKS
from mole_processor.lists.found import ListedItem, Place

_FRAME = "nav, aside, form label, body > header, [role=banner], [role=navigation]"
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_A_SPAN = re.compile(r"\b(?:since|from|before|after|through|between|as of|today)\b")
_MOST_TEXTS, _MOST_STEPS, _MOST_LEVELS = 25, 400, 16  # between a heading and the row below it
_LONGEST_HEADING, _LONGEST_YEAR_HEADING = 100, 20


class Heading(NamedTuple):
    text: str
    place: Place
    scope: Node  # it stands for the rows in this


def find_date_headings(items: Sequence[ListedItem], undated: Sequence[int]) -> list[Heading | None]:
    """For the items of those numbers."""
    taken = _with_ancestors(items)
    for number in set(range(len(items))).difference(undated):
        taken.update(items[number].nodes)
    headings = _headings([items[number] for number in undated], taken, of_years=False)
    distinct = {heading.place: heading for heading in headings if heading}
    if len(distinct) == 1 and not _is_the_lists(*distinct.values()):
        return [None] * len(headings)
    return headings


def find_years(items: Sequence[ListedItem]) -> list[str | None]:
    """As an archive writes them above days that have none."""
    found = (
        heading and _YEAR.search(heading.text)
        for heading in _headings(items, _with_ancestors(items), of_years=True)
    )
    return [year[0] if year else None for year in found]


def _headings(items: Sequence[ListedItem], taken: set[Node], *, of_years: bool) -> list[Heading | None]:
    """All are of the same kind as the first. One of that kind with no date ends a group."""
    headings: list[Heading | None] = []
    current, kind = None, None
    for number, item in enumerate(items):
        if kind is None and number > 2:
            return [None] * len(items)
        if current and current.scope not in list(islice(item.row.ancestors, _MOST_LEVELS)):
            current = None
        for text, scope in islice(_texts_before(item, taken), _MOST_TEXTS):
            if not (element := _line_of(text, taken)) or (kind and _kind(element) != kind):
                continue
            if number and not kind and element.tag not in HEADINGS:
                continue  # it may be the date of the row before
            is_alone = element not in taken
            line = one_line(readable_text(element) if is_alone else text.data)
            is_dated = _is_a_year(line, element) if of_years else _is_a_day(line, element)
            if is_dated and ((frame := element.closest(_FRAME)) is None or frame in taken):
                current = Heading(line, Place(element, own_text=None if is_alone else text), scope)
                kind = _kind(element)
                break
            if kind and element.tag in HEADINGS:
                current = None
                break
        headings.append(current)
    return headings


def _with_ancestors(items: Sequence[ListedItem]) -> set[Node]:
    taken: set[Node] = set()
    for item in items:
        taken.add(item.row)
        for ancestor in item.row.ancestors:
            if ancestor in taken:
                break
            taken.add(ancestor)
    return taken


def _texts_before(item: ListedItem, taken: set[Node]) -> Iterator[tuple[Text, Node]]:
    """Backwards as far as the item before, each with the nearest node that holds both it and the row."""
    node: Node = item.row
    steps = 0
    for scope in islice(node.ancestors, _MOST_LEVELS):
        for sibling in node.previous_siblings:
            if sibling in taken:
                return
            waiting = [sibling]
            while waiting:
                each, steps = waiting.pop(), steps + 1
                if steps > _MOST_STEPS:
                    return
                if type(each) is Text and not each.data.isspace():
                    yield each, scope
                elif type(each) is Element and each.tag not in UNSEEN_TAGS:
                    waiting += each.children
        node = scope


def _line_of(text: Text, taken: set[Node]) -> Element | None:
    """The block that the text is in, or as much of that as holds no row."""
    element = text.parent if isinstance(text.parent, Element) else None
    while element and element.tag not in BLOCKS and (outer := parent_of(element)) and outer not in taken:
        element = outer
    return element


def _kind(element: Element) -> tuple[str, list[str]]:
    if element.tag == "p" and (stressed := element.select_one("b, strong")):
        return stressed.tag, []  # pages that are written by hand leave out some of the <p>
    return element.tag, (element.attr("class") or "").split()[:1] if element.tag == "div" else []


def _is_a_day(line: str, element: Element) -> bool:
    form = form_of(line) if len(line) <= _LONGEST_HEADING else Form.NONE
    if not form or (form is Form.VAGUE and element.tag not in HEADINGS) or len(_YEAR.findall(line)) > 1:
        return False
    label = fold(line)
    is_of_the_page = meaning_of(label) is Meaning.OTHER or re.search("updated|modified|更新", label)
    return not (is_of_the_page or (form is Form.WHOLE and _A_SPAN.search(label)))


def _is_a_year(line: str, element: Element) -> bool:
    return element.tag in HEADINGS and len(line) <= _LONGEST_YEAR_HEADING and bool(_YEAR.search(line))


def _is_the_lists(only: Heading) -> bool:
    """Many pages show today's date at their top."""
    element = only.place.element
    if element.tag in (*HEADINGS, "caption", "th", "dt") or meaning_of(fold(only.text)) > Meaning.UNSAID:
        return True
    is_beside_the_rows = element.parent == only.scope != element.closest("body")
    return is_beside_the_rows and element.matches("b, strong, :has(> b, > strong, > time)")

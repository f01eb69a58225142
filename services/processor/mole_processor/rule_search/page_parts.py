"""Signs that an element is not what a rule was for: a box beside the list, or an old price or the like."""

import re
from itertools import islice

from turbohtml import Element

from mole_processor.content.html_tree import only_elements
from mole_processor.lists.regions import Region, Regions
from mole_processor.selectors.steps import ancestors_of

_A_SELECTION = re.compile(
    r"most.?(?:read|viewed|popular|shared|commented)|popular|trending|related|recommended|you may also"
    r"|recently.?viewed|editor.?s.?picks?|top.?(?:stories|posts|reads)|meistgelesen|plus.lus|m[aá]s.le[ií]d"
    r"|热门|排行|推荐|相关",
    re.IGNORECASE,
)
_AN_ADVERT = re.compile(r"\b(?:ads?|advert\w*|sponsor\w*|promo(?:ted)?|banner)\b")
_AN_ALTERNATE = re.compile(
    r"\b(?:old|was|previous|former|original|regular|compare|rrp|msrp|strike\w*|updated?|modified|edited|revised)\b"
)
_STRUCK = frozenset({"del", "s", "strike"})
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "caption", "legend", "summary"})
_LONGEST_HEADING = 40


class PageParts:
    def __init__(self, root: Element) -> None:
        self._regions = Regions()
        self._length = len(root.text)
        self._aside: dict[Element, bool] = {}

    def is_aside(self, element: Element) -> bool:
        """In a menu, a sidebar, or a box such as "Most read"."""
        return any(map(self._is_a_box, ancestors_of(element)))

    def _is_a_box(self, element: Element) -> bool:
        if element not in self._aside:
            self._aside[element] = element.tag not in ("html", "body", "main") and self._judge(element)
        return self._aside[element]

    def _judge(self, element: Element) -> bool:
        before = islice(only_elements(element.previous_siblings), 1)
        for heading in (*before, *islice(only_elements(element), 1)):
            is_a_heading = heading.tag in _HEADINGS or heading.select_one("a, li, tr") is None
            if is_a_heading and heading.select_one("a") is None and heading.tag != "a":
                text = heading.text.strip()
                if len(text) < _LONGEST_HEADING and _A_SELECTION.search(text):
                    return True
        if element.tag in ("aside", "nav", "footer") or _A_SELECTION.search(names_of(element)):
            return True
        region = self._regions.of(element, element.tag, element.attr("class") or "")
        # A layout's wrapper is often named for the sidebar that it also holds.
        return region is not Region.CONTENT and len(element.text) < self._length / 2


def names_of(element: Element) -> str:
    return words_of(" ".join(element.attr(name) or "" for name in ("class", "id", "itemprop", "property")))


def words_of(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()


def is_an_advert(row: Element) -> bool:
    return bool(_AN_ADVERT.search(names_of(row)))


def names_an_alternate(text: str) -> bool:
    return bool(_AN_ALTERNATE.search(words_of(text)))


def is_an_alternate(element: Element, scope: Element, *, is_text: bool) -> bool:
    """An old price, or the date of an update. A text's own words say nothing about what it is."""
    holders = [] if element == scope else [element, *ancestors_of(element, below=scope)[:2]]
    if any(each.tag in _STRUCK or names_an_alternate(names_of(each)) for each in holders):
        return True
    return not is_text and bool(holders) and names_an_alternate(f"{label_of(element)} {element.text[:30]}")


def label_of(element: Element) -> str:
    """The end of the text that stands right before it."""
    for holder in element, *ancestors_of(element)[:3]:
        for node in islice(holder.previous_siblings, 4):
            if text := " ".join(node.text.split()):
                return text if len(text) <= _LONGEST_HEADING else ""
    return ""

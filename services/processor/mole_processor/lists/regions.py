"""Which part of a page an element is, by its tag, its role and the usual words in classes and ids."""

import re
from enum import IntEnum

from turbohtml import Element


class Region(IntEnum):
    """Of several, the highest counts."""

    CONTENT = 0
    SIDEBAR = 1  # or anything else that stands beside the content, such as comments and related links
    MENU = 2  # or the page's header or footer


_CONTENT, _SIDEBAR, _MENU = Region  # looking a member up is slow
_BY_TAG = {"nav": _MENU, "footer": _MENU, "menu": _MENU, "dialog": _MENU, "aside": _SIDEBAR}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "contentinfo", "banner", "menu", "menubar", "dialog"), _MENU),
    "complementary": _SIDEBAR,
}
_MENU_WORD = re.compile(
    r"(?:main|top|sub|side|left|right|mega|site|global|foot|page)?(?:nav|navi|navbar|navigation|menu|menus)"
    r"|footer|foot|breadcrumbs?|crumbs?|pagination|pager|paging|masthead|cookies?|consent|dropdown"
    r"|social|share|sharing|tagcloud|toc|navbox"
)
_SIDEBAR_WORD = re.compile(
    r"sidebar|aside|rail|related|relatedposts|recommended|recommendations|recirc|popular|trending"
    r"|comments|commentlist|blogroll"
)
# A class with one of these tells of a post's subject or of the page's state, not of what the element is.
_BESIDE_THE_POINT = frozenset(
    {"has", "with", "without", "no", "non", "not", "is", "tag", "category", "topic", "enabled", "open"}
)
_NAMED_FOR_THEIR_DATA = frozenset({"tr", "article", "a", "body", "main", "h1", "h2", "h3", "h4", "h5", "h6"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Regions:
    """For one page, whose classes repeat."""

    def __init__(self) -> None:
        self._known: dict[str, Region] = {"": _CONTENT}

    def of(self, element: Element, tag: str, classes: str) -> Region:
        region = _BY_TAG.get(tag) or _BY_ROLE.get(element.attr("role") or "", _CONTENT)
        if region or tag in _NAMED_FOR_THEIR_DATA:
            return region
        names = f"{classes} {name}" if (name := element.attr("id")) else classes
        if (named := self._known.get(names)) is None:
            named = self._known[names] = max(map(self._named, names.split()), default=_CONTENT)
        return named

    def _named(self, name: str) -> Region:
        if (region := self._known.get(name)) is None:
            words = [word.lower() for word in _WORD.findall(name)]
            region = _CONTENT
            if _BESIDE_THE_POINT.isdisjoint(words) and "[" not in name and ":" not in name:
                if any(map(_MENU_WORD.fullmatch, words)):
                    region = _MENU
                elif any(map(_SIDEBAR_WORD.fullmatch, words)):
                    region = _SIDEBAR
            self._known[name] = region
        return region

"""Which part of a page an element is, by its tag, its role and the usual words in classes and ids."""

import re
from enum import IntEnum

from turbohtml import Element


class Region(IntEnum):
    """Of several, the highest counts. A name is weaker evidence than a tag or a role."""

    CONTENT = 0
    HEADER = 1
    NAMED_MENU = 2
    NAMED_RELATED = 3
    NAMED_ASIDE = 4  # whatever else stands beside the content: a sidebar, comments, a pop-up
    FOOTER = 5
    ASIDE = 6
    MENU = 7


MENUS = frozenset({Region.HEADER, Region.NAMED_MENU, Region.FOOTER, Region.MENU})
TEXT_FOR_A_LINK_IN_A_MENU = 30

_CONTENT = Region.CONTENT  # looking a member up is slow
_BY_TAG = {
    **dict.fromkeys(("nav", "menu", "dialog"), Region.MENU),
    "aside": Region.ASIDE,
    "header": Region.HEADER,
    "footer": Region.FOOTER,
}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "contentinfo", "menu", "menubar", "dialog"), Region.MENU),
    "complementary": Region.ASIDE,
    "banner": Region.HEADER,
}
_BY_WORD = re.compile(
    r"(?P<NAMED_MENU>(?:main|top|sub|side|left|right|mega|site|global|foot|page)?(?:navi?|navigation|menus?)"
    r"(?:bar|box|list|items?)?|breadcrumbs?|crumbs?|pagination|dropdown|tagcloud|toc|facets?)"
    r"|(?P<NAMED_ASIDE>side(?:bar|col)|aside|rail|comments|commentlist|blogroll|cookies?|consent"
    r"|modal|popup)"
    r"|(?P<NAMED_RELATED>related|relatedposts|recommended|recommendations|recirc|popular|trending|share|sharing)"
    r"|(?P<FOOTER>footer|foot)|(?P<HEADER>header|masthead|topbar)"
)
_TELLING = re.compile(
    "nav|menu|crumb|pag[ie][nr]|dropdown|cloud|toc|facet|side|rail|comment|blogroll|cookie|consent|modal|popu"
    "|related|recom|recirc|trending|shar|foot|head|topbar"
)
_WHOLE_NAMES = {"side": Region.NAMED_ASIDE, "pager": Region.NAMED_MENU, "head": Region.HEADER}
# A class with one of these tells of a post's subject or of the page's state, not of what the element is.
_BESIDE_THE_POINT = frozenset(
    {"has", "with", "without", "no", "non", "not", "is", "tag", "category", "topic", "enabled", "open"}
)
_NAMED_FOR_THEIR_DATA = frozenset({"tr", "article", "a", "main", "h1", "h2", "h3", "h4", "h5", "h6"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Regions:
    """For one page, whose classes repeat."""

    def __init__(self) -> None:
        self._by_names: dict[str, Region] = {"": _CONTENT}
        self._by_name: dict[str, Region] = {}

    def of(self, element: Element, tag: str, classes: str) -> Region:
        if tag in _NAMED_FOR_THEIR_DATA:
            return _CONTENT
        if tag in _BY_TAG:
            return _BY_TAG[tag]
        if (role := element.attr("role")) in _BY_ROLE:
            return _BY_ROLE[role]
        names = f"{classes} {name}" if (name := element.attr("id")) else classes
        if (named := self._by_names.get(names)) is None:
            is_telling = _TELLING.search(names.lower())  # most are not, and this is quick
            named = self._by_names[names] = max(map(self._named, names.split())) if is_telling else _CONTENT
        return named

    def _named(self, name: str) -> Region:
        if (region := self._by_name.get(name)) is None:
            region = self._by_name[name] = _WHOLE_NAMES.get(name) or _region_named(name)
        return region


def _region_named(name: str) -> Region:
    words = [word.lower() for word in _WORD.findall(name)]
    if "[" in name or ":" in name or not _BESIDE_THE_POINT.isdisjoint(words):  # the first two are styles
        return _CONTENT
    found = filter(None, map(_BY_WORD.fullmatch, words))
    return max((Region[str(each.lastgroup)] for each in found), default=_CONTENT)

"""Which parts of a page are not worth walking. Leaving them closed saves most of the cost of a page."""

import re

from turbohtml import Element

from mole_processor.article.letters import size_of
from mole_processor.article.page_type import PageType
from mole_processor.article.roles import Role
from mole_processor.content.html_tree import own_texts, parent_of

_NEVER_CONTENT = frozenset({Role.BOILERPLATE, Role.COLLAPSED, Role.HIDDEN, Role.COMMENTS})
_CLOSED_ROLES = {
    PageType.ARTICLE: _NEVER_CONTENT | {Role.WIDGET},
    PageType.THREAD: _NEVER_CONTENT - {Role.COMMENTS},
}
_MENU = re.compile(r"\bnav|menu|header|footer", re.IGNORECASE)
_LONG_PARAGRAPH = 80
_LEAST_COLLAPSED_TEXT, _LEAST_TEXT_FOR_A_LINK = 200, 60


class ClosedBoxes:
    def __init__(self, body: Element, main: Element | None, page_type: PageType) -> None:
        self.roles = _CLOSED_ROLES.get(page_type, _NEVER_CONTENT)
        self._may_list = page_type in (PageType.LISTING, PageType.UNKNOWN)
        self._promising = _around_paragraphs(main if main and main.select_one("h1") else body)

    def is_worth_opening(self, element: Element, role: Role) -> bool:
        """Whether it may hold the text, though it has one of these roles."""
        if element in self._promising or (role is Role.COLLAPSED and _is_mostly_text(element)):
            return True
        # A listing's entries have the names of the teasers beside an article.
        return self._may_list and role is Role.BOILERPLATE and _may_hold_entries(element)


def _may_hold_entries(element: Element) -> bool:
    return (
        element.tag in ("div", "section", "ul", "li", "article")
        and not (_MENU.search(element.attr("class") or "") or element.attr("role"))
        and bool(element.select_one("img, h2, h3"))
    )


def _around_paragraphs(root: Element) -> set[Element]:
    """The elements that hold a long paragraph or a headline."""
    found: set[Element] = set()
    weighed: set[Element] = set()
    for node in root.select("p, br, h1"):
        tag = node.tag
        holder = parent_of(node) if tag == "br" else node
        if not holder or holder in weighed:
            continue
        weighed.add(holder)
        texts = holder.stripped_strings if tag == "p" else map(str.strip, own_texts(holder))
        if tag == "h1" or size_of("".join(texts)) >= _LONG_PARAGRAPH:
            while holder and holder not in found:
                found.add(holder)
                holder = parent_of(holder)
    return found


def _is_mostly_text(element: Element) -> bool:
    size = size_of("".join(element.stripped_strings))
    return size >= _LEAST_COLLAPSED_TEXT and size >= _LEAST_TEXT_FOR_A_LINK * len(element.select("a"))

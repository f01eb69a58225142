"""A page's parts: its headline, its content and its menus, and the links in them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from turbohtml import Document

from mole.urls import canonical
from mole_processor.content.html_tree import root_of
from mole_processor.lists.boxes import Box
from mole_processor.lists.link_targets import Target
from mole_processor.lists.regions import MENUS, TEXT_FOR_A_LINK_IN_A_MENU, Region
from mole_processor.lists.walk import walk
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.session_ids import without_sessions

_LINKS_IN_A_HEADER = 4
_HARDLY_ANY_TEXT = 300
_MOST, _NEARLY_ALL = 0.6, 0.8


class Outline:
    def __init__(self, tree: Document, context: PageContext, url: str) -> None:
        self.page = canonical(url)
        self.target = Target(self.page)
        body = tree.select_one("body") or root_of(tree)
        walked = walk(body)
        # A page that scripts build may have a plain copy for readers who run none.
        if walked.boxes[0].size < _HARDLY_ANY_TEXT and body.select_one("noscript a"):
            plain = walk(body, with_noscript=True)
            walked = plain if len(plain.anchors) > len(walked.anchors) + 2 else walked
        self.boxes, self.anchors, self.prose, self.dates, menu_hrefs = walked
        self.in_menus = self._resolve(context, menu_hrefs)
        self.links = [link for link in self.anchors if link.page and link.page != self.page]
        self.main = next((box for box in self.boxes if box.tag == "main" and box.size), None)
        self.headline = self._find_headline()
        self._settle_regions()
        self.in_menus |= {link.page for link in self.links if link.box.region in MENUS}
        # A menu has the page that it is on, and a list has not.
        self.paths_to_itself = {
            link.box.path for link in self.anchors if link.page == self.page and "#" not in link.href
        }

    @cached_property
    def has_a_pager(self) -> bool:
        return any(
            link.box.size < 3 and link.label.isdecimal() and link.target.is_a_further_page
            for link in self.links
        )

    @cached_property
    def in_the_content(self) -> Counter[str]:
        """The pages that it links to, less a site's usual ones."""
        links = (link for link in self.links if link.box.region is Region.CONTENT)
        return Counter(
            link.page for link in links if not (link.target.is_a_listing or link.target.is_a_front_page)
        )

    @cached_property
    def content_size(self) -> int:
        """Of the text outside menus, sidebars and the like."""
        whole = self.main or self.boxes[0]
        beside = (box for box in self.boxes if box.region and box.parent and not box.parent.region)
        return whole.size - sum(box.size for box in beside if whole.start <= box.start < whole.end)

    def _resolve(self, context: PageContext, menu_hrefs: list[str]) -> set[str]:
        """Gives the pages that those lead to."""
        hrefs = dict.fromkeys([*(link.href for link in self.anchors), *menu_hrefs])
        urls = {href: url for href in hrefs if (url := context.url(href))}
        resolved = {
            href: (url, canonical(url))
            for href, url in zip(urls, without_sessions(list(urls.values())), strict=True)
        }
        for link in self.anchors:
            link.url, link.page = resolved.get(link.href, ("", ""))
        return {resolved[href][1] for href in menu_hrefs if href in resolved}

    def _find_headline(self) -> Box | None:
        """A heading that is all a link is the site's name, or an item's."""
        within = self.main or self.boxes[0]
        for box in self.boxes:
            if box.tag == "h1" and box.size and within.start <= box.start < within.end:
                link = self.anchors[box.first_link] if box.end_link > box.first_link else None
                if not link or link.box.size < box.size or link.page in ("", self.page):
                    return box
        return None

    def _settle_regions(self) -> None:
        """Whatever holds the main part of the page is content, though its class may name a sidebar."""
        for box in _lineage(self.main):
            box.region = Region.CONTENT
        for box in _lineage(self.headline):
            if Region.HEADER < box.region <= Region.FOOTER:
                box.region = Region.CONTENT
        named = [box for box in self.boxes if box.region]
        parents: defaultdict[int, set[Box | None]] = defaultdict(set)
        for box in named:
            parents[box.path].add(box.parent)
        rest = self._size_after_the_headline(named)
        for box in self.boxes:
            if box.parent and (around := box.parent.region):
                if around > box.region:
                    box.region = around
            elif box.region and self._is_misnamed(box, len(parents[box.path]) > 1, rest):
                box.region = Region.CONTENT

    def _size_after_the_headline(self, named: list[Box]) -> int:
        """Without what is surely no content."""
        whole = self.main or self.boxes[0]
        start = reached = (self.headline or whole).start
        beside = 0
        for box in named:
            if box.region >= Region.NAMED_ASIDE and reached <= box.start < whole.end:
                beside, reached = beside + box.size, box.end
        return whole.end - start - beside

    def _is_misnamed(self, box: Box, is_repeated: bool, rest: int) -> bool:
        links, headline, whole = box.end_link - box.first_link, self.headline, self.main or self.boxes[0]
        # An item has a header and a footer too.
        if is_repeated and box.region in (Region.HEADER, Region.FOOTER):
            return True
        if box.region is Region.HEADER and (
            links < _LINKS_IN_A_HEADER or (self.main and box.start >= whole.start)
        ):
            return True
        # An element that is left open holds the rest of the page.
        holds_the_top = box.start <= headline.start < box.end if headline else not self.main
        if holds_the_top and box.size >= whole.size * _NEARLY_ALL and box.end_date > box.first_date:
            return True
        # A word such as "popular" or "pagination" may be said of the content itself.
        if box.region >= Region.NAMED_ASIDE or not headline or box.start >= whole.end:
            return False
        is_most = box.end - max(box.start, headline.start) >= rest * _MOST
        return is_most and box.size >= links * TEXT_FOR_A_LINK_IN_A_MENU


def _lineage(box: Box | None) -> Iterator[Box]:
    while box:
        yield box
        box = box.parent

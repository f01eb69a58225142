"""The links to articles on a hub: a list page that has no feed and no rules."""

import re
from typing import NamedTuple

from turbohtml import Document, Element

from mole.text import one_line
from mole.urls import canonical
from mole_processor.article.layout import HEADINGS, size_of
from mole_processor.article.roles import Role, Roles
from mole_processor.content.html_tree import parent_of
from mole_processor.discovery.link_filters import may_be_a_page, site_of
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.session_ids import without_sessions

_FURTHER_PAGE = re.compile(
    r"/(?:page|p[aá]gina|seite)[/_-]?\d+(?:/|\.\w+)?(?:\?|$)|/(?:index|list|default)(?:[_-]\d+)+\.\w+(?:\?|$)"
    r"|[?&](?:page[ds]?|offset|start)=",
    re.IGNORECASE,
)
_OTHER_LISTING = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|users?|profile|members?)(?:/[^/]*)?(?:/[a-z]+)?/?$"
    r"|/topics?/[a-z-]*/?$|(?:^|/archives?|/blog)/(?:19|20)\d\d/?$|/(?:19|20)\d\d(?:/\d\d?){1,2}/?$"
    r"|/(?:log-?(?:in|out)|sign-?(?:in|up|out)|register|subscribe|search|cart|account|feed|rss|archives?"
    r"|sitemap|member(?:list)?|about(?:-us)?|contact(?:-us)?|privacy(?:-policy)?|impressum"
    r"|terms(?:-of-\w+|-and-conditions)?)(?:/|\.\w+)?$|/cdn-cgi/",
    re.IGNORECASE,
)
_INDEX = re.compile(r"(?:^/|/(?:index|default)\.\w+)$", re.IGNORECASE)
_ID_QUERY = re.compile(r"(?:^|&)(?!cat)(?:\w*id|p|t)=", re.IGNORECASE)
_LISTING_QUERY = re.compile(r"(?:^|&)(?:sort|order|tag|cat\w*|author|share|replytocom)=", re.IGNORECASE)
_NAMES_ONE_THING = re.compile(r"/(?:19|20)\d\d[/-]\d\d?[/-]|\d{4,}|[/=_-]\d+(?:/|\.\w+)?$|(?:[^\W_]+[-_]){3}")
_SHORTEST_HEADLINE = 20
_BOILERPLATE_TAGS = frozenset({"nav", "footer", "aside"})


class _Link(NamedTuple):
    url: str
    folder: str
    is_headline: bool


def article_links(tree: Document, context: PageContext, hub: str, match: str | None) -> list[str]:
    """With `match`, every link outside the menus that it fits. Otherwise those that look like headlines."""
    site, hub, regions = site_of(hub), canonical(hub), _Regions(tree)
    anchors = [(each, url) for each in tree.select("a[href]") if (url := context.url(each.attr("href")))]
    links = []
    for (anchor, _), url in zip(anchors, without_sessions([url for _, url in anchors]), strict=True):
        page = canonical(url)
        address = page[url.index("/", 8) :]
        is_on_the_site = f".{site_of(url)}".endswith(f".{site}") and page != hub
        path, _, query = address.partition("?")
        if not (is_on_the_site and may_be_a_page(url)) or (
            _FURTHER_PAGE.search(address) and not _ID_QUERY.search(query)
        ):
            continue
        in_boilerplate, in_heading = regions.around(anchor)
        if in_boilerplate or (not re.search(match, url) if match else _is_a_listing(path, query)):
            continue
        label = one_line(anchor.text) or anchor.attr("title") or ""
        is_headline = match or in_heading or size_of(label) >= _SHORTEST_HEADLINE
        if is_headline or "#" not in url:  # such as a thread's last post
            folder = path.rstrip("/").rpartition("/")[0]
            links.append(_Link(url, folder, bool(is_headline or _NAMES_ONE_THING.search(address))))
    # A link with a short title counts if headlines link to the same folder.
    folders = {link.folder for link in links if link.is_headline and link.folder}
    return [link.url for link in links if link.is_headline or link.folder in folders]


def _is_a_listing(path: str, query: str) -> bool:
    if _OTHER_LISTING.search(_INDEX.sub("/", path)):
        return True
    if _ID_QUERY.search(query):
        return False
    is_a_sections_front = _INDEX.search(path) and not _NAMES_ONE_THING.search(
        f"{path}?{query}" if query.rpartition("=")[2].isdecimal() else path
    )
    return bool(is_a_sections_front or _LISTING_QUERY.search(query))


class _Regions:
    """Where on the page an element stands."""

    def __init__(self, tree: Document) -> None:
        self._roles = Roles()
        self._known: dict[Element, tuple[bool, bool]] = {}
        # Whatever holds the main part of the page is no boilerplate, though its class may name a sidebar.
        main = tree.select_one("main, [role=main]") or tree.select_one("h1")
        self._known |= dict.fromkeys(self._unknown_ancestors(main), (False, False))

    def around(self, anchor: Element) -> tuple[bool, bool]:
        """Whether it is in the page's boilerplate, and whether it is a heading."""
        chain = self._unknown_ancestors(anchor)
        parent = parent_of(chain[-1]) if chain else anchor
        by_tag, by_class = self._known.get(parent, (False, False)) if parent else (False, False)
        for node in reversed(chain):
            role = self._roles.of(node.tag, node)
            by_tag |= node.tag in _BOILERPLATE_TAGS or role is Role.COMMENTS
            by_class |= role is Role.BOILERPLATE
            self._known[node] = by_tag, by_class
        parent = parent_of(anchor)
        is_heading = bool(parent and parent.tag in HEADINGS) or anchor.select_one("h2, h3, h4") is not None
        return by_tag or (by_class and not is_heading), is_heading

    def _unknown_ancestors(self, node: Element | None) -> list[Element]:
        chain = []
        while node and node.tag not in ("body", "html") and node not in self._known:
            chain.append(node)
            node = parent_of(node)
        return chain

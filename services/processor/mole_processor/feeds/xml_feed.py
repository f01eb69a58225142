"""RSS, RDF and Atom. Feeds mix the three freely, so one reader takes them all."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice

from lxml import etree

from mole.errors import PageError
from mole.text import one_line
from mole_processor.content.xml_and_json import Element, local_name
from mole_processor.content.xml_stream import read_entries
from mole_processor.dates import parse_date
from mole_processor.dates.order import dates_in_numbers
from mole_processor.feeds.entry import FeedEntry
from mole_processor.feeds.repairs import repair_feed
from mole_processor.feeds.xml_text import plain, readable, untyped_title, without_entities
from mole_processor.normalizing.page_context import PageContext

_XML = "{http://www.w3.org/XML/1998/namespace}"
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_PREFIXES = {
    "purl.org/rss/1.0": "",
    "my.netscape.com/rdf/simple/0.9": "",
    "backend.userland.com/rss2": "",
    "www.w3.org/2005/atom": "atom:",
    "purl.org/atom/ns#": "atom:",
    "purl.org/dc/elements/1.1": "dc:",
    "purl.org/dc/terms": "dc:",
    "purl.org/rss/1.0/modules/content": "content:",
    "search.yahoo.com/mrss": "media:",
    "www.itunes.com/dtds/podcast-1.0.dtd": "itunes:",
    "www.w3.org/1999/xhtml": "xhtml:",
}
_ENTRIES = ("item", "entry", "atom:entry", "atom:item")
_PUBLISHED = (
    "pubdate",
    "atom:published",
    "published",
    "atom:issued",
    "issued",
    "dc:issued",
    "dc:date",
    "dc:created",
)
_UPDATED = ("atom:updated", "updated", "atom:modified", "modified", "dc:modified")
_CONTENT = (
    "content:encoded",
    "atom:content",
    "content",
    "xhtml:body",
    "fullitem",
    "full-text",
    "yandex:full-text",
)
_SUMMARY = (
    "description",
    "atom:summary",
    "summary",
    "dc:description",
    "media:description",
    "itunes:summary",
    "itunes:subtitle",
)
_ADDRESS_AND_NAME = re.compile(r"\S+@\S+ \((.+)\)|(.+?) [(<]\S+@\S+[)>]")
_WEB = ("http://", "https://")


class _Children:
    """An element's children, by their name with its usual prefix."""

    def __init__(self, parent: Element) -> None:
        self._by_name: defaultdict[str, list[Element]] = defaultdict(list)
        self._add(parent)
        for holder in ("media:group", "media:content"):
            for element in self.all(holder):
                self._add(element)

    def _add(self, parent: Element) -> None:
        for child in parent.iterchildren(etree.Element):
            self._by_name[_name(child)].append(child)

    def all(self, *names: str) -> list[Element]:
        return [child for name in names for child in self._by_name.get(name, ())]

    def texts(self, *names: str) -> list[str]:
        return [text for child in self.all(*names) if (text := plain(child))]

    def text(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "")

    def readable(self, *names: str) -> str:
        """Atom's and Media RSS's text is plain unless its type says otherwise. RSS's is HTML."""
        texts = (
            readable(child, "text" if name.startswith("atom:") or _is_plain_media(name, child) else "html")
            for name in names
            for child in self.all(name)
        )
        return next(filter(None, texts), "")


def _name(element: Element) -> str:
    return _usual_name(str(element.tag), element.prefix)


@lru_cache(maxsize=256)
def _usual_name(tag: str, own_prefix: str | None) -> str:
    namespace, _, name = tag.lower().rpartition("}")
    prefix = _PREFIXES.get(namespace.partition("//")[2].rstrip("/"))
    return (prefix if prefix is not None else f"{own_prefix}:" if own_prefix else "") + name


def _is_plain_media(name: str, element: Element) -> bool:
    return name.startswith("media:") and "</" not in (element.text or "")


def _attribute(element: Element, name: str) -> str:
    value = element.get(name)
    if value is None:
        value = next((value for key, value in element.items() if key.lower() == name.lower()), "")
    return value.strip()


def read_xml_feed(text: str, context: PageContext) -> list[FeedEntry]:
    return read_entries(text, _is_entry, partial(_entries, context), repair_feed)


def _is_entry(element: Element) -> bool:
    return local_name(element) in _ENTRIES and _name(element) in _ENTRIES


def _entries(context: PageContext, root: Element, outermost: Iterator[Element]) -> list[FeedEntry]:
    if local_name(root) not in ("rss", "feed", "rdf"):
        raise PageError('it is XML, but not a feed. Give the source rules under "pages" to read it')
    feed = _Children(next(iter(_Children(root).all("channel")), root))
    language = feed.text("language", "dc:language") or root.get(f"{_XML}lang")
    author = _author(feed) if feed.all("atom:author", "itunes:author") else ""
    # At any depth, since an element that is never closed takes in all that follow it.
    items = (item for each in outermost for item in filter(_is_entry, each.iter(etree.Element)))
    context = context.in_language(language)
    return [_entry(item, language, author, _based(context, item)) for item in items]


def _entry(item: Element, language: str | None, feed_author: str, context: PageContext) -> FeedEntry:
    children = _Children(item)
    if own_language := item.get(f"{_XML}lang") or children.text("dc:language"):
        language, context = own_language, context.in_language(own_language)
    updated = context.date(children.text(*_UPDATED))
    tags = (
        without_entities(tag.get("term") or plain(tag))
        for tag in children.all("category", "atom:category", "dc:subject")
    )
    files = children.all("enclosure", "media:content") + _links(children, "enclosure")
    images = children.all("media:thumbnail", "itunes:image") + [
        file for file in files if (_attribute(file, "type") or _attribute(file, "medium")).startswith("image")
    ]
    return FeedEntry.of(
        children.text("guid", "atom:id", "id") or item.get(_RDF_ABOUT),
        updated,
        url=_link(item, children, context),
        title=_title(children),
        text=children.readable(*_CONTENT),
        summary=children.readable(*_SUMMARY),
        author=_author(children) or feed_author,
        published_at=_clearest_date(children.texts(*_PUBLISHED), context) or updated,
        language=one_line(language or ""),
        tags=list(dict.fromkeys(filter(None, tags))),
        image=next(filter(None, (_target(image, context) for image in images)), None),
        enclosures=list(dict.fromkeys(filter(None, (_target(file, context) for file in files)))),
    )


def _clearest_date(texts: list[str], context: PageContext) -> str | None:
    """One that can be read only one way goes before one such as 06/07/2017."""
    unsure = None
    for text in texts:
        time = context.date(text)
        if time and (not any(dates_in_numbers(text)) or parse_date(text, context.zone, context.now)):
            return time
        unsure = unsure or time
    return unsure


def _based(context: PageContext, element: Element) -> PageContext:
    for holder in [*reversed(list(element.iterancestors())), element]:
        context = context.with_xml_base(holder.get(f"{_XML}base"))
    return context


def _target(element: Element, context: PageContext) -> str | None:
    written = _attribute(element, "href") or _attribute(element, "url") or (element.text or "").strip()
    if written.startswith("www."):
        written = f"//{written}"
    # No URL means "&amp;". It is what a second escaping, or CDATA around the first, leaves.
    return context.with_xml_base(element.get(f"{_XML}base")).url(re.sub(r"&(?:amp|#0?38);", "&", written))


def _links(children: _Children, relation: str) -> list[Element]:
    return [
        link
        for link in children.all("link", "atom:link")
        if (_attribute(link, "rel") or "alternate").lower().rpartition("/")[2] == relation
    ]


def _link(item: Element, children: _Children, context: PageContext) -> str | None:
    links = sorted(_links(children, "alternate"), key=lambda link: "html" not in link.get("type", "html"))
    for guid in children.all("guid", "atom:id"):
        is_permalink = _attribute(guid, "isPermaLink").lower()
        if is_permalink != "false" and plain(guid).startswith((*_WEB, "/") if is_permalink else _WEB):
            links.append(guid)
    about = item.get(_RDF_ABOUT, "")
    return next(
        filter(None, (_target(link, context) for link in links)),
        context.url(about) if about.startswith(_WEB) else None,
    )


def _title(children: _Children) -> str:
    untyped = map(untyped_title, children.all("title", "dc:title", "media:title", "itunes:title"))
    return one_line(children.readable("atom:title")) or next(filter(None, untyped), "")


def _author(children: _Children) -> str:
    people = [_Children(person).text("atom:name", "name") for person in children.all("atom:author", "author")]
    bare = (plain(each) for each in children.all("author", "atom:author", "itunes:author") if not len(each))
    names = list(filter(None, people)) or children.texts("dc:creator", "dc:author") or islice(bare, 1)
    named = (
        found[1] or found[2] if (found := _ADDRESS_AND_NAME.fullmatch(name[:500])) else name for name in names
    )
    return without_entities(", ".join(dict.fromkeys(named)))

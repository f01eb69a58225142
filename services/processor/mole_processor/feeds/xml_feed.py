"""RSS, RDF and Atom. Feeds mix the three freely, so one reader takes them all."""

import re
from collections import defaultdict
from html import escape, unescape

from lxml import etree

from mole.errors import PageError
from mole.text import one_line, printable
from mole_processor.context import Context
from mole_processor.feeds.entry import FeedEntry
from mole_processor.html_text import html_to_text
from mole_processor.parsing import Element

_XML = "{http://www.w3.org/XML/1998/namespace}"
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_PREFIXES = {
    "www.w3.org/2005/atom": "atom:",
    "purl.org/atom/ns#": "atom:",
    "purl.org/dc/elements/1.1": "dc:",
    "purl.org/dc/terms": "dc:",
    "purl.org/rss/1.0/modules/content": "content:",
    "search.yahoo.com/mrss": "media:",
    "www.itunes.com/dtds/podcast-1.0.dtd": "itunes:",
}
_INLINE_MARKUP = re.compile(r"</(?:a|b|i|em|strong|span|font|p|sup|sub|code)>|<br\s*/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_ADDRESS_AND_NAME = re.compile(r"\S+@\S+ \((.+)\)")


class _Children:
    """An element's children, by their name with its usual prefix."""

    def __init__(self, parent: Element) -> None:
        self._by_name: defaultdict[str, list[Element]] = defaultdict(list)
        self._add(parent)
        for group in self.all("media:group"):
            self._add(group)

    def _add(self, parent: Element) -> None:
        for child in parent.iterchildren(etree.Element):
            namespace, _, name = str(child.tag).lower().rpartition("}")
            prefix = _PREFIXES.get(namespace.partition("//")[2].rstrip("/"))
            self._by_name[(prefix or (f"{child.prefix}:" if child.prefix else "")) + name].append(child)

    def all(self, *names: str) -> list[Element]:
        return [child for name in names for child in self._by_name.get(name, ())]

    def texts(self, *names: str) -> list[str]:
        return [text for child in self.all(*names) if (text := _plain(child))]

    def text(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "")

    def readable(self, *names: str) -> str:
        return next(filter(None, map(_readable, self.all(*names))), "")


def read_xml_feed(root: Element, context: Context) -> list[FeedEntry]:
    if str(root.tag).rpartition("}")[2].rpartition(":")[2].lower() not in ("rss", "feed", "rdf"):
        raise PageError('it is XML, but not a feed. Give the source rules under "pages" to read it')
    feed = _Children(next(root.iter("{*}channel"), root))
    language = feed.text("language", "dc:language") or root.get(f"{_XML}lang")
    author = _author(feed) if feed.all("atom:author") else ""
    return [
        _entry(item, language, author, _based(context, item)) for item in root.iter("{*}item", "{*}entry")
    ]


def _entry(item: Element, language: str | None, feed_author: str, context: Context) -> FeedEntry:
    children = _Children(item)
    dates = children.texts("pubdate", "atom:published", "published", "atom:issued", "dc:date", "dc:created")
    updated = context.date(children.text("atom:updated", "updated", "atom:modified", "dc:modified"))
    tags = (
        one_line(tag.get("term") or _plain(tag))
        for tag in children.all("category", "atom:category", "dc:subject")
    )
    images = children.all("media:thumbnail", "itunes:image")
    files = children.all("enclosure", "media:content") + _links(children, "enclosure")
    return FeedEntry.of(
        children.text("guid", "atom:id", "id") or item.get(_RDF_ABOUT),
        updated,
        url=_link(children, context),
        title=_title(children),
        text=children.readable("content:encoded", "atom:content", "content"),
        summary=children.readable(
            "description", "atom:summary", "summary", "media:description", "itunes:summary"
        ),
        author=_author(children) or feed_author,
        published_at=next(filter(None, map(context.date, dates)), updated),
        language=one_line(item.get(f"{_XML}lang") or language or ""),
        tags=list(dict.fromkeys(filter(None, tags))),
        image=next(filter(None, (_target(image, context) for image in images)), None),
        enclosures=list(dict.fromkeys(filter(None, (_target(file, context) for file in files)))),
    )


def _based(context: Context, element: Element) -> Context:
    for holder in [*reversed(list(element.iterancestors())), element]:
        context = context.based_on(holder.get(f"{_XML}base"))
    return context


def _target(element: Element, context: Context) -> str | None:
    return context.based_on(element.get(f"{_XML}base")).url(element.get("href") or element.get("url"))


def _links(children: _Children, relation: str) -> list[Element]:
    return [link for link in children.all("link", "atom:link") if link.get("rel", "alternate") == relation]


def _link(children: _Children, context: Context) -> str | None:
    for link in sorted(
        _links(children, "alternate"), key=lambda link: "html" not in link.get("type", "html")
    ):
        if url := _target(link, context) or context.url(_plain(link)):
            return url
    for guid in children.all("guid"):
        if guid.get("isPermaLink", "true").lower() == "true" and _plain(guid).startswith(
            ("http://", "https://")
        ):
            return context.url(_plain(guid))
    return None


def _title(children: _Children) -> str:
    if title := children.readable("atom:title"):
        return one_line(title)
    # RSS does not say whether a title is HTML, and many are.
    title = children.text("title", "dc:title", "media:title")
    if _INLINE_MARKUP.search(title):
        return one_line(html_to_text(title))
    return one_line(_ENTITY.sub(lambda entity: unescape(entity[0]), title))


def _author(children: _Children) -> str:
    people = [_Children(person).text("atom:name", "name") for person in children.all("atom:author", "author")]
    names = (
        list(filter(None, people))
        or children.texts("dc:creator")
        or children.texts("author", "itunes:author")[:1]
    )
    return one_line(
        ", ".join(named[1] if (named := _ADDRESS_AND_NAME.fullmatch(name)) else name for name in names)
    )


def _plain(element: Element) -> str:
    return printable("".join(element.itertext()) if len(element) else element.text or "").strip()


def _readable(element: Element) -> str:
    """Atom's text is plain unless its type says otherwise. RSS's is HTML."""
    is_atom = "atom" in str(element.tag).lower().rpartition("}")[0]
    if "html" not in element.get("type", "text" if is_atom else "html") and not len(element):
        return _plain(element)
    if not len(element):
        return html_to_text(element.text or "")
    inner = "".join(etree.tostring(child, encoding="unicode") for child in element)
    return html_to_text(escape(element.text or "") + inner)

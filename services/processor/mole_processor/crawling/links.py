"""The links on a page that a crawl may follow."""

from turbohtml import Element

from mole_processor.content.content import Content
from mole_processor.discovery.link_filters import names_a_document
from mole_processor.normalizing.session_ids import without_sessions

_LINKS = ":is(a, area)[href]:not([rel~=nofollow i]), frame[src]"
_LONGEST_LABEL = 2000


def links_of(page: Content, *, with_labels: bool) -> dict[str, str]:
    """Each URL once, in the page's order, with the text of all the links to it."""
    labels: dict[str, str] = {}
    for link in page.tree.select(_LINKS):
        address, _, fragment = (link.attr("href") or link.attr("src") or "").partition("#")
        if link.attr("download") is not None and not names_a_document(address):
            continue
        href = f"{address}#{fragment}" if fragment.startswith(("/", "!")) else address
        label = labels.setdefault(href, "")
        if with_labels and len(label) < _LONGEST_LABEL:
            labels[href] = f"{label} {_label(link)}"
    found = [(url, label) for href, label in labels.items() if (url := page.context.url(href))]
    links: dict[str, str] = {}
    for url, (_, label) in zip(without_sessions([url for url, _ in found]), found, strict=True):
        links[url] = links.get(url, "") + label
    return links


def _label(link: Element) -> str:
    image = link.select_one("img[alt]")
    texts = link.text, link.attr("title"), image.attr("alt") if image else None
    return " ".join(filter(None, texts))

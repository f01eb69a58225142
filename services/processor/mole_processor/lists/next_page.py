"""The link to a list's next page."""

from turbohtml import Document

from mole_processor.lists.found import Place
from mole_processor.normalizing.page_context import PageContext


def find_next_page(tree: Document, context: PageContext, url: str) -> Place | None:
    for link in tree.select("a[rel~=next i], link[rel~=next i]"):
        if context.url(link.attr("href")) not in (None, url):
            return Place(link, "href")
    return None

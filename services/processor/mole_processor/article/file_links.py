"""The files that an article links to, in its text or in a box that closes it, and not the site's own."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Element

from mole_processor.article.layout import Box, Layout
from mole_processor.article.roles import Role, role_of
from mole_processor.content.html_tree import parent_of
from mole_processor.discovery.link_filters import DOCUMENT_EXTENSIONS
from mole_processor.normalizing.page_context import PageContext

_FILE = re.compile(rf"\.(?:{DOCUMENT_EXTENSIONS}|rtf|csv|epub|zip|rar|7z)(?![\w.-])")
# A script may send it. Then the link's words must say that it is a file.
_MAY_BE_A_FILE = re.compile(rf"{_FILE.pattern}|down|attach|file|document|pdf")
_NAMED_A_FILE = re.compile(rf"{_FILE.pattern}|[(\[, ](?:pdf|docx?|xlsx?|pptx?)(?:[)\],]|,? \d)|^pdf$")
_WITH_ITS_SIZE = re.compile(r"\b(?:pdf|docx?|xlsx?|pptx?)\b\W{1,3}\d[\d.,]* ?[km]i?[bo]\b")
_TYPE_OF_A_FILE = re.compile(r"pdf|msword|ms-excel|officedocument|opendocument")
_A_PAGE_ABOUT_ONE = re.compile(r"/wiki/\w+:|/blob/|[?&]\w+=https?(?::|%3a)|\.html?(?:[?#]|$)")
_MEANT_FOR_FILES = re.compile(r"attach|download|document|file|annex|anlage|fujian|btn|button", re.IGNORECASE)
_OF_THE_SITE = re.compile(r"(?i)©|all rights reserved|版权所有")
_LINKS = "a[href], embed[src], iframe[src], object[data]"  # the last three show a file in the page
_MOST_BOXES_AFTER, _MOST_LINES_BETWEEN = 4, 6


def file_links(layout: Layout, headline: int | None, text: Sequence[int], context: PageContext) -> list[str]:
    own = [*text[:1], *text[-1:], *([] if headline is None else [headline])]
    if not own:
        return []
    first, last = min(own), max(own)
    boxes = list(layout.lines[first].box.lineage())
    whole = next((box for box in boxes if box.holds(last) and box.end - box.start > 1), boxes[-1])
    links = [link for part in _with_what_follows(whole) for link in part.select(_LINKS) if _is_a_file(link)]
    if not links:
        return []
    line_of, files, in_text = {link: line for line, link in layout.links}, set(links), set(text)
    holders = {box.element for line in own for box in layout.lines[line].box.lineage()}
    found = []
    for link in links:
        line = line_of.get(link)
        if line not in in_text:
            is_near = line is None or first <= line <= last + _MOST_LINES_BETWEEN
            if not is_near or _is_the_sites(link, holders, files):
                continue
        last = max(last, line or 0)
        found.append(context.url(_target(link)))
    return list(dict.fromkeys(url.partition("#")[0] for url in found if url))


def _with_what_follows(box: Box) -> list[Element]:
    after = (sibling for each in islice(box.lineage(), 3) for sibling in _following(each.element))
    return [box.element, *islice(after, _MOST_BOXES_AFTER)]


def _following(element: Element) -> Iterator[Element]:
    node = element.next_sibling
    while node is not None:
        if isinstance(node, Element) and node.tag not in ("script", "style", "br", "hr", "nav", "footer"):
            yield node
        node = node.next_sibling


def _target(link: Element) -> str:
    return link.attr("href") or link.attr("src") or link.attr("data") or ""


def _is_a_file(link: Element) -> bool:
    href = _target(link).lower()
    return _looks_like_a_file(link, href) and not (href.startswith("#") or _A_PAGE_ABOUT_ONE.search(href))


def _looks_like_a_file(link: Element, href: str) -> bool:
    if (media_type := link.attr("type")) and _TYPE_OF_A_FILE.search(media_type):
        return True
    if not _MAY_BE_A_FILE.search(href):
        return bool(_WITH_ITS_SIZE.search(link.text[-60:].lower()))
    path = href.partition("#")[0].split("/", 3)[-1] if "//" in href[:8] else href.partition("#")[0]
    labels = link.text[:300].strip(), link.attr("title"), link.attr("download")
    return bool(_FILE.search(path) or any(_NAMED_A_FILE.search(each.lower()) for each in labels if each))


def _is_the_sites(link: Element, holders: set[Element], files: set[Element]) -> bool:
    """Whether it stands in a menu, a footer or a comment. `holders` are the elements around the text."""
    element, outermost = link, link
    while element not in holders:
        classes = element.attr("class") or ""
        role, names = role_of(element.tag, element, classes), f"{classes} {element.attr('id')}"
        is_excused = role != Role.COMMENTS and _MEANT_FOR_FILES.search(names)
        if element.tag in ("nav", "footer") or (role >= Role.BOILERPLATE and not is_excused):
            return True
        if not (parent := parent_of(element)):
            break
        outermost, element = element, parent
    others = [each for each in outermost.select("a[href]") if each not in files]
    is_a_menu = len(others) > max(1, len(outermost.select("a[href]")) / 2)
    return is_a_menu or bool(_OF_THE_SITE.search(outermost.text))

"""Writing a page anew from its tree. Only its text and the tags listed here pass: no URL, style or script."""

import re
from collections.abc import Iterator, Mapping
from html import escape

from turbohtml import Element, Node, Text

from mole.text import one_line, printable
from mole_processor.content.html_tree import only_elements
from mole_processor.viewing.numbered_page import NumberedPage
from mole_processor.viewing.request import PartId


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_INLINE = _tags("b strong i em small sub sup code s del ins u time span")
_BLOCKS = _tags(
    "div p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd blockquote pre table caption thead tbody tfoot tr td th"
    " article section main nav header footer aside figure figcaption address"
)
_AS_BLOCKS = _tags("body form fieldset legend center details summary dialog hgroup menu search marquee")
_EMPTY = _tags("br hr")
_LEFT_OUT = _tags(
    "head title meta link base script style template svg math iframe frameset noframes object embed"
    " noembed audio video source track canvas map input select datalist textarea col colgroup wbr"
)
_PROSE = _tags("p a h1 h2 h3 h4 h5 h6")
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_MOST_PARTS = 60_000  # a browser would take too long over more
_MENU_ENTRY, _FEWEST_IN_A_MENU = 24, 3
_LINE = 200


def safe_markup(page: NumberedPage, classes: Mapping[PartId, list[str]]) -> str:
    """Each element has its number in `data-n`. The first that is given a class has the id `marked`."""
    pieces: list[str] = []
    is_first = True

    def start(tag: str, part: PartId, own: list[str], more: str = "") -> str:
        nonlocal is_first
        if part in classes and is_first:
            is_first, more = False, f'{more} id="marked"'
        names = escape(" ".join([*own, *classes.get(part, ())]))
        return f'<{tag} data-n="{part}"' + (f' class="{names}"' if names else "") + f"{more}>"

    waiting: list[Element | str] = list(page.tree.select("body")[:1])
    while waiting:
        if isinstance(node := waiting.pop(), str):
            pieces.append(node)
        elif node.tag in _LEFT_OUT or len(pieces) > 3 * _MOST_PARTS:
            continue
        elif node.tag in _EMPTY:
            pieces.append(f"<{node.tag}>")
        elif node.tag == "img":
            label = one_line(node.attr("alt") or "")[:40] or "image"
            pieces.append(f"{start('span', page.id_of(node), ['image'])}{escape(label)}</span>")
        else:
            tag = node.tag if node.tag in _INLINE | _BLOCKS else "div" if node.tag in _AS_BLOCKS else "span"
            pieces.append(start(tag, part := page.id_of(node), list(_looks_of(node)), _spans_of(node)))
            waiting += [f"</{tag}>", *reversed(list(_children(node, part)))]
    if len(pieces) > 3 * _MOST_PARTS:
        pieces.append('<p class="cut">The page is too long to show all of it.</p>')
    return "".join(pieces)


def _children(element: Element, part: PartId) -> Iterator[Element | str]:
    nodes = list(element)
    are_values = _has_bare_values(element, nodes)
    for number, node in enumerate(nodes):
        if isinstance(node, Element):
            yield node
        elif isinstance(node, Text):
            text = escape(printable(node.data))
            yield f'<span data-n="{part}.{number}">{text}</span>' if are_values and text.strip() else text


def _has_bare_values(element: Element, nodes: list[Node]) -> bool:
    """Such as the date in `<li><a>Title</a> 3 May</li>`, but not the pieces of a sentence."""
    texts = [node.data for node in nodes if isinstance(node, Text) and node.data.strip()]
    children = list(only_elements(nodes)) if texts else []
    if any(child.tag in _BLOCKS or child.tag in _EMPTY for child in children):
        return True
    is_prose = len(texts) > 1 and (element.tag in _PROSE or sum(map(len, texts)) > _LINE)
    return not is_prose and any(child.text.strip() for child in children)


def _looks_of(element: Element) -> Iterator[str]:
    """What stands in for the page's stylesheets."""
    if element.tag in ("a", "button"):
        yield "link"
    if "-" in element.tag or (element.tag == "a" and any(e.tag in _BLOCKS for e in only_elements(element))):
        yield "block"
    if element.tag == "noscript" or "hidden" in element.attrs or _HIDING.search(element.attr("style") or ""):
        yield "faint"  # a rule can still read it
    if element.tag in ("ul", "ol") and len(entries := list(only_elements(element))) >= _FEWEST_IN_A_MENU:
        labels = (next(filter(None, map(str.strip, entry.strings)), "") for entry in entries)
        has_one_text = (len(one_line(each.text)) <= _MENU_ENTRY or each.select_one("ul") for each in entries)
        if all(len(label) <= _MENU_ENTRY for label in labels) and all(has_one_text):
            yield "menu"


def _spans_of(cell: Element) -> str:
    spans = ((name, cell.attr(name) or "") for name in ("colspan", "rowspan") if cell.tag in ("td", "th"))
    return "".join(f' {name}="{value}"' for name, value in spans if re.fullmatch("[0-9]{1,2}", value))

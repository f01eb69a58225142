"""All that a watched page says, as text: of HTML, JSON, XML or plain text."""

import json
import re
from typing import NamedTuple

from lxml import etree
from turbohtml import Element, Text

from mole.errors import PageError
from mole.text import one_line, printable
from mole_processor.content.content import Content
from mole_processor.content.html_text import html_title_of, readable_text
from mole_processor.content.xml_and_json import parse_json, parse_xml
from mole_processor.watching.boilerplate import remove_boilerplate
from mole_processor.watching.volatile import lasting_part

_TAG = re.compile(r"<[A-Za-z!]")
_FILE = re.compile(
    r"(?i)[^?#]*\.(?:pdf|zip|[tx]?gz|xz|bz2|zst|7z|rar|exe|msi|dmg|pkg|deb|rpm|apk|appimage|iso|jar|whl|bin"
    r"|docx?|xlsx?|pptx?|od[tsp]|csv|epub|mp[34])(?:[?#;]|$)"
)
_SET_APART = ":is(a, span, button, label, small, strong, b, em, i, del, ins, s, sup):not(pre *, code *)"
# A browser with scripts skips this. To the parser, the frame would hold the rest of the page.
_UNCLOSED_FRAME = re.compile(r"(<noscript>\s*<iframe[^<>]*)/>")
_HARDLY_ANY_TEXT = 200


class PageText(NamedTuple):
    text: str
    title: str = ""
    headline: str = ""
    files: tuple[str, ...] = ()  # "Download" may stay the same word while it leads to a new file
    has_password_field: bool = False


def is_html(page: Content) -> bool:
    media_type = page.content_type.partition(";")[0].lower()
    if "html" in media_type:
        return page.format in ("html", "xml") and bool(_TAG.search(page.text))
    starts_as_html = page.text.lstrip().startswith("<")
    return page.format == "html" and (starts_as_html or (not media_type and bool(_TAG.search(page.text))))


def text_of_data(page: Content) -> PageText:
    """JSON and XML get one value on each line, so that a diff shows which has changed."""
    text = page.text
    try:
        if page.format == "json":
            text = json.dumps(parse_json(text), indent=2, sort_keys=True, ensure_ascii=False)
        elif page.format in ("xml", "feed", "sitemap"):
            etree.indent(root := parse_xml(text))
            text = etree.tostring(root, encoding="unicode")
    except PageError:
        if not page.content_type.startswith("text/plain"):  # such as a log whose lines start with "[1]"
            raise
    return PageText(printable("\n".join(text.splitlines())).strip())


def text_of_html(page: Content) -> PageText:
    """It leaves the page's own tree whole."""
    page = page.unwrapped_to(_UNCLOSED_FRAME.sub(r"\1></iframe>", page.text))
    found = _read(page.unparsed(), with_noscript=False)
    if len(found.text) < _HARDLY_ANY_TEXT and "<noscript" in page.text:
        # Some applications put the whole page there, and most only a call for scripts.
        fallback = _read(page.unparsed(), with_noscript=True)
        return fallback if len(fallback.text) > len(found.text) + 2 * _HARDLY_ANY_TEXT else found
    return found


def _read(page: Content, *, with_noscript: bool) -> PageText:
    title = html_title_of(page.tree)
    if not (body := page.tree.select_one("body")):
        return PageText("", title)
    for element in body.select("noscript") if with_noscript else ():
        element.unwrap()
    _spell_out_cells(body)
    remove_boilerplate(body, title)
    _spell_out_controls(body)
    _set_words_apart(body)
    lines = readable_text(body).split("\n")
    lasting = (line for line in lines if not re.search(r"\d", line) or lasting_part(line))
    headline = one_line(first.text) if (first := body.select_one("h1")) else ""
    links = (link.attr("href") or "" for link in body.select("a[href]"))
    files = filter(None, map(page.context.url, filter(_FILE.match, links)))
    return PageText(
        re.sub(r"\n\n\n+", "\n\n", "\n".join(lasting)).strip(),
        title or headline,
        headline,
        tuple(dict.fromkeys(files)),
        bool(body.select_one("input[type=password i]")),
    )


def _spell_out_cells(body: Element) -> None:
    """A tick may be a picture, and one that moves to the next column must change the row's text."""
    for table in body.select("table"):
        for cell in table.select("td") if table.select_one("th") else ():
            if not cell.text.strip():
                icon = cell.select_one("[alt], [aria-label], [title]")
                label = icon and (icon.attr("alt") or icon.attr("aria-label") or icon.attr("title"))
                cell.append(Text(printable(label or "") or "-"))


def _spell_out_controls(body: Element) -> None:
    """The sizes on offer, or a button that says "Sold out"."""
    for select in body.select("select"):
        select.replace_with(Text(f" {' / '.join(option.text for option in select.select('option'))} "))
    for button in body.select("input[value]:is([type=submit i], [type=button i])"):
        button.replace_with(Text(f" {button.attr('value')} "))


def _set_words_apart(body: Element) -> None:
    """Styles part what markup does not, and "12" with "3 minutes ago" is not "123 minutes ago"."""
    for element in body.select(f"{_SET_APART}, time"):
        before = element.previous_sibling
        is_glued = before is not None and before.text[-1:].isalnum() and element.text[:1].isalnum()
        if is_glued and (isinstance(before, Element) or element.text[:1].isdigit()):
            element.insert_before(Text(" "))
        if (after := element.next_sibling) is not None and element.tag == "time" and after.text[:1].isalnum():
            element.insert_after(Text(" "))

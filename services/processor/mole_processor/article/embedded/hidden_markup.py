"""A page with what its <noscript> and <template> elements hold shown in their place."""

import re
from html import unescape

from turbohtml import Document, Element

from mole.text import one_line
from mole_processor.article.layout import size_of
from mole_processor.content.html_text import readable_text
from mole_processor.content.html_tree import markup_of, parse_html
from mole_processor.error_pages.wording import asks_for_consent, asks_for_scripts

ONE_NOTICE = 350  # the most letters in one
_FEWEST_LETTERS = 80
_PLACEHOLDER = re.compile(r"\{\{|\$\{|<%")
_LOADING = re.compile(
    r"(?i)^(?:loading|chargement|cargando)\b.*[.…]$|please wait|wird geladen|加载中|正在加载"
)
_TAG = re.compile(r"<[^<>]*>")


def hides_text(part: Element | Document) -> bool:
    """A cheap test, since `with_hidden_markup_shown` parses the page again."""
    for each in part.select("noscript, template"):
        # The tree keeps a template's markup as an escaped comment.
        text = each.text if each.tag == "noscript" else _TAG.sub(" ", unescape(each.inner_html[5:-3]))
        may_be_code = each.tag == "noscript"
        if size_of(text := one_line(text)) > _FEWEST_LETTERS and not _is_no_text(
            text, may_be_code=may_be_code
        ):
            return True
    return False


def with_hidden_markup_shown(tree: Document) -> Document:
    """A copy, less the notices, and the patterns that scripts fill in."""
    copy = parse_html(re.sub(r"<(/?)(?:noscript|template)\b", r"<\1mole-hidden", markup_of(tree)))
    for each in copy.select("p, mole-hidden"):
        if _is_no_text(
            readable_text(each), may_be_code=each.tag == "p" or bool(each.select_one("pre, code"))
        ):
            each.extract()
    for each in copy.select("mole-hidden"):
        each.unwrap()
    return copy


def is_a_notice(text: str) -> bool:
    if len(text) <= _FEWEST_LETTERS and _LOADING.search(text):
        return True
    return size_of(text) <= ONE_NOTICE and (
        asks_for_scripts(lower := text.lower()) or asks_for_consent(lower)
    )


def _is_no_text(text: str, *, may_be_code: bool) -> bool:
    return is_a_notice(text) or bool(not may_be_code and _PLACEHOLDER.search(text))

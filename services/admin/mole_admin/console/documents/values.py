"""A document's values as the templates show them. What gives markup escapes all that it is handed."""

import re
from contextlib import suppress
from html import escape, unescape
from typing import Any
from urllib.parse import unquote

from mole.documents import Document
from mole.rows import NO_TEXT
from mole.text import cut, printable
from mole_admin.console.markup import is_link, marked, when
from mole_admin.documents.formats import as_text

__all__ = [
    "custom_fields",
    "file_name",
    "marked_markup",
    "marked_text",
    "summary_adds_to_text",
    "title_of",
    "value_markup",
]

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", re.ASCII)
_SAME_OPENING = 200  # letters
_TAG = re.compile(r"(<[^>]*>)")


def title_of(document: Document, length: int = 200) -> str:
    return cut(document.title or document.url or "(no title)", length)


def file_name(url: str) -> str:
    return cut(printable(unquote(re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2])), 80)


def custom_fields(document: Document) -> dict[str, Any]:
    fields = document.fields.items()
    return {name: value for name, value in fields if name != NO_TEXT and value not in (None, "", [])}


def summary_adds_to_text(document: Document) -> bool:
    """Many are the text's opening, with other spacing or punctuation, or without its subheadings."""
    summary, text = (re.sub(r"\W+", "", each or "") for each in (document.summary, document.text))
    return bool(summary) and not text.startswith(summary[:_SAME_OPENING])


def value_markup(value: Any, length: int = 2000) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, str) and _TIME.fullmatch(value):
        with suppress(ValueError, OverflowError):  # a page's text may only look like a time
            return when(value)
    if isinstance(value, str) and is_link(value) and len(value.split()) == 1:
        shown = cut(value.partition("//")[2], min(length, 60))
        return f'<a href="{escape(value)}" rel="noreferrer">{escape(shown)}</a>'
    return escape(cut(as_text(value), length))


def marked_text(text: str, pattern: re.Pattern[str]) -> str:
    return "".join(
        escape(before) + (f"<mark>{escape(match)}</mark>" if match else "")
        for before, match in marked(text, pattern)
    )


def marked_markup(markup: str, pattern: re.Pattern[str]) -> str:
    """Only for markup that Mole has written, where no attribute holds an angle bracket."""
    parts = _TAG.split(markup)
    parts[::2] = [marked_text(unescape(text), pattern) for text in parts[::2]]
    return "".join(parts)

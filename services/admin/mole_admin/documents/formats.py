"""One document for a reader: as plain text, and as Markdown."""

import re
from html import escape
from typing import Any

import msgspec

from mole.documents import Document
from mole.text import one_line, printable

_FACTS = "url", "sources", "author", "published_at", "language", "tags", "image", "enclosures", "attached_to"
_RECORD = "id", "version", "first_seen", "changed_at", "fetched_at"
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>=+-]))", re.MULTILINE)


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def as_plain_text(document: Document) -> str:
    facts = _facts(document, *_FACTS, *_RECORD)
    width = max(len(name) for name, _ in facts)
    lines = [_title(document), *(f"{name:{width}}  {value}" for name, value in facts)]
    return "\n\n".join(["\n".join(lines), *map(printable, filter(None, (_summary(document), document.text)))])


def as_markdown(document: Document, body: str | None) -> str:
    """`body` is its text, from `structured_text`."""
    copies = [("copy", one_line(each.url or each.id)) for each in getattr(document, "copies", ())]
    facts = [
        f"- {_escaped(name)}: "
        + (f"<{value}>" if re.fullmatch(r"https?://[^\s<>]+", value) else _escaped(value))
        for name, value in _facts(document, *_FACTS) + copies
    ]
    parts = (
        f"# {_escaped(_title(document))}",
        "\n".join(facts),
        paragraphs_as_markdown(_summary(document)),
        body,
    )
    return "\n\n".join(filter(None, parts))


def paragraphs_as_markdown(text: str) -> str:
    # Four spaces would start code, and two keep a line's end within a paragraph.
    lines = re.sub(r"(?m)^[ \t]+", lambda indent: "\xa0" * len(indent[0]), _escaped(printable(text)))
    return re.sub(r"(?<=.)\n(?=.)", "  \n", _BLOCK_MARKUP.sub(r"\1\\", lines))


def paragraphs_as_html(text: str) -> str:
    paragraphs = re.split(r"\n{2,}", escape(printable(text)))
    return "".join(f"<p>{each}</p>".replace("\n", "<br>") for each in paragraphs)


def _title(document: Document) -> str:
    return one_line(document.title or "(no title)")


def _facts(document: Document, *names: str) -> list[tuple[str, str]]:
    facts = [*((name, getattr(document, name)) for name in names), *document.fields.items()]
    return [
        (one_line(name), one_line(as_text(value))) for name, value in facts if value not in (None, "", [])
    ]


def _summary(document: Document) -> str:
    """Unless the text repeats it."""
    summary = document.summary or ""
    return "" if (document.text or "").startswith(summary.rstrip(" .…[]")) else summary


def _escaped(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)

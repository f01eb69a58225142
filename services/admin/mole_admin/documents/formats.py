"""One document for a reader: as plain text, and as Markdown."""

import re
from typing import Any

import msgspec

from mole.documents import Document
from mole.text import one_line, printable

_FACTS = "url", "sources", "author", "published_at", "language", "tags", "image", "enclosures", "attached_to"
_RECORD = "id", "version", "first_seen", "changed_at", "fetched_at"
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_MARKUP = re.compile(r"^[ \t]*(\d+(?=[.)](?:\s|$))|(?=[#>=+-]))", re.MULTILINE)


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def as_plain_text(document: Document) -> str:
    facts = _facts(document, *_FACTS, *_RECORD)
    width = max(len(name) for name, _ in facts)
    lines = [_title(document), *(f"{name:{width}}  {value}" for name, value in facts)]
    return "\n\n".join(["\n".join(lines), *_prose(document)])


def as_markdown(document: Document) -> str:
    facts = [
        f"- {_escaped(name)}: "
        + (f"<{value}>" if re.fullmatch(r"https?://[^\s<>]+", value) else _escaped(value))
        for name, value in _facts(document, *_FACTS)
    ]
    # Two spaces keep a line's end within a paragraph.
    prose = (
        re.sub(r"(?<=.)\n(?=.)", "  \n", _BLOCK_MARKUP.sub(r"\1\\", _escaped(each)))
        for each in _prose(document)
    )
    return "\n\n".join([f"# {_escaped(_title(document))}", "\n".join(facts), *prose])


def _title(document: Document) -> str:
    return one_line(document.title or "(no title)")


def _facts(document: Document, *names: str) -> list[tuple[str, str]]:
    facts = [*((name, getattr(document, name)) for name in names), *document.fields.items()]
    return [
        (one_line(name), one_line(as_text(value))) for name, value in facts if value not in (None, "", [])
    ]


def _prose(document: Document) -> list[str]:
    summary, text = document.summary or "", document.text or ""
    repeats = text.startswith(summary.rstrip(" .…[]"))
    return [printable(each) for each in ("" if repeats else summary, text) if each]


def _escaped(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)

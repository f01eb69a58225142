"""The arguments that several tools take, and the parts of their answers."""

import time
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from mole.database.sources import check_ever_existed
from mole.documents import Document
from mole.errors import naming
from mole.index import MOST_HITS
from mole.storage.storage import Storage
from mole.text import cut, one_line
from mole.units import parse_moment
from mole_admin.documents.formats import as_text

IdOrUrl = Annotated[str, Field(description="A document's id, or its URL.")]
Version = Annotated[int | None, Field(ge=1, lt=2**31)]
Offset = Annotated[int, Field(ge=0, lt=MOST_HITS, description="Where to go on, as the last answer says.")]
TextOffset = Annotated[int, Field(ge=0, description="Where to go on, as the last answer says.")]
Limit = Annotated[int, Field(ge=1, le=50)]
Sources = Annotated[Sequence[str], Field(description="Names from list_sources. By default, all.")]
Where = Annotated[Sequence[str], Field(description="Conditions on fields, such as price<20 or tag=news.")]

_PAGE_OF_TEXT = 8000  # characters
_MOST_FIELDS = 6


def read_moment(name: str, text: str) -> str | None:
    with naming(name):
        return parse_moment(text, time.time()) if text else None


def known_sources(storage: Storage, names: Sequence[str]) -> tuple[str, ...]:
    if names:
        with storage.database.transaction(read_only=True) as connection:
            check_ever_existed(connection, *names)
    return tuple(names)


def entry(document: Document, *more: str, is_stored: bool = True) -> str:
    """A document in a list. Each line has its own start, so that a page's text cannot pose as another."""
    facts = {
        "id": is_stored and document.id,
        "source": is_stored and document.sources[:3],
        "published": document.published_at,
        "first seen": not document.published_at and document.first_seen,
    }
    fields = list(document.fields.items())[:_MOST_FIELDS]
    lines = (
        document.url,
        " | ".join(f"{name}: {cut(as_text(value), 80)}" for name, value in facts.items() if value),
        " | ".join(f"{name}: {cut(as_text(value), 80)}" for name, value in fields),
        *more,
    )
    return item(cut(document.title or "(no title)", 200), *lines)


def item(first: str, *lines: str | None) -> str:
    return "\n  ".join([f"- {one_line(first)}", *(one_line(each) for each in lines if each)])


def listing(heading: str, items: Iterable[str], next_offset: int | None = None) -> str:
    ending = [f"For more, call again with offset={next_offset}."] if next_offset else []
    return "\n\n".join([heading, *items, *ending])


def page_of_text(text: str, offset: int, document: Document) -> str:
    """It ends between paragraphs or words where it can."""
    end = offset + _PAGE_OF_TEXT
    if end < len(text):
        breaks = (text.rfind(each, end - _PAGE_OF_TEXT // 4, end) for each in ("\n\n", "\n", " "))
        end = next((at + 1 for at in breaks if at >= 0), end)
    start = (
        f"[{document.url or document.id}, from character {offset:,} of {len(text):,}]\n\n" if offset else ""
    )
    left = len(text) - end
    ending = f"\n\n[{left:,} more characters. For more, call again with offset={end}.]" if left > 0 else ""
    return start + text[offset:end] + ending

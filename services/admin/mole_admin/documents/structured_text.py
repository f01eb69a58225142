"""A document's text with its headings, lists, tables, code and links, as Markdown or as safe HTML."""

import asyncio
import logging
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from typing import Any, Literal

from msgspec.structs import asdict, replace

from mole.archive.archive import Archive
from mole.documents import Document
from mole.errors import PageError
from mole.messages import Body
from mole.settings import Settings
from mole.storage.storage import Storage
from mole_admin.documents.formats import paragraphs_as_html, paragraphs_as_markdown
from mole_processor.markdown.request import AddStructure
from mole_processor.workers.analysis import Analyzer

log = logging.getLogger(__name__)

Form = Literal["markdown", "html"]


def structured_text(storage: Storage, document: Document, form: Form = "markdown") -> str | None:
    """Of any version. None if it has no text. It blocks, so a server calls it in a thread.

    The HTML is written anew, with no attribute from the page but HTTP links, and so is safe to show.
    """
    with closing(StructuredTexts(storage.settings, form)) as texts:
        return texts.of(document, storage.archive)


def with_markdown(storage: Storage, documents: Iterable[Document]) -> Generator[dict[str, Any], None, None]:
    """Each as its fields, and `markdown` after them."""
    with closing(StructuredTexts(storage.settings)) as texts:
        for document in documents:
            yield asdict(document) | {"markdown": texts.of(document, storage.archive)}


class StructuredTexts:
    """For many documents, which share one child process."""

    def __init__(self, settings: Settings, form: Form = "markdown") -> None:
        self._form = form
        self._runner, self._analyzer = asyncio.Runner(), Analyzer(settings)
        self._sent: Sequence[Body] = ()

    def of(self, document: Document, archive: Archive) -> str | None:
        return self._runner.run(self.read_from(document, _bodies_behind(document, archive)))

    async def read_from(self, document: Document, bodies: Sequence[Body]) -> str | None:
        if not (text := document.text):
            return None
        try:
            structured = (
                await self._ask(AddStructure(text, document.url, document.title, (), self._form), bodies)
                if bodies
                else None
            )
        except PageError as error:
            log.warning("%s is given as plain paragraphs: %s", document.url or document.id, error)
            structured = None
        return structured or (paragraphs_as_html if self._form == "html" else paragraphs_as_markdown)(text)

    def close(self) -> None:
        with self._runner:
            self._runner.run(self.aclose())

    async def aclose(self) -> None:
        await self._analyzer.aclose()

    async def _ask(self, request: AddStructure, bodies: Sequence[Body]) -> str | None:
        is_known, self._sent = bodies == self._sent, ()  # a list is sent and parsed once for all its rows
        answer = await self._analyzer.run(request) if is_known else None
        answer = answer or await self._analyzer.run(replace(request, bodies=tuple(bodies)))
        self._sent = bodies
        return answer


def _bodies_behind(document: Document, archive: Archive) -> list[Body]:
    key = bytes.fromhex(document.id)
    if not (version := next(archive.history(key, document.version or 1), None)):  # it has just been deleted
        return []
    with archive.responses() as responses:
        return [response.body for response in responses.behind(key, version.reading)]

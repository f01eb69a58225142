"""Asking the child process for a text's structure."""

import asyncio
import gzip
from contextlib import aclosing

from mole.documents import Document
from mole.messages import Body
from mole.settings import Settings
from mole_admin.documents.structured_text import StructuredTexts

URL = "https://example.com/page"


def test_a_page_past_a_limit_gives_paragraphs_and_harms_no_other(caplog):
    document, small = Document(id="0", url=URL, text="<Tolls>"), b"<h2>&lt;Tolls></h2>"
    settings = Settings(max_body=1000)

    async def read(*pages):
        async with aclosing(StructuredTexts(settings, "html")) as texts:
            return [await texts.read_from(document, [Body(URL, page)]) for page in pages]

    found = asyncio.run(read(small, gzip.compress(small * 1000), small, small))
    assert found == [f"<{tag}>&lt;Tolls&gt;</{tag}>" for tag in ("h2", "p", "h2", "h2")]
    assert "MOLE_MAX_BODY" in caplog.text

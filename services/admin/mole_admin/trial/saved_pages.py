"""`mole extract`: the documents in a page that was saved."""

from typing import Any, NamedTuple

from msgspec.structs import asdict

from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import Source
from mole_admin.documents.structured_text import StructuredTexts
from mole_admin.trial.trial import automatic_kind, documents_of, read_page, trial_job
from mole_processor.workers.pool import ExtractionPool


class SavedPages(NamedTuple):
    """What is the same for all of them."""

    settings: Settings
    source: Source
    page: str | None
    url: str
    content_type: str

    async def read(
        self, pool: ExtractionPool, texts: StructuredTexts | None, content: bytes, place: str
    ) -> tuple[list[dict[str, Any]], int]:
        """Its documents, with Markdown if there are `texts`, and the number of its links."""
        source = self.source
        body = Body(source.hide(self.url), content, self.content_type)
        kind = self.page or (source.first_kind if source.pages or source.crawling or source.read_as else None)
        job = trial_job(source, kind or automatic_kind(body, self.settings.max_body), self.url)
        found = await read_page(pool, job, body, place)
        documents = [
            asdict(each) | ({"markdown": await texts.read_from(each, [body])} if texts else {})
            for each, _ in documents_of(job, found)
        ]
        return documents, len(found.offers)

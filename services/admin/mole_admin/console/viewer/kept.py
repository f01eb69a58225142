"""The view of the page that a document was read from."""

from mole.database.sources import read_sources
from mole.documents import Document
from mole.messages import Body
from mole.storage.storage import Storage
from mole_admin.console.viewer.handler import PageView
from mole_admin.documents.versions import kept_bodies, read_version
from mole_processor.viewing.request import ViewPage


class Kept(PageView):
    readable = ("GET",)

    async def get(self) -> None:
        number, part = self.query_optional_number("version"), self.query_number("part", 1)

        def read(storage: Storage, latest: Document) -> ViewPage:
            [kept] = kept_bodies(storage.archive, read_version(storage.archive, latest, number), part)
            with storage.database.transaction(read_only=True) as connection:
                stored = read_sources(connection, latest.sources)
            encoding = next((each.source.encoding for each in stored if each.source), None)
            return ViewPage(Body(kept.url, kept.content, kept.content_type), encoding)

        await self.show(await self.with_document(read))

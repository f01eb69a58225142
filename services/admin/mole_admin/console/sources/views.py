"""The views of a source's pages: one that the editor has fetched, and the kept one that a repair is for."""

from mole.database.repairs import repairs_of
from mole.database.sources import usable_source
from mole.errors import NotFound
from mole.storage.storage import Storage
from mole_admin.console.sources.preview import Previewer
from mole_admin.console.viewer.handler import PageView
from mole_processor.repairs.kept_pages import kept_by_kind
from mole_processor.viewing.request import ViewPage


class Fetched(PageView):
    is_for_picking = True

    async def get(self) -> None:
        previewer: Previewer = self.settings["previewer"]
        encoding = self.query_value("encoding") or None
        await self.show(ViewPage(previewer.fetched(self.query_value("id")), encoding))


class Repaired(PageView):
    readable = ("GET",)

    async def get(self) -> None:
        await self.show(
            await self.storage.with_storage(_repair_view, self.query_value("name"), self.query_value("kind"))
        )


def _repair_view(storage: Storage, name: str, kind: str) -> ViewPage:
    with storage.database.transaction(read_only=True) as connection:
        source = usable_source(connection, name)
        proposal = repairs_of(connection, source.own_scope).proposal
    repairs = {each.repair.kind: each.repair for each in proposal.repairs} if proposal else {}
    if not ((repair := repairs.get(kind)) and kind in source.pages):
        raise NotFound(f'there is no repair for the kind "{kind}" of {name}.')
    kept = kept_by_kind(storage, source).get(kind)
    with storage.archive.responses() as responses:
        response = responses.with_number(kept.pages[0].number) if kept else None
    if not response:
        raise NotFound("the page is no longer kept.")
    old = (("old", source.pages[kind], change.old) for change in repair.changes)
    new = (("new", repair.rules, change.new) for change in repair.changes)
    return ViewPage(response.body.decompressed(), source.encoding, (*old, *new))

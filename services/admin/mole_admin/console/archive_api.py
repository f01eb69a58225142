"""The API's routes for versions, kept responses, `reread`, `repair` and `verify`."""

import re
from itertools import islice

from mole.database.sources import usable_source
from mole.decoding import decode, is_binary
from mole.diff.documents import Diff, compare_documents
from mole.documents import Document
from mole.errors import BadInput
from mole.storage.storage import LoggedProgress, Storage
from mole_admin.console.api import Api
from mole_admin.documents.formats import as_markdown
from mole_admin.documents.structured_text import structured_text
from mole_admin.documents.versions import KeptBody, kept_bodies, read_version, versions_to_compare
from mole_admin.sources.repair import repair_source
from mole_admin.status.repairs import applied_status, proposal_status
from mole_admin.status.verification import repair, verify
from mole_admin.tasks.reread import reread_source

_DOCUMENT = "id", "url", "json"
_CHARSET = re.compile(r"charset=[\"']?([\w-]{1,40})", re.IGNORECASE | re.ASCII)
_SNIFFED = 2**16


class Show(Api):
    parameters = *_DOCUMENT, "version", "markdown", "raw", "part"

    async def get(self) -> None:
        as_json, markdown, raw = map(self.query_flag, ("json", "markdown", "raw"))
        number, part = self.query_optional_number("version"), self.query_optional_number("part")
        if as_json + markdown + raw > 1:
            raise BadInput('choose one of "json", "markdown" and "raw".')
        if part is not None and not raw:
            raise BadInput('"part" needs "raw".')

        def read(storage: Storage, found: Document) -> tuple[Document, list[KeptBody], str | None]:
            version = read_version(storage.archive, found, number)
            body = structured_text(storage, version.document) if markdown else None
            return version.document, kept_bodies(storage.archive, version, part) if raw else [], body

        document, bodies, body = await self.with_document(read)
        if raw:
            self._write_bodies(bodies)
        elif markdown:
            self.set_header("Content-Type", "text/markdown; charset=utf-8")
            self.finish(f"{as_markdown(document, body)}\n")
        else:
            self.write_json(document)

    def _write_bodies(self, bodies: list[KeptBody]) -> None:
        """Never with their own type, by which a browser would run a crawled page as the console's."""
        url, content_type, content = bodies[0]
        if any(is_binary(body.content, body.content_type) for body in bodies):
            self.set_header("Content-Type", "application/octet-stream")
            self.set_header("Content-Disposition", "attachment")
        else:
            named = _CHARSET.search(content_type)
            charset = named[1] if named else decode(content[:_SNIFFED], content_type, url=url).encoding
            self.set_header("Content-Type", f"text/plain; charset={charset}")
        self.set_header("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
        self.set_header("Cross-Origin-Resource-Policy", "same-origin")
        self.set_header("X-Mole-Part-Sizes", ", ".join(str(len(body.content)) for body in bodies))
        self.finish(b"".join(body.content for body in bodies))


class History(Api):
    parameters = *_DOCUMENT, "after", "limit"

    async def get(self) -> None:
        after, limit = self.query_number("after", 0), self.query_limit(100)

        def read(storage: Storage, found: Document) -> list[Document]:
            versions = storage.archive.history(bytes.fromhex(found.id), after + 1)
            return [version.document for version in islice(versions, limit + 1)]

        versions = await self.with_document(read)
        following = None
        if len(versions) > limit:
            following = self.same_url(id=versions[0].id, url=None, after=versions[limit - 1].version)
        self.write_json({"versions": versions[:limit]}, following)


class Changes(Api):
    parameters = *_DOCUMENT, "from", "to"

    async def get(self) -> None:
        old, new = self.query_optional_number("from"), self.query_optional_number("to")

        def compare(storage: Storage, found: Document) -> Diff:
            return compare_documents(*versions_to_compare(storage.archive, found, old, new))

        self.write_json(await self.with_document(compare))


class Reread(Api):
    parameters = "since", "dry_run"

    async def post(self, name: str) -> None:
        since, dry_run = self.query_moment("since"), self.query_flag("dry_run")
        source = await self.storage.read(usable_source, name)
        queued = await self.storage.with_storage(
            lambda storage: reread_source(storage, source, since, dry_run=dry_run)
        )
        self.set_status(200 if dry_run else 202)
        self.write_json(queued._asdict())


class Repair(Api):
    parameters = "apply", "id"

    async def get(self, name: str) -> None:
        if self.query_flag("apply"):
            raise BadInput("applying a repair changes the source, so it needs POST.")
        await self.post(name)

    async def post(self, name: str) -> None:
        apply, id = self.query_flag("apply"), self.query_value("id")
        outcome = await self.storage.with_storage(repair_source, name, apply, id)
        applied = outcome.applied
        self.set_status(202 if applied else 200)
        self.write_json(
            {
                "repair": proposal_status(outcome.proposal),
                "problem": outcome.problem,
                "queued": applied and {"lists": applied.lists, "pages": applied.pages},
                "earlier": list(map(applied_status, outcome.earlier)),
            }
        )


class Verify(Api):
    parameters = ("repair",)

    async def get(self) -> None:
        if self.query_flag("repair"):
            raise BadInput("a repair changes the index, so it needs POST.")
        await self.post()

    async def post(self) -> None:
        run = repair if self.query_flag("repair") else verify
        self.write_json(await self.storage.with_settings(run, LoggedProgress()))

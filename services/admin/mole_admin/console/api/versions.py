"""The API's routes for one document: its versions, changes and kept responses."""

import re
from itertools import islice

from mole.decoding import decode, is_binary
from mole.diff.documents import Diff, compare_documents
from mole.documents import Document
from mole.errors import BadInput
from mole.storage.storage import Storage
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.documents.formats import as_markdown
from mole_admin.documents.structured_text import structured_text
from mole_admin.documents.versions import KeptBody, kept_bodies, read_version, versions_to_compare

_CHARSET = re.compile(r"charset=[\"']?([\w-]{1,40})", re.IGNORECASE | re.ASCII)
_SNIFFED = 2**16


class Show(Api):
    readable = ("GET",)

    @operation(
        "One document, by its id or its URL",
        "id url json version markdown raw part",
        command="show",
        answer=Document,
        other_types=("text/markdown", "text/plain", "application/octet-stream"),
    )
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
    readable = ("GET",)

    @operation(
        "Its versions, oldest first",
        "id url json after limit",
        command="history",
        answer={"versions": [Document], "next": str},
    )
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
    readable = ("GET",)

    @operation("What changed between two of its versions", "id url json from to", command="diff", answer=Diff)
    async def get(self) -> None:
        old, new = self.query_optional_number("from"), self.query_optional_number("to")

        def compare(storage: Storage, found: Document) -> Diff:
            return compare_documents(*versions_to_compare(storage.archive, found, old, new))

        self.write_json(await self.with_document(compare))

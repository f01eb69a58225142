"""One document: its text, its changes and its kept page."""

from typing import Any

from mole.diff.documents import FieldChange, changed_fields, compare_documents
from mole.diff.words import Piece, compare_texts, passages
from mole.documents import Document
from mole.errors import MoleError, NotFound
from mole.index import Filter
from mole.index.conditions import Condition
from mole.index.highlighting import match_pattern
from mole.index.query_parser import parse_query
from mole.rows import NO_TEXT
from mole.storage.storage import Storage
from mole_admin.console.documents.base import ReaderPage
from mole_admin.documents.formats import paragraphs_as_html
from mole_admin.documents.structured_text import structured_text
from mole_admin.documents.versions import kept_bodies, read_version, versions_to_compare

_VERSIONS = 10
_CONTEXT = 200
_MOST_RELATED = 100
_LONGEST_SHOWN_WHOLE = 100


class _DocumentPage(ReaderPage):
    section = "Search"

    def get_template_namespace(self) -> dict[str, Any]:
        return super().get_template_namespace() | {"words": self.query_value("q")}


class OneDocument(_DocumentPage):
    async def get(self) -> None:
        number, words = self.query_optional_number("version"), self.query_value("q")

        def read(storage: Storage, latest: Document) -> dict[str, Any]:
            document = read_version(storage.archive, latest, number).document
            return {
                "document": document,
                "body": _body(storage, document),
                "no_text": document.fields.get(NO_TEXT),
                "pattern": match_pattern(parse_query(words)),
                "parent": storage.archive.read(
                    [bytes.fromhex(each) for each in [latest.attached_to] if each]
                ),
                **_related(storage, latest),
                **_versions(storage, latest, document),
            }

        self.render("documents/document.html", **await self.with_document(read))


class Changes(_DocumentPage):
    async def get(self) -> None:
        old, new = self.query_optional_number("from"), self.query_optional_number("to")

        def read(storage: Storage, latest: Document) -> dict[str, Any]:
            pair = versions_to_compare(storage.archive, latest, old, new)
            diff = compare_documents(*pair, _CONTEXT)
            in_words = {change.name: _in_words(change) for change in diff.fields}
            return {
                "document": pair[1],
                "diff": diff,
                "in_words": in_words,
                **_versions(storage, latest, *pair),
            }

        self.render("documents/changes.html", **await self.with_document(read))


class KeptPage(_DocumentPage):
    async def get(self) -> None:
        number, part = self.query_optional_number("version"), self.query_number("part", 1, least=1)

        def read(storage: Storage, latest: Document) -> dict[str, Any]:
            version = read_version(storage.archive, latest, number)
            try:
                bodies, not_kept = kept_bodies(storage.archive, version), None
            except NotFound as error:
                bodies, not_kept = [], str(error).replace(f" of {latest.id}", "")
            return {
                "document": version.document,
                "latest": latest,
                "types": [body.content_type for body in bodies],
                "part": min(part, len(bodies)),
                "not_kept": not_kept,
                "is_a_row": bool(version.reading.list_scope),
            }

        self.render("documents/kept.html", **await self.with_document(read))


def _body(storage: Storage, document: Document) -> str | None:
    try:
        return structured_text(storage, document, "html")
    except MoleError:  # the bucket cannot be used, which the kept page's own view says
        return paragraphs_as_html(document.text or "")


def _related(storage: Storage, document: Document) -> dict[str, Any]:
    from mole_admin.documents.distinct import copies_of

    attached = Filter(conditions=(Condition("attached_to", "=", document.id),))
    try:
        copies = copies_of(storage, document, _MOST_RELATED)
        attachments = storage.index.search(attached, _MOST_RELATED) if document.enclosures else []
    except MoleError as error:  # the document itself needs no index
        return {"copies": [], "attachments": [], "index_problem": str(error)}
    return {"copies": copies, "attachments": attachments, "index_problem": None}


def _in_words(change: FieldChange) -> list[list[Piece]]:
    """Of a long text, the passages that differ."""
    old, new = change.old, change.new
    is_long = isinstance(old, str) and isinstance(new, str) and len(old + new) > _LONGEST_SHOWN_WHOLE
    return passages(compare_texts(old, new), _CONTEXT) if is_long else []


def _versions(storage: Storage, latest: Document, *chosen: Document) -> dict[str, Any]:
    """For versions.html: those around the last that is chosen, newest first, each with what it changed."""
    numbers = [each.version or 1 for each in chosen]
    last = min(latest.version or 1, max(numbers[-1] + _VERSIONS // 2, _VERSIONS))
    first = max(1, last - _VERSIONS)  # one more, to tell what the next has changed
    key = bytes.fromhex(latest.id)
    documents = [version.document for version in storage.archive.history(key, first, last)]
    versions = [(new, _changed(old, new)) for old, new in zip([None, *documents], documents, strict=False)]
    oldest = storage.archive.oldest_version(key)
    return {"latest": latest, "oldest": oldest, "chosen": numbers, "versions": versions[::-1][:_VERSIONS]}


def _changed(old: Document | None, new: Document) -> list[str]:
    if not old:
        return []
    return ["text"] * ((old.text or "") != (new.text or "")) + [
        each.name for each in changed_fields(old, new)
    ]

"""Making one document of a page, its row and what was stored before."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from mole.documents import STANDARD_FIELDS, Document, Fields, RelativeTime, hash_document, visible_fields
from mole.errors import PageError
from mole.messages import Job
from mole.rows import ATTACHED_TO, NO_TEXT, Row, stem_of, unpack_row, without_marks
from mole.spec.model import AUTO_START, unpack_source
from mole.units import format_time
from mole.urls import origin_of
from mole_processor.discovery.link_filters import may_be_read
from mole_processor.documents.multi_page import PageFields
from mole_processor.error_pages.overwrite_check import doubt_about, read_from_its_page, with_kept_fields
from mole_processor.files.attachments import attachment_offers
from mole_processor.files.signed_links import with_stored_links
from mole_processor.language import detect_language
from mole_processor.watching.comparison import compared_with_stored
from mole_processor.workers.protocol import Extracted


def merge(page: Fields, row: Row, guessed: Fields) -> Fields:
    """The page's fields win, then the row's, then what `article` guessed. None of them holds a null."""
    merged = guessed | row.fields | page
    if row.from_list:
        merged |= {
            name: guessed[name] for name in _fuller_on_the_page(row.fields, guessed) if name not in page
        }
    if "enclosures" in guessed and "enclosures" in row.fields and "enclosures" not in page:
        merged["enclosures"] = list(dict.fromkeys([*row.fields["enclosures"], *guessed["enclosures"]]))
    if row.from_feed and "text" not in page:
        # What a feed calls content is often a teaser, and a page's text can be a paywall's notice.
        summary = None if "text" in row.fields else merged.get("summary")
        texts = row.fields.get("text"), guessed.get("text"), summary
        if longest := max(filter(None, texts), key=len, default=None):
            merged["text"] = longest
    return merged


def _fuller_on_the_page(row: Fields, guessed: Fields) -> Iterator[str]:
    """Lists cut titles short, and give a day, or "2 months ago", where the page has the time."""
    stem = stem_of(row.get("title", ""))
    if stem and guessed.get("title", "").casefold().startswith(stem.casefold()):
        yield "title"
    listed, time = row.get("published_at"), guessed.get("published_at")
    if listed and time and (isinstance(listed, RelativeTime) or listed == f"{time[:10]}T00:00:00Z"):
        yield "published_at"


def build_document(job: Job, fields: Fields, fetched_at: str | None) -> Document:
    fields = visible_fields(without_marks(fields))
    attached_to = fields.pop(ATTACHED_TO, None)
    document = Document(
        id=job.key.hex(),
        source=job.sources[0] if job.sources else None,
        sources=list(job.sources),
        fields={name: value for name, value in fields.items() if name not in STANDARD_FIELDS},
        first_seen=format_time(job.first_seen),
        fetched_at=fetched_at,
        attached_to=attached_to,
        **{name: value for name, value in fields.items() if name in STANDARD_FIELDS},
    )
    document.tags = list(dict.fromkeys([*document.tags, *job.tags]))
    if not document.language:
        document.language = detect_language(
            document.text or f"{document.title or ''}\n{document.summary or ''}"
        )
    if url := document.url or unpack_source(job.rules).url:
        document.site = origin_of(url).site
    return document


def needs_stored(job: Job, page: Extracted) -> bool:
    if page.document:
        return job.has_document or bool(page.relative)
    return bool(job.url or unpack_row(job.row).relative)


def ready_to_write(job: Job, page: Extracted, stored: Document | None, now: float) -> Extracted:
    """With the document to store, or with none. Raises PageError if the stored one must stay."""
    if not job.sources:
        return structs.replace(page, document=None)
    relative = page.relative if page.document else unpack_row(job.row).relative
    stored = None if job.discards_page else stored
    if not page.document:
        document = _document_without_fetch(job, stored, now)
        offers = attachment_offers(job, document) if document else ()
        page = structs.replace(page, document=document, offers=offers)
    elif page.no_text and stored and stored.fetched_at and "text" in read_from_its_page(job, stored):
        raise PageError(f"{page.no_text}, so the stored text stays")
    elif stored and job.kind == AUTO_START:  # a page or a file that is watched
        return compared_with_stored(job, page, stored)
    elif stored and stored.fetched_at and job.has_document:
        if doubt := doubt_about(job, page, stored):
            return structs.replace(page, document=None, doubt=doubt)
        page = with_kept_fields(job, page, stored)
    if page.document and stored:
        page = with_stored_links(job, page, stored)
        assert page.document
        _keep_first_readings(page.document, stored, relative)
        if not job.reread and _has_only_gained_a_language(job, page.document, stored):
            page.document.language = None
    return page


def _has_only_gained_a_language(job: Job, document: Document, stored: Document) -> bool:
    """One that was stored with none is not updated for that, unless a rule or its row gives it."""
    if stored.language or not document.language:
        return False
    kind = unpack_source(job.rules).kind(job.kind)
    if "language" in unpack_row(job.row).fields or (kind and "language" in kind.fields):
        return False
    return hash_document(structs.replace(document, language=None)) == hash_document(stored)


def _keep_first_readings(document: Document, stored: Document, relative: Iterable[str]) -> None:
    """A time such as "3 hours ago" is at its most exact when it is first read."""
    for name in relative:
        if name == "published_at":
            document.published_at = stored.published_at or document.published_at
        elif name in stored.fields and not isinstance(stored.fields[name], list):
            document.fields[name] = stored.fields[name]


def _document_without_fetch(job: Job, stored: Document | None, now: float) -> Document | None:
    """The document from the job's row. Whatever the stored one got from its page stays."""
    row = unpack_row(job.row)
    if job.url is None:
        return build_document(job, merge({}, row, {}), format_time(now))
    kind = unpack_source(job.rules).kind(job.kind)
    if stored is None or stored.fetched_at is None:  # it has never had its page
        if job.page_cursor and job.page_cursor.gathered:  # but it has had the first of its pages
            by_rules, guessed = PageFields.unpack(job.page_cursor.gathered)
            return build_document(job, merge(by_rules, row, guessed), None)
        # A page that lists items only hands its row on to them.
        has_own_document = row.fields and not (kind and kind.lists_items)
        reason = {NO_TEXT: job.exceeded_limit} if job.exceeded_limit and may_be_read(job.url) else {}
        return build_document(job, merge({}, row, reason), None) if has_own_document else None
    kept = read_from_its_page(job, stored)
    by_rules = {name: kept[name] for name in (kind.fields if kind else ()) if name in kept}
    return build_document(job, merge(by_rules, row, kept), stored.fetched_at)

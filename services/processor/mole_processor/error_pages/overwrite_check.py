"""Checking a page against the stored document that it would overwrite. No I/O."""

from msgspec import structs

from mole.documents import STANDARD_FIELDS, Document, Fields
from mole.messages import Digest, Doubt, Job
from mole.rows import CUT_MARK
from mole.spec.model import unpack_source
from mole_processor.error_pages.similarity import are_similar_titles, share_phrases
from mole_processor.workers.protocol import ErrorPage, Extracted, PageSignature

_SHORTEST_COMPARED = 60  # a few words, such as "In stock", may well change wholly
_MUCH_SHORTER = 0.6
_LONGEST_NOTICE = 1000


def doubt_about(job: Job, page: Extracted, stored: Document) -> Doubt | None:
    """Why the page needs a second look. Raises PageError if it is plainly not the item."""
    was_read = read_from_its_page(job, stored)
    kind = unpack_source(job.rules).kind(job.kind)
    rules = kind.fields if kind else {}
    lost = tuple(name for name in page.missing if name in was_read and name not in job.kept_fields)
    signature, digest = page.signature, None
    if lost and page.document and rules.keys() - page.missing == {"title"} and "title" in was_read:
        title = page.document.title or ""
        if not are_similar_titles(was_read["title"], title):
            raise ErrorPage(f'the page has another title ("{title[:80]}"), and none of the other fields')
    if signature and stored.text and ("text" in was_read or "text" in _lines(page.page_fields)):
        digest = _judge_text(signature, stored, is_by_a_rule="text" in rules)
    return Doubt(digest, lost) if (digest or lost) and not job.is_a_second_look else None


def with_kept_fields(job: Job, page: Extracted, stored: Document) -> Extracted:
    """The stored values stay for the rules that have stopped matching on all pages."""
    assert page.document is not None
    was_read = read_from_its_page(job, stored) if job.kept_fields else {}
    kept = {name: was_read[name] for name in page.missing if name in job.kept_fields and name in was_read}
    if not kept:
        return page
    standard = {name: kept[name] for name in kept.keys() & STANDARD_FIELDS.keys()}
    custom = page.document.fields | {name: kept[name] for name in kept.keys() - standard.keys()}
    names = None if page.page_fields is None else "\n".join(dict.fromkeys([*_lines(page.page_fields), *kept]))
    document = structs.replace(page.document, fields=custom, **standard)
    return structs.replace(page, document=document, page_fields=names)


def _judge_text(signature: PageSignature, stored: Document, *, is_by_a_rule: bool) -> Digest | None:
    """Gives its digest if nothing of the stored text is left."""
    old, new = stored.text or "", signature.text
    if not (new and signature.digest):
        if is_by_a_rule:
            return None
        raise ErrorPage("the page no longer has any text")
    if max(len(old), len(new)) < _SHORTEST_COMPARED or share_phrases(old, new):
        return None
    if signature.suspicion:
        raise ErrorPage(signature.suspicion, signature.digest)
    is_much_shorter = len(new) <= _MUCH_SHORTER * len(old)
    is_retitled = bool(stored.title) and not are_similar_titles(stored.title or "", signature.title)
    if signature.is_brief_and_unnamed and is_retitled and is_much_shorter:
        reason = (
            f'the page ("{signature.title[:80]}") is a few lines that have nothing in common with the item'
        )
        raise ErrorPage(reason, signature.digest)
    # Under any title, since a site may keep each headline above its notice.
    may_be_shared = signature.digest.limit is None and len(new) > _LONGEST_NOTICE
    text = (is_much_shorter and signature.outline) or signature.digest.text
    return Digest(text, None, 3 if may_be_shared else 2)


def read_from_its_page(job: Job, stored: Document) -> Fields:
    standard = {name: value for name in STANDARD_FIELDS if (value := getattr(stored, name))}
    values = standard | stored.fields
    if job.page_fields is None:  # it has no row, or its page's report was lost
        return values
    return {name: values[name] for name in (*_lines(job.page_fields), CUT_MARK) if name in values}


def _lines(names: str | None) -> list[str]:
    return names.split("\n") if names else []

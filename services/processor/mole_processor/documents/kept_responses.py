"""Which responses that give no document are worth keeping, and how they are filed. No I/O."""

from functools import partial

from msgspec import structs

from mole.archive.lists import UNREAD, Matched, Shown
from mole.archive.responses import ITEM_BYTES, Response, pack_head
from mole.archive.writing import Delivered
from mole.keys import content_hash
from mole.messages import FIELD, NEXT, Body, Job
from mole.rows import unpack_row
from mole.runtime.spool import LARGE_BODY
from mole.spec.model import Kind, unpack_source
from mole_processor.content.markup import hash_without_markup
from mole_processor.workers.protocol import Extracted, Result, Unreadable


def as_kept(job: Job, body: Body) -> Response:
    body, cursor = body.compressed(), job.page_cursor
    return Response(
        0,
        job.key,
        job.lease,
        None,
        cursor.page if cursor else 1,
        False,
        unpack_source(job.rules).own_scope,
        job.keep_pages,
        body.fetched_at or 0,
        content_hash(job.rules),
        b"",
        pack_head(body),
        body.content,
    )


def delivered_without_document(job: Job, result: Result, body: Body) -> Delivered:
    kind = unpack_source(job.rules).kind(job.kind)
    if isinstance(result, Unreadable):
        is_wanted = not result.is_an_error_page
    else:
        is_wanted = not (result.refresh or (result.withheld and result.withheld.by_its_wish))
    if not (kind and is_wanted):
        return Delivered()
    if not is_a_list(job, kind):
        return Delivered(response=as_kept(job, body))
    shown, matched = _shown(result, body, kind), _matched(result, body, kind)
    if not (shown or matched):
        return Delivered()
    offers = result.offers if isinstance(result, Extracted) else ()
    response = structs.replace(
        as_kept(job, body),
        key=(job.page_cursor and job.page_cursor.first) or job.key,
        reading=job.lease,
        is_list=True,
        items=b"".join(offer.key[:ITEM_BYTES] for offer in offers if offer.row),
    )
    return Delivered(response=response, shown=shown, matched=matched)


def is_a_list(job: Job, kind: Kind) -> bool:
    return not kind.gives_a_document(has_row=bool(unpack_row(job.row).fields))


def _shown(result: Result, body: Body, kind: Kind) -> Shown:
    if isinstance(result, Unreadable):
        return {UNREAD: _hash_of_text(body, kind)}
    shown = {each.key[:ITEM_BYTES]: (each.row_hash or 0) ^ (each.modified or 0) for each in result.offers}
    if result.dropped_rows:
        return shown | {UNREAD: result.dropped_rows}
    # A further page has no matches, and ends its list by being empty.
    has_failed = not shown and result.matches and not result.matches.empty
    # A redesign may leave the rule's container empty, and show the rows elsewhere.
    may_have_moved = not shown and result.matches and not kind.is_feed and "html" in body.content_type.lower()
    return {UNREAD: _hash_of_text(body, kind)} if has_failed or may_have_moved else shown


def _matched(result: Result, body: Body, kind: Kind) -> Matched | None:
    if kind.is_feed or not (isinstance(result, Extracted) and result.matches and result.offers):
        return None
    amounts = {
        path: round(value * 4 if path.startswith((FIELD, NEXT)) else value)
        for path, value in result.matches.by_rule.items()
    }
    return Matched(amounts, partial(_hash_of_text, body, kind))


def _hash_of_text(body: Body, kind: Kind) -> int:
    """With its markup, if the rules read what stands there."""
    if kind.unwrap or body.size > LARGE_BODY:
        return content_hash(body.content)
    return hash_without_markup(body.decompressed().content)

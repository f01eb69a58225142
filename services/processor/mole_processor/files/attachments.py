"""`attachments: true`: offers of the files that an item links to. No I/O."""

from collections.abc import Callable, Mapping

from mole.documents import Document
from mole.messages import Job, Offer
from mole.rows import ATTACHED_TO, Row, item_offer
from mole.spec.model import AUTO_ATTACHMENT, Detail, unpack_source
from mole.urls import canonical
from mole_processor.discovery.link_filters import may_be_read


def attachment_offers(
    job: Job, document: Document, page_url: str | None = None, titles: Callable[[], Mapping[str, str]] = dict
) -> tuple[Offer, ...]:
    """Each has the key of the item's own kind, so a file that is an item too stays one document."""
    if (
        not document.enclosures
        or document.attached_to
        or not (source := unpack_source(job.rules)).attachments
    ):
        return ()
    own = {canonical(url) for url in (job.url, page_url) if url}
    title_of = titles()
    offers = []
    for url in document.enclosures:
        if may_be_read(url) and canonical(url) not in own:
            fields = {"url": url, "title": title_of.get(url), "published_at": document.published_at}
            row = Row({name: value for name, value in fields.items() if value} | {ATTACHED_TO: document.id})
            key, detail = source.page_key(job.kind, url), Detail(AUTO_ATTACHMENT)
            offers.append(item_offer(key, AUTO_ATTACHMENT, url, row, detail, max_text=2**16))
    return tuple(offers)

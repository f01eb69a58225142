"""`attachments: true`: offers of the files that an item links to. No I/O."""

from mole.documents import Document
from mole.messages import Job, Offer
from mole.rows import ATTACHED_TO, Row, item_offer
from mole.spec.model import AUTO_ATTACHMENT, Detail, unpack_source
from mole.text import one_line
from mole.urls import canonical
from mole_processor.content.content import Content
from mole_processor.discovery.link_filters import may_be_read
from mole_processor.files.properties import title_from_link
from mole_processor.lists.fields.wording import is_an_action

_LONGEST_LABEL = 300


def attachment_offers(job: Job, document: Document, page: Content | None = None) -> tuple[Offer, ...]:
    """Each has the key of the item's own kind, so a file that is an item too stays one document."""
    if (
        not document.enclosures
        or document.attached_to
        or not (source := unpack_source(job.rules)).attachments
    ):
        return ()
    own = {canonical(url) for url in (job.url, page.url if page else None) if url}
    labels = _labels(page) if page and page.has_tree else {}
    offers = []
    for url in document.enclosures:
        if may_be_read(url) and canonical(url) not in own:
            fields = {"url": url, "title": labels.get(url), "published_at": document.published_at}
            row = Row({name: value for name, value in fields.items() if value} | {ATTACHED_TO: document.id})
            key, detail = source.page_key(job.kind, url), Detail(AUTO_ATTACHMENT)
            offers.append(item_offer(key, AUTO_ATTACHMENT, url, row, detail, max_text=2**16))
    return tuple(offers)


def _labels(page: Content) -> dict[str, str]:
    """By URL, the first link's words that name the file, unlike "Download"."""
    labels: dict[str, str] = {}
    for link in page.tree.select("a[href]"):
        label = one_line(link.text)
        if len(label) <= _LONGEST_LABEL and not is_an_action(label) and (title := title_from_link(label)):
            labels.setdefault((page.context.url(link.attr("href")) or "").partition("#")[0], title)
    return labels

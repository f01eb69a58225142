"""A feed's entries as offers, with the fingerprints by which the scheduler knows them again."""

from collections import Counter
from collections.abc import Sequence

from mole.documents import RelativeTime
from mole.keys import fingerprint
from mole.messages import Entry, Offer
from mole.rows import Row, hash_fields, item_offer
from mole.spec.model import AUTO_ARTICLE, Detail, Source
from mole.urls import canonical
from mole_processor.feeds.entry import FeedEntry


def entry_offers(
    entries: Sequence[FeedEntry], source: Source, kind: str, detail: Detail | None, max_text: int
) -> list[Offer]:
    # An entry that a feed lists twice is one entry, and no sign that the feed repeats its guids.
    unique = {(_guid(entry), hash_fields(entry.fields)): entry for entry in entries if entry.fields}
    guids = Counter(guid for guid, _ in unique)
    links = Counter(map(_link, unique.values()))
    if detail:
        kind = detail.kind
    elif not source.pages:
        kind = AUTO_ARTICLE  # as with full text, so that turning that on keeps the documents' ids
    offers = []
    for (guid, content_hash), entry in unique.items():
        fields, link = entry.fields, _link(entry)
        identity = Entry(
            guid=_hash(guid),
            link=_hash(link),
            title=_hash(fields.get("title")),
            date=_hash(fields.get("published_at")),
            guid_repeats=guid is not None and guids[guid] > 1,
            link_repeats=link is not None and links[link] > 1,
        )
        url = None if identity.link_repeats else fields.get("url")
        key = source.page_key(kind, url) if url else source.entry_key(identity.guid, content_hash)
        row = Row(fields, from_feed=True, updated=entry.updated)
        offers.append(item_offer(key, kind, url, row, detail, max_text, identity))
    return offers


def _hash(part: str | None) -> int | None:
    return None if part is None or isinstance(part, RelativeTime) else fingerprint(part)


def _link(entry: FeedEntry) -> str | None:
    return canonical(entry.fields["url"]) if "url" in entry.fields else None


def _guid(entry: FeedEntry) -> str | None:
    """A missing guid is the link, with the fragment that tells the entries of one page apart."""
    if entry.guid or not (link := _link(entry)):
        return entry.guid
    return f"{link}#{entry.fields['url'].partition('#')[2]}"

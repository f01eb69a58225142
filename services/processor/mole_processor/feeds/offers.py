"""A feed's entries as offers, with the fingerprints by which the scheduler knows them again."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mole.documents import RelativeTime
from mole.keys import fingerprint
from mole.messages import Entry, Offer
from mole.rows import Row, anchor_of, hash_fields, item_offer, names_a_part
from mole.spec.model import AUTO_ARTICLE
from mole.urls import canonical
from mole_processor.feeds.entry import FeedEntry
from mole_processor.normalizing.earlier_keys import with_former
from mole_processor.normalizing.session_ids import without_sessions
from mole_processor.rules.rule_run import RuleRun


def entry_offers(entries: Sequence[FeedEntry], run: RuleRun, *, from_list: bool = False) -> list[Offer]:
    """The rows of a list page serve as entries too."""
    source, kind, detail, max_text = run.source, run.job.kind, run.kind.detail, run.limits.max_text
    once = _each_once(list(_without_sessions([entry for entry in entries if entry.fields])))
    unique = {(_guid(entry), hash_fields(entry.fields)): entry for entry in once}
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
        page = fields["url"] if names_a_part(fields) else url
        key = source.page_key(kind, url) if url else source.entry_key(identity.guid, content_hash)
        row = Row(
            fields,
            from_feed=True,
            updated=entry.updated,
            from_list=from_list,
            further_links=entry.further_links,
        )
        offer = item_offer(key, kind, page, row, detail, max_text, identity)
        if literal := entry.literal:
            if "url" in literal.fields and not identity.link_repeats:
                key = source.page_key(kind, literal.fields["url"])
            row = Row(literal.fields, from_feed=True, updated=literal.updated)
            offer = with_former(offer, item_offer(key, kind, None, row, None, max_text), is_exact=True)
        offers.append(offer)
    return offers


def _without_sessions(entries: list[FeedEntry]) -> Iterator[FeedEntry]:
    links = {url: None for entry in entries for url in (entry.fields.get("url"), entry.guid) if url}
    plain = dict(zip(links, without_sessions(list(links)), strict=True))
    for entry in entries:
        if (url := entry.fields.get("url")) in plain:
            entry = entry._replace(fields=entry.fields | {"url": plain[url]})
        yield entry._replace(guid=plain.get(entry.guid or "", entry.guid))


def _each_once(entries: list[FeedEntry]) -> Iterator[FeedEntry]:
    """A story that a feed lists twice, as under two sections, is no sign that the feed repeats its links."""
    stories = [(_link(each), anchor_of(each.fields), each.fields.get("title")) for each in entries]
    if len(set(stories)) == len(stories):
        yield from entries
        return
    guids = [(each.guid or "").partition("#")[0] for each in entries]
    stories_by_guid = Counter(guid for guid, _ in set(zip(guids, stories, strict=True)))
    seen: set[object] = set()
    for entry, story, guid in zip(entries, stories, guids, strict=True):
        content = [str(entry.fields.get(name)) for name in ("published_at", "summary", "text", "enclosures")]
        signs: set[object] = {(story, *content)}
        if guid and stories_by_guid[guid] == 1:
            signs.add((story, entry.guid if guid == entry.guid else (guid, content[0])))
        if not (story[0] and story[2]) or seen.isdisjoint(signs):
            yield entry
        seen |= signs


def _hash(part: str | None) -> int | None:
    return None if part is None or isinstance(part, RelativeTime) else fingerprint(part)


def _link(entry: FeedEntry) -> str | None:
    return canonical(entry.fields["url"]) if "url" in entry.fields else None


def _guid(entry: FeedEntry) -> str | None:
    """A missing guid is the link, with the fragment that tells the entries of one page apart."""
    if entry.guid or not (link := _link(entry)):
        return entry.guid
    return f"{link}#{entry.fields['url'].partition('#')[2]}"

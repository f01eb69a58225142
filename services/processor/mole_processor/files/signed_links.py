"""Links to files that get a new signature at each visit, and still lead to the same file. No I/O."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl

from msgspec import structs

from mole.documents import Document
from mole.messages import Job
from mole.rows import unpack_row
from mole.spec.model import unpack_source
from mole_processor.discovery.link_filters import may_be_read, names_a_document
from mole_processor.workers.protocol import Extracted

_TOKEN_IN_A_PATH = re.compile(r";.*|(?<=/)[\w=-]{24,}(?=/)")
_NAMES_THE_FILE = re.compile(r"\d{1,8}|.+\.[A-Za-z]{3,4}")  # an id or a name, in a script's query
_ID = re.compile(r"(?i:(?:^|[_-]|file|doc)(?:gu|uu)?id$)")
_OF_THE_VISIT = re.compile(r"(?i)sess|request|cache|rand|nonce|^(?:_|[rtv]|ts|cb|ver|sid)$")


def file_behind(url: str) -> tuple[str, ...]:
    """The same for links that differ only in signatures and cache busters."""
    address, _, query = url.partition("#")[0].partition("?")
    address = _TOKEN_IN_A_PATH.sub("", address)
    if names_a_document(address) or not may_be_read(address):
        return (address,)
    return address, *(
        value
        for name, value in parse_qsl(query)
        if (_NAMES_THE_FILE.fullmatch(value) or _ID.search(name)) and not _OF_THE_VISIT.search(name)
    )


def signed_anew(links: Sequence[str], stored: Sequence[str]) -> dict[str, str]:
    """By each link that has taken the place of a stored one to the same file, that one."""
    gone = {file_behind(url): url for url in set(stored).difference(links)}
    added = sorted(set(links).difference(stored)) if gone else ()
    return {url: old for url in added if (old := gone.pop(file_behind(url), None))}


def with_stored_links(job: Job, page: Extracted, stored: Document) -> Extracted:
    """Or each fetch would give a version, and each attachment again. What a rule or a row states is kept."""
    assert page.document
    if not (former := signed_anew(page.document.enclosures, stored.enclosures)):
        return page
    if (kind := unpack_source(job.rules).kind(job.kind)) and "enclosures" in kind.fields:
        return page
    stated = unpack_row(job.row).fields.get("enclosures", ())
    former = {url: old for url, old in former.items() if url not in stated}
    enclosures = [former.get(url, url) for url in page.document.enclosures]
    offers = tuple(each for each in page.offers if each.url not in former)
    return structs.replace(
        page, document=structs.replace(page.document, enclosures=enclosures), offers=offers
    )

"""A watched page against its stored document: the same, changed, or not the page at all. No I/O."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from msgspec import structs

from mole.documents import Document
from mole.messages import Doubt, Job
from mole.text import UNSPACED
from mole_processor.error_pages import wording
from mole_processor.files.signed_links import file_behind, signed_anew
from mole_processor.watching.volatile import lasting_part
from mole_processor.workers.protocol import ErrorPage, Extracted, PageSignature

ELSEWHERE = "that is a few lines that have nothing in common with the page"

_SHORTEST_DOUBTED = 60  # a few words, such as "In stock", may well change wholly
_BRIEF, _LONGEST_CONSENT = 350, 3000
# Shares of the stored text's words that are left.
_NEARLY_ALL, _MOST, _HARDLY_ANY = 0.9, 0.5, 0.2
_WORD = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_WITHDRAWN = re.compile(r"\b(?:product|item|job|listing) (?:is no longer available|has expired)")
_JSON_ERROR = re.compile(
    r'(?im)^  "(?:errors?|error_?(?:message|code)|exception)": (?!null|false|0|""|\[\]|\{\})'
)


def compared_with_stored(job: Job, page: Extracted, stored: Document) -> Extracted:
    """Raises PageError if the stored document must stay."""
    document, signature = page.document, page.signature
    assert document and signature
    known = signed_anew(document.enclosures, stored.enclosures)  # each would be another attachment
    page = structs.replace(page, offers=tuple(each for each in page.offers if each.url not in known))
    old, new = stored.text or "", document.text or ""
    if _says_the_same(old, new):
        if _says_the_same(stored.title or "", document.title or "") and _files(stored) == _files(document):
            kept = {name: getattr(stored, name) for name in ("title", "text", "enclosures", "language")}
            return structs.replace(page, document=structs.replace(document, **kept))
        return page
    left = _share_left(old, new)
    if reason := _why_it_is_not_the_page(stored, document, signature, left):
        raise ErrorPage(reason)
    if left < _HARDLY_ANY and len(old) >= _SHORTEST_DOUBTED and not job.is_a_second_look:
        return structs.replace(page, document=None, doubt=Doubt(None, ()))
    return page


def _says_the_same(old: str, new: str) -> bool:
    return old == new or all(one == other for one, other in zip_longest(_lasting(old), _lasting(new)))


def _lasting(text: str) -> Iterator[str]:
    return filter(None, map(lasting_part, filter(None, text.split("\n"))))


def _files(document: Document) -> set[tuple[str, ...]]:
    return set(map(file_behind, document.enclosures))


def _share_left(old: str, new: str) -> float:
    """Numbers aside, since all of a table's may change at once."""
    before, after = (Counter(_WORD.findall(text)) for text in (old, new))
    return (before & after).total() / before.total() if before else float(not after)


def _why_it_is_not_the_page(
    stored: Document, document: Document, signature: PageSignature, left: float
) -> str | None:
    """Only what is new counts, and only in place of the old text: "no longer available" may be the news."""
    known = set((stored.text or "").split("\n"))
    added = "\n".join(line for line in (document.text or "").split("\n") if line not in known).lower()
    is_retitled = document.title != stored.title or bool(signature.title and signature.title not in known)
    if left >= (_NEARLY_ALL if is_retitled else _MOST):
        return None
    is_brief, is_long = len(added.encode()) <= _BRIEF, len(stored.text or "") >= _SHORTEST_DOUBTED
    if signature.suspicion == ELSEWHERE:  # a small page may always have been redirected
        if is_retitled and left < _HARDLY_ANY and is_long:
            return ELSEWHERE
    elif titled := next((each for each in wording.ERRORS if each.reason == signature.suspicion), None):
        if is_retitled and not titled.is_the_topic((stored.title or "").lower()):
            return titled.reason
    elif signature.suspicion and is_retitled and (left < _MOST or is_brief):
        return signature.suspicion
    if signature.title and not is_retitled and _WITHDRAWN.search(added):
        return None
    if _JSON_ERROR.search(added):
        return wording.SERVER_ERROR.reason
    for each in wording.ERRORS if is_brief or (stored.title and not document.title) else ():
        if each.stands_in(added[:_BRIEF]) or (is_long and left < _HARDLY_ANY and each.is_the_title([added])):
            return each.reason
    is_about_cookies = wording.ABOUT_COOKIES.search(f"{stored.title} {stored.url}".lower())
    if len(added) <= _LONGEST_CONSENT and not is_about_cookies and wording.asks_for_consent(added):
        return wording.CONSENT
    return None

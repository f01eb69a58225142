"""The next page of an article that goes on over several."""

import re

from turbohtml import Document, Element

from mole.documents import Fields
from mole.url_variants import bare_host, bare_path, split_address
from mole_processor.normalizing.page_context import PageContext

PAGE_WORDS = "page|pages|pg|pagina|seite|pn|pageno|page_no|pagenum|part|teil"
_BEFORE_A_NUMBER = "[=/_,.a-z-]"
_LONGEST_LABEL = 20
_MOST_TEASERS = 5


def next_page_of(tree: Document, context: PageContext, first: str) -> str | None:
    """Only the first page's own URL with the next number counts. `rel=next` alone may be the next article."""
    here = _number_of(context.page_url, first) if context.page > 1 else None
    numbers = [1, 2] if here is None else [here + 1]  # some sites count from 0
    for number in numbers:
        for link in _links_ending_in(tree, number):
            label, is_next = link.text.strip(), "next" in (link.attr("rel") or "").lower()
            is_a_pagers = label == str(context.page + 1)
            if not (is_a_pagers or is_next or (number > 1 and len(label) <= _LONGEST_LABEL)):
                continue
            url = context.url(link.attr("href"))
            if url and _number_of(url, first) == number and (is_a_pagers or not _may_be_a_sequel(url)):
                return url
    return None


def _links_ending_in(tree: Document, number: int) -> list[Element]:
    # The number comes first, since a search for a literal start is several times as fast.
    ending = re.compile(
        rf"{number}(?:(?<={_BEFORE_A_NUMBER}{number})|(?<={_BEFORE_A_NUMBER}0{number}))"
        r"(?:/|\.\w+)?(?:$|[?&#])"
    )
    links = tree.select(f"link[rel~=next i][href*='{number}']") + tree.select(f"a[href*='{number}']")
    return [link for link in links if ending.search(link.attr("href") or "")]


def is_a_list_of_teasers(tree: Document, article: Fields) -> bool:
    """Such as a category, whose further pages hold other articles."""
    text, headings = article["text"], [link.text.strip() for link in tree.select("h2 a, h3 a, a h2, a h3")]
    if sum(bool(heading) and heading in text for heading in headings) > _MOST_TEASERS:
        return True
    has_teasers = len(headings) > _MOST_TEASERS or len(tree.select("article")) > 1
    return "published_at" not in article and (has_teasers or len(tree.select("a img")) > 4 * _MOST_TEASERS)


def _may_be_a_sequel(url: str) -> bool:
    """Its URL may be that of a second post with the same title, as blogs number those."""
    path = bare_path(url)
    return bool(re.search(r"[^\W\d]-\d+$", path)) and not re.search(rf"(?:{PAGE_WORDS})-\d+$", path)


def _number_of(url: str, first: str) -> int | None:
    """None unless it is a numbered page of the first."""
    if bare_host(url) != bare_host(first):
        return None
    path, query = bare_path(first), _parameters(first)
    if bare_path(url) == path:
        names = PAGE_WORDS if any(each.startswith("p=") for each in query) else f"{PAGE_WORDS}|p"
        found = re.fullmatch(rf"(?:{names})=(\d{{1,2}})", "&".join(_parameters(url) - query), re.IGNORECASE)
    else:
        start = re.sub(rf"(?:[/_,.-](?:{PAGE_WORDS})[/_-]?|(?<=\d{{3}})[_-])0?1$", "", path)
        pattern = rf"{re.escape(start)}[/_,.-](?:(?:{PAGE_WORDS}|p)[/_-]?)?(\d{{1,2}})"
        is_the_same = start and _parameters(url) <= query
        found = re.fullmatch(pattern, bare_path(url), re.IGNORECASE) if is_the_same else None
    return int(found[1]) if found else None


def _parameters(url: str) -> set[str]:
    return set(filter(None, split_address(url)[1][1:].split("&")))

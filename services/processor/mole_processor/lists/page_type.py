"""What a page is, if it is no list. An article often has a list too, of other articles."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turbohtml import Document, Element, Text

from mole_processor.content.html_text import readable_text
from mole_processor.lists.choosing import Choice
from mole_processor.lists.found import NoList
from mole_processor.lists.groups import HEADLINE
from mole_processor.lists.outline import Outline
from mole_processor.lists.regions import Region
from mole_processor.lists.scoring import RatedRow, most
from mole_processor.lists.subjects import Claim, are_posts, claim_of

# Sizes of prose.
_SHORTEST_ARTICLE = 400
_LONGEST_INTRODUCTION = 1500
_LITTLE_TEXT = 300
_BYLINE_WITHIN = 150
_LONGEST_LOGIN_PAGE = 1000
# The prose that outweighs each point of a list's score.
_PER_POINT_IN_AN_ARTICLE, _PER_POINT_OF_RECORDS, _PER_POINT = 100, 300, 600
_WEAK_LIST, _STRONG_LIST, _LONG_LIST = 3, 8, 20  # scores

_PASSWORD = "input[type=password i]"
_PASSWORD_IN_A_LOGIN_BOX = f":is(header, nav, aside, footer, dialog, [hidden], [style*=none]) {_PASSWORD}"
_MOUNT_POINT = "#root, #app, #__next, #__nuxt, #___gatsby, app-root, [ng-view], [ui-view], [data-reactroot]"
_NO_ITEMS = re.compile(
    r"(?:sorry, |currently,? )?no (?:\w+ ){1,3}(?:found|available|yet|posted|match|to show|to display)"
    r"|there (?:are|is|were) (?:currently )?no |no (?:results|items|entries|posts|records)\W*$"
    r"|nothing (?:was )?found|keine (?:ergebnisse|einträge|treffer)|aucun résultat"
    r"|no (?:hay|se encontraron) resultados|ничего не найдено|暂无(?:数据|内容|信息|记录)|没有找到",
    re.IGNORECASE,
)
_AWAITS_A_SCRIPT = re.compile(r"javascript|\bloading\b|\{\{|加载中", re.IGNORECASE)


class _Passage(NamedTuple):
    """Prose that no link to another page's headline interrupts."""

    start: int
    size: int


def other_than_a_list(tree: Document, outline: Outline, best: Choice | None) -> NoList | None:
    """None if the page is there for `best`."""
    passages = list(_passages(outline, best.rows if best else ()))
    prose = sum(passage.size for passage in passages)
    is_weak = not best or (best.score < _WEAK_LIST and not best.main.is_dated)
    if is_weak and outline.content_size < _LONGEST_LOGIN_PAGE and _has_a_login_form(tree):
        return NoList("login form")
    if best and not (best.score < _STRONG_LIST and not best.main.is_dated and _says_it_is_empty(outline)):
        return NoList("article") if _has_one_subject(tree, outline, best, passages) else None
    if prose >= _SHORTEST_ARTICLE or (prose and claim_of(tree, 0) not in ("list", None)):
        return NoList("article")
    return NoList("script shell" if _is_a_shell(tree, outline) else "other")


def _has_one_subject(tree: Document, outline: Outline, best: Choice, passages: list[_Passage]) -> bool:
    if are_posts(tree, outline, best):
        return True
    # Most lists are spared the reading of their metadata.
    prose = sum(passage.size for passage in passages)
    if (best.score >= _STRONG_LIST and not prose) or (best.score >= _LONG_LIST and prose < _SHORTEST_ARTICLE):
        return False
    claim = claim_of(tree, len(best.rows))
    # Some shops describe a whole category as a product.
    if claim == "thread" or (claim == "product" and best.score < _LONG_LIST and not outline.has_a_pager):
        return True
    return bool(passages) and _outweighs(passages, best, claim, outline)


def _outweighs(passages: list[_Passage], best: Choice, claim: Claim, outline: Outline) -> bool:
    rows, prose = best.rows, sum(passage.size for passage in passages)
    start = rows[len(rows) // 4].box.start
    are_cards = best.main.is_titled and most([row.has_text for row in best.main.rows])
    is_above_the_headline = outline.headline is not None and rows[-1].end <= outline.headline.start
    if is_above_the_headline and not (are_cards and best.score >= _STRONG_LIST and claim != "article"):
        start = outline.boxes[0].end
    above = max((each for each in passages if each.start < start), key=lambda each: each.size, default=None)
    lead = above.size if above else 0
    per_point = prose / best.score
    # Such records are what a page is for, however long its introduction.
    row = best.main.rows[0].box
    are_records = best.main.are_files or (row.tag == "tr" and (best.main.is_dated or row.is_a_record))
    has_a_byline = above is not None and lead >= _SHORTEST_ARTICLE and _follows_a_date(above, outline)
    if claim in ("article", "product") or (has_a_byline and claim != "list"):
        if are_records:
            return prose >= _SHORTEST_ARTICLE and per_point >= _PER_POINT_OF_RECORDS
        shortest = (
            _LONGEST_INTRODUCTION if best.score >= _LONG_LIST and not has_a_byline else _SHORTEST_ARTICLE
        )
        return lead >= shortest or per_point >= _PER_POINT_IN_AN_ARTICLE
    if best.score >= _STRONG_LIST and (lead < _LONGEST_INTRODUCTION or outline.has_a_pager):
        return False
    # A shop puts a long text below its products, or above them.
    if are_cards and len(rows) > 2 and best.score >= _WEAK_LIST and outline.headline and lead < _LITTLE_TEXT:
        return False
    if are_cards and best.score >= _STRONG_LIST and claim == "list" and lead < 2 * _LONGEST_INTRODUCTION:
        return False
    if best.score >= _LONG_LIST and (claim == "list" or lead < 2 * _LONGEST_INTRODUCTION):
        return False
    if are_records or best.main.is_dated:
        return prose >= 2 * _LONGEST_INTRODUCTION and per_point >= _PER_POINT
    return lead >= _LONGEST_INTRODUCTION or (prose >= _SHORTEST_ARTICLE and per_point >= _PER_POINT)


def _passages(outline: Outline, rows: Sequence[RatedRow]) -> Iterator[_Passage]:
    """Of the content, less the rows' summaries."""
    summarised = [row for row in rows if _has_a_summary(row)]
    starts = [row.box.start for row in summarised]
    headlines = [
        link.box.start
        for link in outline.links
        if link.box.size >= HEADLINE and link.text_before + link.text_after < HEADLINE
    ]
    passage, passed = None, 0
    for box, start, size in outline.prose:
        place = bisect_right(starts, start + size // 2)
        if box.region is not Region.CONTENT or (place and start + size // 2 < summarised[place - 1].end):
            continue
        passed, before = bisect_left(headlines, start), passed
        if passage and passed == before:
            passage = _Passage(passage.start, passage.size + size)
            continue
        if passage:
            yield passage
        passage = _Passage(start, size)
    if passage:
        yield passage


def _has_a_summary(row: RatedRow) -> bool:
    """Otherwise its prose is the page's own: a paragraph with a link in it, or a post in a thread."""
    if row.link.target.is_a_document:
        return True
    is_a_post = not row.is_titled and row.end - row.box.start > _SHORTEST_ARTICLE and row.box.tag != "tr"
    return not is_a_post and (row.is_dated or row.box.tag != "p")


def _follows_a_date(passage: _Passage, outline: Outline) -> bool:
    headline = outline.headline
    marks = [passage.start, *([headline.end] if headline and headline.end <= passage.start else [])]
    return any(
        mark - _BYLINE_WITHIN <= date <= min(mark + _BYLINE_WITHIN, passage.start)
        for date in outline.dates
        for mark in marks
    )


def _says_it_is_empty(outline: Outline) -> bool:
    start = (outline.main or outline.boxes[0]).start
    content = (box.element for box in outline.boxes if box.region is Region.CONTENT and box.start >= start)
    # An element that holds only text has no box.
    nodes = (
        node[0] if type(node) is Element and len(node) == 1 else node for each in content for node in each
    )
    return any(type(node) is Text and _NO_ITEMS.match(node.data.strip()) for node in nodes)


def _has_a_login_form(tree: Document) -> bool:
    return len(tree.select(_PASSWORD)) > len(tree.select(_PASSWORD_IN_A_LOGIN_BOX))


def _is_a_shell(tree: Document, outline: Outline) -> bool:
    if not tree.select_one("script:not([type*=json i])"):
        return False
    if any(
        not each.select_one("a[href]") and not each.text.strip() for each in tree.select(_MOUNT_POINT)[:3]
    ):
        return True
    if outline.content_size >= _LITTLE_TEXT:
        return False
    content = outline.main or outline.boxes[0]
    notices = [each.text for each in tree.select("noscript")[:5]]
    shown = readable_text(content.element) if content.size < 10 * _LITTLE_TEXT else ""
    return not outline.content_size or any(map(_AWAITS_A_SCRIPT.search, [*notices, shown]))

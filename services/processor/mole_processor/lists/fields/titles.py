"""The title of each row: its link's text, unless that is a number, "PDF" or the like."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from mole.text import one_line
from mole_processor.article.layout import HEADINGS
from mole_processor.dates import parse_date
from mole_processor.dates.relative import is_only_a_relative_time
from mole_processor.dates.words import fold
from mole_processor.lists.fields import wording
from mole_processor.lists.fields.parts import BLOCKS, Column, Grid, Part, holds_for_most, is_most
from mole_processor.lists.fields.volatile import is_a_badge
from mole_processor.lists.fields.wording import is_an_action, wordiness
from mole_processor.lists.found import ListedItem, Place

_NAMED_A_TITLE = re.compile(r"(?<!sub )\b(?:title|headline|heading|tit|subject)\b")
_NOT_A_TITLE = re.compile(r"\b(?:date|time|author|byline|category|kicker|eyebrow|badge|credit|meta|price)\b")
_FILE_NAME = re.compile(r"\S+\.[a-z]\w{1,3}|https?://\S+")
_DIGIT = re.compile(r"\d")
_CUT = re.compile(r"\s*(?:\.{2,}|…+)$")
_TRIMMED = r"^[\s,:;|·•–—-]*([\s\S]*?[^\s,:;|·•–—(\[-])[\s,:;|·•–—(\[-]*$"
_RANKED = re.compile(r"^\d{1,5}(?:[.)]\s+|、)([\s\S]+)")
_SHORTEST_HEADLINE, _FEWEST_LETTERS, _LONGEST_TITLE = 15, 6, 500
_ENOUGH_LETTERS, _PROSE = 24, 70
_SAMPLE = 20


class Title(NamedTuple):
    text: str
    place: Place
    part: Part


def find_titles(grid: Grid) -> list[Title | None]:
    linked = [_from_links(item, row) for item, row in zip(grid.items, grid.rows, strict=True)]
    sample = linked[:: 1 + len(linked) // _SAMPLE]
    if _are_titles(sample):
        usual = Counter(title.part.column for title in linked if title).most_common(1)[0][0]
        titles = [
            _or_else(title, usual.parts.get(number), row)
            for number, (title, row) in enumerate(zip(linked, grid.rows, strict=True))
        ]
    else:
        columns = _title_columns(grid, linked)
        linked = [None if title and _is_no_title(title.text) else title for title in linked]
        titles = [_from_columns(columns, number, title) for number, title in enumerate(linked)]
    titles = [
        title or _from_attributes(item, row)
        for title, item, row in zip(titles, grid.items, grid.rows, strict=True)
    ]
    whole = [title and _in_full(title) for title in titles]
    if any(new and old and new.text != old.text for new, old in zip(whole, titles, strict=True)):
        titles = whole
    return _without_ranks(titles)


def _from_columns(columns: list[Column], row: int, linked: Title | None) -> Title | None:
    """A row of another layout, such as a pinned one, may well have its title in its link."""
    if linked and _says_something(linked.text) and len(linked.text) >= _SHORTEST_HEADLINE:
        columns = columns[:1]
    titles = (_title(_within(column.parts[row])) for column in columns if row in column.parts)
    return next(filter(None, titles), linked)


def _without_ranks(titles: list[Title | None]) -> list[Title | None]:
    """The "3." before a title becomes "4." with the next new row."""
    found = [title and _RANKED.search(title.text) for title in titles]
    ranks = [int(re.split(r"\D", each[0])[0]) for each in found if each]
    if len(ranks) < 3 or not is_most(found) or not is_most(b == a + 1 for a, b in pairwise(ranks)):
        return titles
    return [
        Title(each[1], title.place._replace(regex=_RANKED.pattern), title.part) if title and each else title
        for title, each in zip(titles, found, strict=True)
    ]


def _links(item: ListedItem, row: list[Part]) -> list[Part]:
    """A picture, a heading and "Read more" may all lead to the item."""
    href, tag = item.link.attr("href"), item.link.tag
    return [part for part in row if part.column.tag == tag and part.element.attr("href") == href]


def _from_links(item: ListedItem, row: list[Part]) -> Title | None:
    titles = [title for link in _links(item, row) if (title := _title(_within(link)))]
    if len(titles) < 2:
        return titles[0] if titles else None
    return max(titles, key=lambda title: (_is_marked(title.part), _says_something(title.text)))


def _or_else(title: Title | None, usual: Part | None, row: list[Part]) -> Title | None:
    """For a row whose link is unlike the others'."""
    if title and (title.part is usual or _says_something(title.text)):
        return title
    return _title(usual) or (title if title and not _is_no_title(title.text) else _from_heading(row))


def _from_heading(row: list[Part]) -> Title | None:
    return next(filter(None, (_title(_within(part)) for part in row if _is_a_heading(part.column))), None)


def _within(part: Part) -> Part:
    """Its title, where a link holds a whole card, or a date or a badge too."""
    if not (part.children and part.size):
        return part
    inner = [each for each in part.and_descendants() if each is not part and not each.column.is_hidden]
    marked = [each for each in inner if each.column.tag in HEADINGS] or [
        each for each in inner if _is_a_heading(each.column)
    ]
    if marked := [each for each in marked if wordiness(each.text)]:
        return _within(_likeliest(marked))
    filled = [child for child in part.children if child.text]
    kept = [child for child in filled if not _is_beside_a_title(child)]
    if len(kept) == 1:
        found = _within(kept[0])
        return part if found.text == part.text else found
    is_a_card = any(each.column.tag in BLOCKS for each in inner)
    return _within(_likeliest(kept)) if kept and is_a_card else part


def _likeliest(parts: list[Part]) -> Part:
    """A section's name may come before the title, and a summary after it."""
    return max(
        parts, key=lambda part: min(_SHORTEST_HEADLINE, part.column.letters) * (part.column.variety > 0.6)
    )


def _is_beside_a_title(part: Part) -> bool:
    if part.column.is_hidden or _NOT_A_TITLE.search(part.column.names):
        return True
    if len(part.text) > 2 * _SHORTEST_HEADLINE:
        return False
    if part.own_text:
        return not wordiness(part.text) and is_a_date(part.text)
    return is_a_badge(part) or _is_a_count(fold(part.text)) or is_a_date(part.text)


def _is_a_heading(column: Column) -> bool:
    return column.tag in HEADINGS or bool(_NAMED_A_TITLE.search(column.names))


def _is_marked(part: Part) -> bool:
    return any(_is_a_heading(each.column) for each in part.lineage())


def is_a_date(text: str) -> bool:
    if not _DIGIT.search(text) or wordiness(text) > len("wednesday september"):
        return False
    return bool(parse_date(text, now=1e9, order="dmy")) or is_only_a_relative_time(text)


def _is_no_title(text: str) -> bool:
    return is_an_action(text) or (len(text) <= 2 * _SHORTEST_HEADLINE and _is_a_count(fold(text)))


@lru_cache(maxsize=256)
def _says_something(text: str) -> bool:
    if _is_no_title(text) or wording.starts_with_an_action(text) or _FILE_NAME.fullmatch(text):
        return False
    digits, letters = len(_DIGIT.findall(text)), wordiness(text)
    return letters > digits + 2 * bool(digits) and not is_a_date(text)


def _is_a_count(text: str) -> bool:
    if not (_DIGIT.search(text) or "(" in text):
        return False
    rest, found = wording.COUNTED.subn("", text)
    # "5 reviews" and "Comments (none yet)", but not "Top 10 reviews" or "Budget 2024 review".
    return bool(found) and bool(re.fullmatch(r"\W*\d[\W\d]*[km]?\W*|\s*\(.*\)\s*", rest))


def _are_titles(sample: list[Title | None]) -> bool:
    titles = [title for title in sample if title]
    if len(titles) > 2 and 2 * len({title.text for title in titles}) <= len(titles):
        return is_most(title.part.column.tag in HEADINGS or _is_under_title(title) for title in titles)
    return holds_for_most(
        lambda title: (
            title and (_is_in_a_heading(title) or _is_under_title(title) or _says_something(title.text))
        ),
        sample,
    )


def _is_under_title(title: Title) -> bool:
    return bool(wording.TITLE.search(fold(title.part.column.header))) and not is_an_action(title.text)


def _is_in_a_heading(title: Title) -> bool:
    return any(part.column.tag in HEADINGS for part in title.part.lineage())


def _title_columns(grid: Grid, linked: list[Title | None]) -> list[Column]:
    """The best first, and then any that rows of another layout have in its place."""
    common = [column for column in grid.columns if 10 * len(column.parts) >= len(linked)]
    scores = {column: score for column in common if (score := _score(column, linked)) > 0}
    share = {column: len(column.parts) / len(linked) for column in scores}
    ranked = sorted(scores, key=lambda column: -scores[column] * share[column])
    return ranked[:1] + [each for each in ranked[1:4] if each.parts.keys().isdisjoint(ranked[0].parts)]


def _score(column: Column, linked: list[Title | None]) -> float:
    if column.is_hidden or not column.sample:
        return 0
    parts = column.sample
    if is_most((link := linked[row]) and part.overlaps(link.part) for row, part in parts.items()):
        return 0
    if is_most(sum(each.column.tag in BLOCKS for each in part.children) > 1 for part in parts.values()):
        return 0
    if not holds_for_most(lambda part: _says_something(part.text), parts.values()) or holds_for_most(
        _is_beside_a_title, parts.values()
    ):
        return 0
    label = fold(column.header or next(iter(parts.values())).label)
    letters = column.letters
    is_named = column.tag in HEADINGS or bool(wording.TITLE.search(label))
    if wording.LAST_POST.search(f"{label} {column.near_names}") or (
        letters < _FEWEST_LETTERS and not is_named
    ):
        return 0
    is_first = holds_for_most(lambda part: not any(map(_says_something, _texts_before(part))), parts.values())
    is_stressed = _is_a_heading(column) or (is_first and column.tag in ("b", "strong"))
    weight = (
        4
        if is_named
        else 2
        if is_stressed
        else 1
        if is_first or column.is_a_cell
        else 0.4
        if column.header
        else 0.8
    )
    # Of two texts, the long one is the summary.
    return weight * column.variety**2 * min(letters, _ENOUGH_LETTERS) * (0.6 if letters > _PROSE else 1)


def _texts_before(part: Part) -> Iterator[str]:
    siblings = part.parent.children[:_SAMPLE] if part.parent else []
    return (each.text for each in takewhile(lambda each: each is not part, siblings))


def _title(part: Part | None) -> Title | None:
    if not part or not (text := part.text):
        return None
    if part.own_text and len(text) <= _LONGEST_TITLE:
        if not (trimmed := re.search(_TRIMMED, text)):
            return None
        if trimmed[1] != text:
            return Title(trimmed[1], part.place._replace(regex=_TRIMMED), part)
    return Title(text, part.place, part)


def _in_full(title: Title) -> Title:
    """Where the page cuts a title short, an attribute often has all of it."""
    for part in islice(title.part.lineage(), 3):
        if not (stated := part.element.attr("title")):
            continue
        whole, start = one_line(stated), title.text[:-_SAMPLE] + _CUT.sub("", title.text[-_SAMPLE:])
        # Unspaced scripts are cut with no mark. In others, what follows a whole word is a remark.
        is_cut = start != title.text or whole[len(start) : len(start) + 1].isalnum()
        if whole == title.text or (whole.startswith(start) and is_cut and len(whole) > len(start)):
            return Title(whole, Place(part.element, "title"), title.part)
    return title


def _from_attributes(item: ListedItem, row: list[Part]) -> Title | None:
    return next((title for title in _attributes(item, row) if _says_something(title.text)), None)


def _attributes(item: ListedItem, row: list[Part]) -> Iterator[Title]:
    for link in _links(item, row):
        for part in link.and_descendants():
            for name in ("title", "aria-label", "alt"):
                yield Title(one_line(part.element.attr(name) or ""), Place(part.element, name), part)

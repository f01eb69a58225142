"""A row's summary, author and picture. They outrank the item's own page, so they must be plain to see."""

import re
from collections.abc import Iterator

from mole_processor.article.layout import HEADINGS
from mole_processor.dates.words import fold
from mole_processor.lists.fields import wording
from mole_processor.lists.fields.parts import BOXES, Column, Grid, Part, holds_for_most, is_most
from mole_processor.lists.fields.volatile import has_a_volatile_part
from mole_processor.lists.found import Place

_NOT_A_SUMMARY = re.compile(
    r"\b(?:caption|credit|meta|byline|author|tags?|categor\w+|share|social|footer|stats|price|rating)\b"
)
_ENDS_A_SENTENCE = re.compile(r"[.!?…。！？؟।]")
_AFTER_BY = r"^(?i:(?:(?:written|posted|started) )?(?:by|von|par|por|door):? |作者[:：] ?)(.+)"
_A_PROFILE = re.compile(r"author|user|profile|member|people|staff|/@")
_A_NAME = re.compile(r"[^\W\d_][^:：|·•/]{1,59}")
_NOT_A_PICTURE = re.compile(r"icon|avatar|logo|emoji|badge|spacer|blank|placeholder|^data:|\.(?:gif|svg)\b")
_SIGNED = re.compile(r"[?&](?:\w*token|sig\w*|expires|x-amz[\w-]*|auth\w*|oe|ts?|_|time\w*)=", re.IGNORECASE)
_SHORTEST_SUMMARY, _SHORTEST_NAMED_SUMMARY = 50, 15
_SMALLEST_PICTURE = 50


def summary_columns(grid: Grid, taken: list[list[Part]]) -> list[Column]:
    """The best, and then those that rows of another layout have in its place."""
    scores = {column: score for column in grid.columns if (score := _score_as_summary(column, taken))}
    chosen: list[Column] = []
    covered: set[int] = set()
    for column in sorted(scores, key=lambda column: -scores[column]):
        if covered.isdisjoint(column.parts) and (chosen or 4 * len(column.parts) >= len(taken)):
            chosen.append(column)
            covered.update(column.parts)
    return chosen


def _score_as_summary(column: Column, taken: list[list[Part]]) -> float:
    if column.is_hidden or column.tag in HEADINGS or not column.sample:
        return 0
    parts, header = column.sample, fold(column.header)
    if 2 * max(part.size for part in parts.values()) < _SHORTEST_NAMED_SUMMARY:
        return 0
    is_named = bool(wording.SUMMARY.search(header or column.names))
    if (header and not is_named) or (not is_named and _NOT_A_SUMMARY.search(column.near_names)):
        return 0
    # What is known without the text comes first. A character counts for two letters at most.
    shortest = _SHORTEST_NAMED_SUMMARY if is_named else _SHORTEST_SUMMARY
    if holds_for_most(lambda part: 2 * part.size < shortest or part.is_a_box, parts.values()):
        return 0
    if any(part.overlaps(other) for row, part in parts.items() for other in taken[row]):
        return 0
    if (letters := column.letters) < shortest:
        return 0
    if is_most(_repeats(part, taken[row]) for row, part in parts.items()):
        return 0
    if 2 * len(set(column.texts)) <= len(parts) > 2 or not holds_for_most(_is_prose, parts.values()):
        return 0
    if not (
        is_named or column.tag == "p" or letters > 2 * _SHORTEST_SUMMARY or column.mostly(_ENDS_A_SENTENCE)
    ):
        return 0
    if holds_for_most(lambda text: wording.COUNT.search(fold(text[: _SHORTEST_SUMMARY * 4])), column.texts):
        return 0
    if any(map(has_a_volatile_part, parts.values())) or wording.LAST_POST.search(column.near_names):
        return 0
    return len(column.parts) * min(letters, 200) * (3 if is_named else 1)


def _repeats(part: Part, taken: list[Part]) -> bool:
    """As "Share this story:" and its title does."""
    return any(
        other.text in part.text and len(part.text) - len(other.text) < _SHORTEST_SUMMARY
        for other in taken[:1]
    )


def _is_prose(part: Part) -> bool:
    """Not a box of several things, a list of links, a picture's caption or a piece of a sentence."""
    if part.element.closest("figure") or (part.own_text and _is_in_a_sentence(part)):
        return False
    inner = [each for each in part.and_descendants() if each is not part]
    linked = sum(len(each.text) for each in (part, *inner) if each.column.tag == "a")
    return 2 * linked < len(part.text) and all(each.column.tag not in BOXES for each in inner)


def _is_in_a_sentence(part: Part) -> bool:
    return not (part.text[:1].isalnum() and not part.text[:1].islower())


def find_authors(grid: Grid, taken: list[list[Part]]) -> Iterator[tuple[int, str, Place, Part]]:
    columns = [column for column in grid.columns if _holds_authors(column, taken)]
    for row, part in (
        max(columns, key=lambda each: (len(each.parts), each.variety)).parts.items() if columns else ()
    ):
        after_by = re.search(_AFTER_BY, part.text)
        if _is_one_piece(part) and _A_NAME.fullmatch(name := after_by[1] if after_by else part.text):
            yield row, name, part.place._replace(regex=_AFTER_BY if after_by else None), part


def _holds_authors(column: Column, taken: list[list[Part]]) -> bool:
    if column.is_hidden or 2 * len(column.parts) < len(taken) or not column.sample:
        return False
    if not wording.AUTHOR.search(fold(column.header) or column.near_names):
        return False
    if any(
        wording.LAST_POST.search(each.column.names) for each in next(iter(column.parts.values())).lineage()
    ):
        return False
    parts = column.sample
    if any(part.overlaps(other) for row, part in parts.items() for other in taken[row]):
        return False
    names = [re.sub(_AFTER_BY, r"\1", f"{text} ").strip() for text in column.texts]
    # Beside the name stand labels, which all rows share.
    is_named = (
        column.is_a_cell
        or wording.AUTHOR.search(column.names)
        or is_most(_A_PROFILE.search(part.element.attr("href") or "") for part in parts.values())
    )
    is_a_label = len(set(names)) == 1 and (not is_named or bool(re.search(_AFTER_BY, f"{names[0]} x")))
    return (
        is_most(map(_is_one_piece, parts.values()))
        and not is_a_label
        and is_most(_A_NAME.fullmatch(name) and " " not in name[30:] for name in names)
        and not any(map(has_a_volatile_part, parts.values()))
    )


def _is_one_piece(part: Part) -> bool:
    return sum(bool(each.text) and not each.children for each in part.and_descendants()) == 1


def find_pictures(grid: Grid) -> dict[int, Place]:
    """Those that differ from row to row, unlike icons."""
    pictures: dict[int, Place] = {}
    for column in grid.columns:
        if column.tag == "img" and not (
            column.is_hidden or re.search("avatar|author|logo", column.near_names)
        ):
            found = {row: place for row, part in column.parts.items() if (place := _picture(part))}
            sources = {place.element.attr(place.attribute or "") for place in found.values()}
            if 5 * len(sources) > 4 * len(found):
                pictures.update({row: place for row, place in found.items() if row not in pictures})
    return pictures if 3 * len(pictures) >= len(grid.items) else {}


def _picture(part: Part) -> Place | None:
    image, width = part.element, (part.element.attr("width") or "")[:6]
    if width.isdecimal() and int(width) < _SMALLEST_PICTURE:
        return None
    name = next(filter(image.attr, ("data-src", "data-original", "data-lazy-src", "src")), None)
    source = image.attr(name) if name else None
    # A signed address is another at each poll.
    return (
        Place(image, name)
        if source and not (_NOT_A_PICTURE.search(source) or _SIGNED.search(source))
        else None
    )

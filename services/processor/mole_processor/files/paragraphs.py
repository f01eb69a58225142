"""A PDF's paragraphs, which it does not mark, from where its lines stand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median_low
from typing import NamedTuple

from mole_processor.files.line_ends import BROKEN_WORD, continued, is_unspaced

_SENTENCE_END = re.compile(r"""[.!?:;。！？：；؟।]["'”’)）」]?$""")
_LIST_ITEM = re.compile(
    r"[•●○■□☐☒▪◦‣·*–-]\s|\(?(?:\d{1,3}(?:\.\d+)*|[a-z]|[ivx]+)[.)]\s|[（(]?[一二三四五六七八九十\d]+[、）]"
)
_FIGURES = re.compile(r"\d [^\w,]*\d[\d.,]*$")
_HEADING_WITHIN = 15  # lines


class Line(NamedTuple):
    """In points. For right-to-left text `start` and `end` are negated, so they always rise along the line."""

    text: str
    start: float
    end: float
    baseline: float
    size: float  # of its font


def text_of(pages: Sequence[Sequence[Line]]) -> str:
    blocks = [block for lines in pages for block in _blocks(lines)]
    pieces = []
    for block, following in pairwise([*blocks, []]):
        start, end = min(line.start for line in block), max(line.end for line in block)
        pieces += [_ended(line, after, start, end) for line, after in pairwise(block)]
        last = block[-1]
        goes_on = following and _goes_on_elsewhere(last, following[0], end if len(block) > 1 else None)
        pieces.append(continued(last.text, following[0].text) if goes_on else f"{last.text}\n\n")
    return "".join(pieces).strip()


def heading_of(lines: Sequence[Line]) -> str:
    """The first lines in a page's largest font, or else a first line that stands apart."""
    worded = [line for line in lines if sum(map(str.isalpha, line.text)) >= 4]
    if not worded:
        return ""
    largest = max(worded[:_HEADING_WITHIN], key=lambda line: round(line.size))
    usual = median_low(line.size for line in worded for _ in line.text[::10])
    if largest.size > 1.12 * usual:
        run = list(takewhile(lambda line: _are_alike(line, largest), lines[lines.index(largest) :]))
        return "".join(continued(line.text, after.text) for line, after in pairwise(run)) + run[-1].text
    first = text_of([lines[:_HEADING_WITHIN]]).partition("\n")[0]
    return first if first == lines[0].text and not _SENTENCE_END.search(first) else ""


def _blocks(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Runs of lines in one font size, each right under the last."""
    steps = [(above.baseline - line.baseline) / line.size for above, line in pairwise(lines)]
    # Some pages are double-spaced. On others, most paragraphs are one line long.
    within = [
        step
        for step, (above, line) in zip(steps, pairwise(lines), strict=True)
        if 0.7 < step < 3 and not _SENTENCE_END.search(above.text[-2:]) and not line.text[0].isupper()
    ]
    widest = 1.25 * median_low(within or [1.3])
    block = list(lines[:1])
    for step, (above, line) in zip(steps, pairwise(lines), strict=True):
        if not (-0.5 < step < widest and _are_alike(above, line)):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _ended(line: Line, following: Line, start: float, end: float) -> str:
    """The line with what parts it from the following one. `start` and `end` are their block's."""
    is_finished = _SENTENCE_END.search(line.text[-2:])
    if line.text.endswith(BROKEN_WORD) or abs(line.baseline - following.baseline) < 0.6 * line.size:
        return continued(line.text, following.text)  # the latter is a superscript
    if _LIST_ITEM.match(following.text):
        return f"{line.text}\n"
    is_indented = line.size * 0.8 < following.start - max(start, line.start) < line.size * 5
    if is_finished and is_indented and not _LIST_ITEM.match(line.text):
        return f"{line.text}\n\n"
    is_long = line.end - line.start > 10 * line.size
    # As in a table's rows.
    are_figures = line.text[-1].isdigit() and (
        following.text[-1].isdigit() or _FIGURES.search(line.text[-40:])
    )
    is_full = is_long and _is_full(line, following, end) and not are_figures
    if is_full or (following.text[0].islower() and not is_finished and not are_figures):
        return continued(line.text, following.text)
    return line.text + ("\n\n" if is_finished and end - start > 20 * line.size else "\n")


def _is_full(line: Line, following: Line, end: float) -> bool:
    """Whether the following word would not have fitted."""
    letters = 1 if is_unspaced(following.text[0]) else len(following.text.partition(" ")[0])
    return line.end + (letters + 2) * (following.end - following.start) / len(following.text) > end


def _goes_on_elsewhere(line: Line, following: Line, end: float | None) -> bool:
    """A sentence may go on in the next column, or on the next page."""
    if _SENTENCE_END.search(line.text[-2:]) or _LIST_ITEM.match(following.text):
        return False
    has_no_case = following.text[0].isalpha() and not following.text[0].isupper()
    is_cut = following.text[0].islower() or (
        has_no_case and end is not None and _is_full(line, following, end)
    )
    return is_cut and _are_alike(line, following)


def _are_alike(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) <= 0.12 * one.size

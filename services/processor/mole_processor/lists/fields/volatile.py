"""What changes in a row though there is no news. In a field, it would make a new version at each poll."""

import re
from itertools import pairwise

from mole_processor.dates.relative import RELATIVE_IN_TEXT
from mole_processor.dates.words import fold
from mole_processor.lists.fields import wording
from mole_processor.lists.fields.parts import Column, Part, holds_for_most

_ROW_NUMBER = re.compile(r"#|№|(?:s|sl|sr)\W* ?no\.?|row|line|rank|pos\.?|position|序号|序號|排名|順位|순번")
_TIME_LEFT = re.compile(r"\b(?:remaining|left|countdown|days open)\b|剩余|^in \d+ (?:day|hour|week|min)")
_NUMBERS = re.compile(r"^\W{0,3}\d[\d\s.,/km万]{0,30}\W{0,3}$", re.IGNORECASE)
_LONGEST_REMARK, _LONGEST_CELL = 30, 100


def is_volatile(column: Column, *, holds_dates: bool) -> bool:
    """A relative time that is read as a date is marked, and so is no change."""
    header = fold(column.header)
    if wording.LAST_POST.search(f"{header} | {column.names}") or _TIME_LEFT.search(header):
        return True
    if column.mostly(_NUMBERS) and (wording.COUNTED.search(header) or _numbers_the_rows(column)):
        return True
    return not holds_dates and holds_for_most(lambda text: _changes(text, _LONGEST_CELL), column.texts)


def has_a_volatile_part(part: Part) -> bool:
    """One that stands by itself. In a sentence, "today" or "5 points" stays as it is."""
    return any(not each.own_text and _changes(each.text, _LONGEST_REMARK) for each in part.and_descendants())


def without_badges(part: Part) -> Part:
    """Also without what is there only for screen readers."""
    if not part.children or (part.is_inline and len(part.children) == 1 and not part.children[0].children):
        return part
    filled = [child for child in part.children if child.text]
    kept = [child for child in filled if not (child.column.is_hidden or is_a_badge(child))]
    if len(kept) != 1:
        return part
    found = without_badges(kept[0])
    return part if found.text == part.text else found


def is_a_badge(part: Part) -> bool:
    return (
        not part.own_text
        and len(part.text) <= _LONGEST_REMARK
        and bool(wording.BADGE.fullmatch(fold(part.text)))
    )


def _changes(text: str, longest: int) -> bool:
    if not 0 < len(text) <= longest:
        return False
    text = fold(text)
    return bool(
        wording.COUNT.search(text)
        or wording.BADGE.fullmatch(text)
        or re.search(RELATIVE_IN_TEXT, text)
        or (_TIME_LEFT.search(text) and any(map(str.isdigit, text)))
    )


def _numbers_the_rows(column: Column) -> bool:
    """Each new row moves such numbers on. Those that count down to 1 stay with their rows."""
    if _ROW_NUMBER.fullmatch(column.header.lower()):
        return True
    texts = [part.text.rstrip(".)") for part in list(column.parts.values())[:10]]
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 6]
    return (
        len(numbers) == len(texts) and numbers[0] % 5 == 1 and all(b == a + 1 for a, b in pairwise(numbers))
    )

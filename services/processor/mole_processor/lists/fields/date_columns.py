"""Which columns hold dates, and which of those says when a row was published."""

import re
from collections.abc import Iterable
from datetime import date
from enum import IntEnum
from functools import lru_cache
from statistics import mode
from typing import NamedTuple

from mole_processor.dates import LONGEST_DATE
from mole_processor.dates.days import IN_NUMBERS, find_day, find_day_without_year
from mole_processor.dates.relative import find_named_day, find_time_ago
from mole_processor.dates.words import fold
from mole_processor.lists.fields import wording
from mole_processor.lists.fields.parts import Column, Grid, Part, holds_for_most, is_most
from mole_processor.lists.fields.titles import Title, is_a_date
from mole_processor.lists.fields.wording import wordiness, words
from mole_processor.lists.found import Place

DATE = words(
    "date* time day when datum fecha data dato päivä* дата tarih",
    "日期 时间 時間 日付 日時 날짜 일자 تاريخ",
)
ISSUED = words(
    "publi* pub_date issued? decided decision filed filing released? delivered opinion judgment"
    " veröffentlich* erschienen gepubliceerd опубликован* публикаци*",
    "发布 發布 發佈 发表 發表 公告 公開 掲載 发文 등록 게시",
)
POSTED = words("posted posting created started added uploaded sent erstellt ajouté", "投稿 创建 작성")
UPDATED = words(
    "updated? modified revised edited changed argued argument heard hearing submitted received effective"
    " aktualisiert geändert mis_à_jour modifié actualizado aggiornato обновлен*",
    "更新 修改 수정",
)
NOT_PUBLISHED = words(
    "deadline due clos(?:es?|ing) expir* ends? until apply_by joined member_since birth"
    " born delivery arrives?"
    " ships? shipping get_it frist abgabe*"
    " limite clôture échéance plazo cierre vencimiento prazo scadenza срок окончани*",
    "截止 结束 締切 期限 마감",
)
_ATTRIBUTES = ("datetime", "content", "title", "data-date", "data-time", "data-timestamp")
_FOR_PROGRAMS = re.compile(r"1\d{9}(?:\d{3})?|(?:19|20)\d\d[01]\d[0-3]\d")
# Programs write a bare day as its local midnight, which in UTC is the day before.
_EASTERN_MIDNIGHT = re.compile(r"T00:00:00(?:\.0+)?\+(?!00)")
_ONLY_A_MONTH = re.compile(r"\d{4}-\d\d")
_MAY_BE_A_DATE = re.compile(r"\d|^.{2,24}$")
_DIGIT = re.compile(r"\d")
_SHORT_WORD = re.compile(r"\b(?!jan|feb|mar|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]{3}\b")
_IN_A_CODE = re.compile(r"(?:[^\W\d][-/]|\b(?:no\.?|v|version) ?|#)$")
_TO_A_POST = re.compile(r"#(?:post|p|msg|comment|last)[\w-]*$|[=/](?:last|latest|lastpost)\b", re.IGNORECASE)
SETS_OFF = re.compile(r"[,;:|·•(\[–—-] ?$")
_ENDS_A_DATE = re.compile(r" ?(?:$|[.:|·•)\]–—-])")
_MOST_OTHER_LETTERS = 45
_IN_A_LEAP_YEAR = date(2000, 12, 1)


class Form(IntEnum):
    NONE = 0
    VAGUE = 1  # relative, or with no year
    WHOLE = 2


class Meaning(IntEnum):
    OTHER = 0  # such as a deadline or the last reply
    UPDATED = 1
    UNSAID = 2
    POSTED = 3
    ISSUED = 4


class DateColumn(NamedTuple):
    column: Column
    parts: dict[int, Part]  # by row
    attribute: str | None
    form: Form
    meaning: Meaning
    is_labelled: bool  # its header, tag or class says that it holds dates

    @property
    def is_in_prose(self) -> bool:
        return self.column.letters > _MOST_OTHER_LETTERS

    def read(self, part: Part) -> tuple[str, Place]:
        if self.attribute and (stated := part.element.attr(self.attribute)):
            return stated, Place(part.element, self.attribute)
        return part.text, part.place


def find_date_columns(grid: Grid, titles: list[Title | None]) -> list[DateColumn]:
    """In the rows' order. Of a cell and the element in it, only the one that says more."""
    found: dict[Column, DateColumn] = {}
    within: dict[Column | None, Form] = {}
    for column in reversed(grid.columns):
        form = within.get(column, Form.NONE)
        if form < Form.WHOLE and (dates := _as_dates(column, titles)) and dates.form > form:
            found[column], form = dates, dates.form
        within[column.parent] = max(form, within.get(column.parent, Form.NONE))
    return list(reversed(found.values()))


def form_of(text: str, *, is_labelled: bool = False) -> Form:
    """A sentence is no date, though it may name one. Nor is a code such as 14-10-12, unless so labelled."""
    text = text[:LONGEST_DATE]
    return _form_of(text, is_labelled) if _MAY_BE_A_DATE.search(text) else Form.NONE


@lru_cache(maxsize=256)  # rows share their dates, and an element its text with the one around it
def _form_of(text: str, is_labelled: bool) -> Form:
    text = fold(text)
    if text.isdecimal() or _ONLY_A_MONTH.fullmatch(text):
        return Form.WHOLE if is_labelled and _FOR_PROGRAMS.fullmatch(text) else Form.NONE
    try:
        if not (_DIGIT.search(text) and (day := find_day(text, "dmy"))):
            return Form.VAGUE if _is_a_vague_date(text, is_labelled) else Form.NONE
    except ValueError:
        return Form.NONE
    _, before, after = day
    is_a_code = not is_labelled and (_may_be_a_code(text) or _IN_A_CODE.search(before))
    is_plain = wordiness(before + after) <= _MOST_OTHER_LETTERS or _stands_apart(before, after)
    return Form.WHOLE if is_plain and not is_a_code else Form.NONE


def _stands_apart(before: str, after: str) -> bool:
    """As in "LEEDS, 5 March 2024 - The council has", or at the end of a line of details."""
    is_set_off = not before or bool(SETS_OFF.search(before)) or meaning_of(before[-20:]) >= Meaning.POSTED
    is_at_an_end = wordiness(before) <= len("washington") * 2 or not wordiness(after)
    return is_set_off and is_at_an_end and bool(_ENDS_A_DATE.match(after))


def _is_a_vague_date(text: str, is_labelled: bool) -> bool:
    if wordiness(text) > _MOST_OTHER_LETTERS:
        return False
    if _DIGIT.search(text) and (day := find_day_without_year(text, _IN_A_LEAP_YEAR, 0)):
        _, before, after = day
        # Many words start like a month in some language: "Phone 14 Pro".
        is_shortened = _SHORT_WORD.search(text[len(before) : len(text) - len(after)])
        return is_labelled or not (is_shortened and wordiness(before + after))
    if find_time_ago(text) is not None:
        return True
    named = find_named_day(text, _IN_A_LEAP_YEAR)
    return bool(named and wordiness(named[1]) <= len("published"))


@lru_cache(maxsize=64)
def meaning_of(label: str) -> Meaning:
    if wording.LAST_POST.search(label) or NOT_PUBLISHED.search(label):
        return Meaning.OTHER
    ranked = (UPDATED, Meaning.UPDATED), (ISSUED, Meaning.ISSUED), (POSTED, Meaning.POSTED)
    return next((meaning for pattern, meaning in ranked if pattern.search(label)), Meaning.UNSAID)


def _may_be_a_code(text: str) -> bool:
    """Such as a docket's number or a version."""
    if not (found := IN_NUMBERS.search(text)) or len(found["year"]) == 4 or found["mark"] == "/":
        return False
    return ":" not in text[found.end() :] and (found["mark"] == "-" or len(found[0]) < len("01.02.03"))


def _as_dates(column: Column, titles: list[Title | None]) -> DateColumn | None:
    if not column.sample and column.tag not in ("time", "meta", "abbr", "span", "relative-time"):
        return None
    parts = column.sample or dict(list(column.parts.items())[:3])
    header = fold(column.header)
    is_labelled = column.tag == "time" or any(
        map(_names_a_date, [header] if header else column.near_names.split(" | "))
    )
    if wording.NUMBER.search(header) and not DATE.search(header):
        return None
    # A date in a large box is found in its own element. A small one may have the day and the month apart.
    if not is_labelled and holds_for_most(
        lambda part: part.size > _MOST_OTHER_LETTERS and part.is_a_box, parts.values()
    ):
        return None
    free = [part for row, part in parts.items() if not _is_of_the_title(part, titles[row])]
    if 2 * len(free) <= len(parts):
        return None
    form = _common_form((part.text for part in free), is_labelled)
    attribute = _attribute(free[0], form) if form or is_labelled else None
    if not (form or attribute):
        return None
    return DateColumn(
        column,
        _with_bare_ones(column),
        attribute,
        Form.WHOLE if attribute else form,
        _meaning(column, free),
        is_labelled,
    )


def _with_bare_ones(column: Column) -> dict[int, Part]:
    """Pages wrap only some of their dates, such as recent ones, in a further element."""
    parts = column.parts
    for outer in (column.parent, column.parent and column.parent.parent):
        if outer and len(outer.parts) > len(parts):
            parts = {
                row: part for row, part in outer.parts.items() if not part.children and part.text
            } | parts
    return parts


@lru_cache(maxsize=64)
def _names_a_date(label: str) -> bool:
    return bool(DATE.search(label)) or meaning_of(label) is not Meaning.UNSAID


def _is_of_the_title(part: Part, title: Title | None) -> bool:
    """A title that is only a date, as those of minutes are, is the row's date too."""
    return bool(title and part.overlaps(title.part) and not is_a_date(title.text))


def _common_form(texts: Iterable[str], is_labelled: bool) -> Form:
    forms: list[Form] = []
    for text in texts:
        forms.append(form_of(text, is_labelled=is_labelled))
        if len(forms) == 3 and not any(forms) and not is_labelled:
            break
    return max(forms) if is_most(forms) or (is_labelled and any(forms)) else Form.NONE


def _attribute(part: Part, shown: Form) -> str | None:
    for name in () if part.own_text else _ATTRIBUTES:
        stated = part.element.attr(name)
        if stated and form_of(stated, is_labelled=True) is Form.WHOLE:
            is_no_better = shown is Form.WHOLE and _EASTERN_MIDNIGHT.search(stated)
            return None if is_no_better else name
    return None


def _meaning(column: Column, parts: list[Part]) -> Meaning:
    """By the nearest words that say anything."""
    first = parts[0]
    link = None if first.own_text else first.element.closest("a")
    if wording.LAST_POST.search(f"{fold(column.header)} | {column.near_names}") or (
        link and _TO_A_POST.search(link.attr("href") or "")
    ):
        return Meaning.OTHER
    own = [re.sub(r"\d.*", "", part.text) for part in parts]
    beside = [column.header or ("" if _DIGIT.search(part.label) else part.label) for part in parts]
    for labels in (own, beside):
        meanings = [meaning_of(fold(label)) for label in labels]
        if (meaning := mode(meanings)) is not Meaning.UNSAID:
            return meaning
    # Blogs give one element the classes of both publication and update.
    if ISSUED.search(column.names):
        return Meaning.ISSUED
    return meaning_of(re.sub(r"\bend\b", "", column.names))  # as in "text-end"

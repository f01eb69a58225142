"""Dates in the Buddhist, Persian, Japanese and Minguo calendars, rewritten as Gregorian ones.

Patterns are compiled on first use, since most sources have no such dates.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache

from mole_processor.dates.words import fold

_BUDDHIST_ERA, _MINGUO_ERA = 543, 1911
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_THAI_MONTHS = (
    "มกราคม|ม.ค กุมภาพันธ์|ก.พ มีนาคม|มี.ค เมษายน|เม.ย พฤษภาคม|พ.ค มิถุนายน|มิ.ย กรกฎาคม|กรกฏาคม|ก.ค"
    " สิงหาคม|ส.ค กันยายน|ก.ย ตุลาคม|ต.ค พฤศจิกายน|พ.ย ธันวาคม|ธ.ค"
)
# In Iran, in Afghanistan, and in Latin letters.
_PERSIAN_MONTHS = (
    "فروردین|حمل|farvardin اردیبهشت|ثور|ordibehesht خرداد|جوزا|khordad تیر|سرطان|tir"
    " امرداد|مرداد|اسد|mordad شهریور|سنبله|shahrivar مهر|میزان|mehr آبان|ابان|عقرب|aban آذر|اذر|قوس|azar"
    " دی|جدی|dey بهمن|دلو|bahman اسفند|حوت|esfand"
)
_PERSIAN_NAME = rf"(?<![^\W\d])(?P<name>{_PERSIAN_MONTHS.replace(' ', '|')})(?: ?ماه)?(?![^\W\d])"
_PERSIAN_YEAR = r"(?<!\d)(?P<year>1[34]\d\d)(?!\d)"
_RECENT_PERSIAN_YEAR = r"(?P<year>13[5-9]\d|14[01]\d)(?!\d)"  # later ones are lunar, for some decades yet
_DAY, _GAP = r"(?<![\d:])(?P<day>\d\d?)(?!\d)", "[ ,،/-]{0,3}"
_PERSIAN_FORMS = (
    rf"{_DAY}(?: ?ا?م)?{_GAP}{_PERSIAN_NAME}{_GAP}(?:سال )?{_PERSIAN_YEAR}",
    rf"{_PERSIAN_NAME} {_DAY}(?: ?ا?م)?{_GAP}{_PERSIAN_YEAR}",
    rf"{_PERSIAN_YEAR}{_GAP}{_PERSIAN_NAME}{_GAP}{_DAY}(?!:)",
    rf"{_DAY} (?![a-z]){_PERSIAN_NAME} (?P<year>[089]\d)(?![\d:])",
    rf"(?<![\d/]){_RECENT_PERSIAN_YEAR} ?/ ?(?P<month>\d\d?) ?/ ?{_DAY}",
    rf"(?<!/){_DAY}/(?P<month>\d\d?)/{_RECENT_PERSIAN_YEAR}",
)
# The year before each era's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867, "令": 2018, "平": 1988}
_ERAS |= {"r": 2018, "h": 1988, "民國": _MINGUO_ERA, "民国": _MINGUO_ERA}
_MONTH_AND_DAY = r" ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?!\d|[-/.]\d+(?![\d:]))(?: ?[日號号])?"
_ERA_FORMS = (
    rf"(?<![a-z])(?P<era>{'|'.join(_ERAS)})\.? ?(?P<year>\d{{1,3}}|元) ?[-/.年]{_MONTH_AND_DAY}",
    rf"(?<![a-z\d./#-])(?P<year>1[0-3]\d) ?[-/.年]{_MONTH_AND_DAY}",
)
_HAS_AN_ERA = r"(?<![a-z\d])(?:[rh]\.?\d\d?|1[0-3]\d) ?[-/.] ?\d"
_MAY_BE_OTHER = re.compile(
    rf"[\u0600-\u06ff\u0e00-\u0e7f年令平民]|(?<!\d)(?:1[34]|25)\d\d(?!\d)|{_HAS_AN_ERA}"
)
_DEPENDS_ON_LANGUAGE = re.compile(
    r"(?<![\w./-])(?:(?P<thai>\d\d?[-/.]\d\d?[-/.])(?=[4-9]\d(?!\d))"
    r"|(?P<persian>[1۱١][34۳۴٣٤]\d\d[-.]\d\d?[-.]\d\d?|\d\d?[-.]\d\d?[-.][1۱١][34۳۴٣٤]\d\d)(?!\d)"
    r"|(?P<japanese>[RrHh]\.?\d\d?[-/.]\d\d?[-/.]\d+)|(?P<minguo>1[0-3]\d[-/.]\d\d?[-/.]\d+)"
    r"|(?:^|(?<=日期[:：])|(?<=日期[:：] ))(?P<compact>1[01]\d[01]\d[0-3]\d)$)"
)


def gregorian_year(year: int) -> int:
    """Thai servers write the Buddhist year in any format. 2500 and 2999 stand for "never"."""
    return year - _BUDDHIST_ERA if 2500 < year < 2600 else year


def in_gregorian(text: str) -> str:
    """Of folded text. Raises ValueError for a day that its calendar does not have."""
    if not _MAY_BE_OTHER.search(text):
        return text
    if re.search("[\u0e00-\u0e7f]", text):
        text = _from_thai(text)
    text = re.sub(r"\bb\.?e\.? ?(?=25\d\d)", "", text)
    text = text.replace("ي", "ی").replace("ب.ظ", "pm").replace("ق.ظ", "am")
    for form in _PERSIAN_FORMS if re.search(r"1[34]\d\d|[\u0600-\u06ff]", text) else ():
        text = re.sub(form, _from_persian, text)
    text = re.sub(r"14[2-9]\d/\d\d?/\d\d?|\d\d?/\d\d?/14[2-9]\d", "", text)  # lunar, and so unknown
    # A year may be given in both ways: 令和6年(2024年)4月18日, or 2024(令和6)年4月18日.
    text = re.sub(r"(?<=[\d年元]) ?\(\w{0,2}[\d元]{1,4}年?\) ?(?=年|\d\d?月)", "", text)
    text = re.sub(r"一百(\d{0,2})(?=年)", lambda rest: str(100 + int(rest[1] or 0)), text)
    for form in _ERA_FORMS:
        text = re.sub(form, _from_an_era, text)
    return text


def as_meant_in(text: str, language: Callable[[], str | None]) -> str:
    """Spells out bare numbers that only the page's language explains, and drops those that it rules out."""
    if not (found := _DEPENDS_ON_LANGUAGE.search(text)):
        return text
    spoken = (language() or "").lower().replace("_", "-").partition("-")[0]
    before, numbers, after = text[: found.start()], found[0], text[found.end() :]
    match found.lastgroup:
        case "thai" if spoken == "th":  # 18/04/67
            return f"{before}{numbers}25{after}"
        case "persian" if spoken in ("fa", "ps", "prs") or re.search("[۰-۹]", numbers):  # 1403-01-30
            return before + re.sub("[-.]", "/", numbers) + after
        case "compact" if spoken == "zh":  # 1130418
            return f"{numbers[:3]}/{numbers[3:5]}/{numbers[5:]}"
        case "japanese" | "minguo" as form if not re.search("[\u3040-\u9fff]", text):
            # Elsewhere, R6.4.18 and 113.04.18 are versions.
            return text if spoken in ("", "ja" if form == "japanese" else "zh") else before + after
    return text


def _from_thai(text: str) -> str:
    text = re.sub(r"(?:ปี ?)?(?:พ\. ?ศ\.?|พุทธศักราช) ?(?=\d)|(?:ปี|เดือน) ?(?=\d)|เดือน", " ", text)
    for names, month in _thai_months():
        text = names.sub(f" {month} \0", text)
    # After a Thai month, 67 is short for 2567, and 24 for 2024.
    text = re.sub(r"\0[ ,/-]*(?=[4-9]\d(?![\d:.]\d|\d))", "25", text)
    return " ".join(re.sub(r"\0|ค\. ?ศ\.?", " ", text).split())


@cache
def _thai_months() -> list[tuple[re.Pattern[str], str]]:
    patterns = (fold(names).replace(".", r"\.? ?") for names in _THAI_MONTHS.split())
    # With no dots, a short name is also a part of many words.
    return [
        (re.compile(rf"(?<![\u0e01-\u0e4e])(?:{names})(?![\u0e01-\u0e4e])\.?"), month)
        for names, month in zip(patterns, _MONTHS.split(), strict=True)
    ]


def _from_persian(found: re.Match[str]) -> str:
    parts, year, day = found.groupdict(), int(found["year"]), int(found["day"])
    year += 0 if year >= 100 else 1300 if year >= 80 else 1400
    months = enumerate(_PERSIAN_MONTHS.split(), 1)
    month = int(parts.get("month") or next(n for n, names in months if parts["name"] in names.split("|")))
    result = _new_year(year) + timedelta(30 * (month - 1) + min(month - 1, 6) + day - 1)
    if not (1 <= month <= 12 and 1 <= day <= 30 + (month <= 6) and result < _new_year(year + 1)):
        raise ValueError("the Persian calendar has no such day")
    return str(result)


def _new_year(persian: int) -> date:
    """Eight years in 33 are leap years, which agrees with the equinox from 1800 to 2123."""
    return date.fromordinal(226_895 + 365 * (persian - 1) + (8 * persian + 21) // 33)


def _from_an_era(found: re.Match[str]) -> str:
    era, year = found.groupdict().get("era", "民國"), int(found["year"].replace("元", "1"))
    is_plausible = 0 < year <= {"r": 30, "h": 31}.get(era, 140) and 0 < int(found["month"]) <= 12
    if found[0].isascii() and re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", found.string):
        return found[0]  # a code, beside the date
    return f"{_ERAS[era] + year}年{found['month']}月{found['day']}日" if is_plausible else found[0]

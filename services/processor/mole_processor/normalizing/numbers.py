"""Numbers as pages write them, with a decimal point or a decimal comma."""

import math
import re

_NUMBER = re.compile(
    r"(?:(?<!\w)[-\u2212])?(?:\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*"
)
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
LARGEST_EXACT = 2**63 - 1
# Spanish has both habits, and Switzerland writes a point.
_WITH_A_COMMA = re.compile(
    r"(?:be|bg|bs|ca|cs|da|de|el|es[-_](?:ar|cl|co|es|uy)|et|fi|fr|hr|hu|id|is|it|lt|lv|mk|n[blno]|pl|pt|ro|ru"
    r"|s[klqrv]|tr|uk|vi)(?![a-z]|[-_](?:ch|li)\b)",
    re.IGNORECASE,
)


def parse_number(text: str, decimal_mark: str = ".") -> int | float | None:
    """The first number. `decimal_mark` counts only for one such as 1,234, which could be read either way."""
    if not (digits := _digits(text)):
        return None
    if decimal_mark == "," and _AMBIGUOUS.fullmatch(digits):
        return float(digits.replace(",", ".")) if "," in digits else int(digits.replace(".", ""))
    marks = re.findall(r"[.,]", digits)
    whole, fraction = digits, ""
    if marks:
        before, _, after = digits.rpartition(marks[-1])
        groups = marks.count(marks[-1]) > 1 or (marks == [","] and len(after) == 3 and before.strip("-0"))
        whole, fraction = (digits, "") if groups else (before, after)
    whole = re.sub(r"[.,]", "", whole)
    number = float(f"{whole}.{fraction or 0}")
    if not fraction and abs(number) < LARGEST_EXACT:
        return int(whole)
    return number if math.isfinite(number) else None


def is_ambiguous(text: str) -> bool:
    return bool(_AMBIGUOUS.fullmatch(_digits(text)))


def decimal_mark_shown(text: str) -> str | None:
    digits = _digits(text)
    if not (marks := re.findall(r"[.,]", digits)) or _AMBIGUOUS.fullmatch(digits):
        return None
    last: str = marks[-1]
    return last if marks.count(last) == 1 else ".,".replace(last, "")


def decimal_mark_in_language(tag: str | None) -> str:
    return "," if _WITH_A_COMMA.match(tag or "") else "."


def _digits(text: str) -> str:
    found = _NUMBER.search(text)
    return re.sub(r"[^\d.,-]", "", found[0].replace("\u2212", "-")) if found else ""

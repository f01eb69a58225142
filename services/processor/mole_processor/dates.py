"""Dates as feeds and pages write them. One that cannot be read is unknown, never the present."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})\s?[-/.年]\s?(?P<month>\d\d?)\s?[-/.月]\s?(?P<day>\d\d?)日?",
        rf"(?<!\d){_DAY}[\s.-]+{_MONTH}[\s,-]+(?P<year>\d{{4}}|\d\d(?![\d:]))",
        rf"\b{_MONTH}\s+{_DAY}[\s,]+(?P<year>\d{{4}})",
        r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)$",
    )
]
_TIME = re.compile(
    r"\D{0,8}?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*"
    r"(?:(?:GMT|UTC)?\s*(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?!\d)|(?P<zone>[A-Z]{1,4})\b)?",
    re.IGNORECASE | re.ASCII,
)
_ZONES = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?", re.ASCII)


def parse_date(text: str, zone: tzinfo = UTC) -> str | None:
    """The first date in the text, as a document's time. `zone` is for times that name none."""
    text = text.strip()[:200]
    try:
        if epoch := _EPOCH.fullmatch(text):
            return _format(datetime.fromtimestamp(int(epoch[1]), UTC))
        for pattern in _DATES:
            if date := pattern.search(text):
                return _format(_moment(date, _TIME.match(text, date.end()), zone))
    except (ValueError, OverflowError):
        pass
    return None


def _moment(date: re.Match[str], time: re.Match[str] | None, zone: tzinfo) -> datetime:
    month = int(date["month"]) if date["month"].isdigit() else _MONTHS.index(date["month"].lower()) + 1
    year = int(date["year"])
    if len(date["year"]) == 2:
        year += 1900 if year >= 70 else 2000
    if not time:
        return datetime(year, month, int(date["day"]), tzinfo=zone)
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + 12 * (time["half"].lower() == "p")
    if time["sign"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        zone = timezone(offset if time["sign"] == "+" else -offset)
    elif (hours := _ZONES.get((time["zone"] or "").upper())) is not None:
        zone = timezone(timedelta(hours=hours))
    second = min(int(time["second"] or 0), 59)
    return datetime(year, month, int(date["day"]), hour, int(time["minute"]), second, tzinfo=zone)


def _format(moment: datetime) -> str | None:
    # Programs write the year 1 when they have no date.
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment.year > 1000 else None

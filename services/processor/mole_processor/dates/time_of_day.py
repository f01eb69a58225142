"""The time of day and the zone, in the folded text around a day."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

_AFTERNOON = "下午|晚上|傍晚|中午|午後|오후"
_CLOCK = (
    rf"(?:(?P<after>{_AFTERNOON})|(?P<before>上午|凌晨|午前|오전))? ?(?<![\d+])(?P<hour>\d\d?)"
    r"(?:(?: ?[:h时時点시] ?|\.(?=\d\d))(?P<minute>\d\d?)"
    r"(?:[:.分분](?P<second>\d\d?)(?:[.,:]\d+)?秒?|[分분])?(?![\d.]\d)"
    r"|(?= ?[ap]\.?m\b)|[时時点](?![^\W整钟])| uhr\b)"
    r"(?: ?(?P<half>[apμπ])\.? ?[mμ]\b\.?)?"
)
_AFTER_THE_DAY = re.compile(rf"\D{{0,16}}?{_CLOCK}")
_BEFORE_THE_DAY = re.compile(rf"{_CLOCK}(?=\D{{0,20}}$)")
_OFFSET = re.compile(
    r" ?(?:uhr )?\(?(?P<base>gmt|utc?|z)? ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?!\d)"
    r"| (?P<bare>0\d|1[0-4]):?(?P<bare_minutes>00|30|45)$"  # a plus that URL decoding made a space
)
_ZONE_WORD = re.compile(r"[ ,(\[]*(?:uhr |h )?(?P<word>[a-z]+(?:/[a-z_]+)+|[a-z]{1,8}\b|мск)")
_BEIJING = re.compile("北京时间|北京時間")
_HOURS = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt",
    -4: "edt ast",
    -3.5: "nst",
    -3: "adt brt",
    -2.5: "ndt",
    0: "z ut utc gmt wet",
    1: "bst cet met mez west wat",
    2: "cest mest mesz eet sast",
    3: "eest msk мск eat trt",
    5: "pkt",
    5.5: "ist",
    7: "ict wib",
    8: "hkt sgt awst pht myt wita",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_FIXED = {name: timezone(timedelta(hours=hours)) for hours, names in _HOURS.items() for name in names.split()}
_SEASONAL = {
    **dict.fromkeys(("et", "eastern"), "America/New_York"),
    **dict.fromkeys(("ct", "central"), "America/Chicago"),
    **dict.fromkeys(("mt", "mountain"), "America/Denver"),
    **dict.fromkeys(("pt", "pacific"), "America/Los_Angeles"),
}
_SHARED_NAME = re.compile(r"\b[CI]ST\b", re.IGNORECASE)
_BY_LANGUAGE = (  # where CST and IST are not Chicago's and India's
    (re.compile(r"cst zh\b"), _FIXED["hkt"]),
    (re.compile(r"ist (?:ga\b|\w+-ie\b)"), _FIXED["bst"]),
    (re.compile(r"ist (?:he\b|\w+-il\b)"), _FIXED["eet"]),
)
_FARTHEST = timedelta(hours=14)


class Moment(NamedTuple):
    time: datetime
    is_a_day: bool = False  # no time of day could be read, so `time` is the day's start


def moment_on(day: date, before: str, after: str, zone: tzinfo) -> Moment:
    """`zone` applies unless the text names one."""
    if _BEIJING.search(before + after):
        zone = _FIXED["hkt"]
    start = datetime.combine(day, time(), zone)
    if not (clock := _AFTER_THE_DAY.match(after) or _BEFORE_THE_DAY.search(before)):
        return Moment(start.replace(tzinfo=_zone(after, start) or zone), is_a_day=True)
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59:
        return Moment(start, is_a_day=True)
    afternoon = clock["half"] in ("p", "μ") or (
        clock["after"] and not (clock["after"] == "中午" and hour == 11)
    )
    if hour <= 12 and (afternoon or clock["half"] or clock["before"]):
        hour = hour % 12 + 12 * bool(afternoon)
    moment = start + timedelta(hours=hour, minutes=minute, seconds=min(second, 59))
    rest = clock.string[clock.end() :]
    until = None if clock["second"] or clock[0].startswith("t") else re.match(r" ?- ?(\d\d?):\d\d", rest)
    is_range = until and int(until[1]) >= hour
    return Moment(moment if is_range else moment.replace(tzinfo=_zone(rest, moment) or zone))


def zone_meant(text: str, language: Callable[[], str | None]) -> tzinfo | None:
    """The zone that goes by the text's CST or IST among those who write that language."""
    if not (name := _SHARED_NAME.search(text)):
        return None
    asked = f"{name[0]} {language()}".lower().replace("_", "-")
    return next(
        (timezone(zone.utcoffset(None), name[0]) for who, zone in _BY_LANGUAGE if who.match(asked)), None
    )


def _zone(text: str, moment: datetime) -> tzinfo | None:
    if found := _OFFSET.match(text):
        hours, minutes = found["hours"] or found["bare"], found["minutes"] or found["bare_minutes"]
        offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
        return timezone(-offset if found["sign"] == "-" else offset) if offset <= _FARTHEST else None
    if not (found := _ZONE_WORD.match(text)):
        return None
    word = found["word"]
    if word == (moment.tzname() or "").lower():
        return None  # CST and IST mean several zones, and the source's own is the likeliest
    if name := _SEASONAL.get(word) or ("/" in word and word.title()):
        try:
            return ZoneInfo(name)
        except (KeyError, OSError):
            return None
    return _zone(text[found.end() :], moment) or _FIXED[word] if word in _FIXED else None

"""Times, labels, links and charts for the templates, which escape all that is not said to be markup."""

import re
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from html import escape
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from mole.text import cut
from mole.units import format_minute, format_time, rough_duration
from mole_admin.documents.formats import as_text

__all__ = [
    "ago",
    "as_text",
    "bars",
    "cut",
    "exact",
    "is_link",
    "label",
    "marked",
    "message",
    "sentence",
    "sparkline",
    "to",
    "when",
]

_DAY = 86_400
_LABELS = {
    "url": "Link",
    "id": "ID",
    "published_at": "Published",
    "fetched_at": "Fetched",
    "changed_at": "Changed",
    "enclosures": "Attachments",
}
_TIME_IN_A_MESSAGE = re.compile(
    r"(?<![^ (])(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d) UTC|T(\d\d:\d\d:\d\d)Z)\b", re.ASCII
)


class Bar(NamedTuple):
    day: str
    value: int
    percent: float


def to(path: str, /, **query: object) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}".removesuffix("?")


def is_link(url: str | None) -> bool:
    """A row written with SQL can hold any URL, such as one that runs a script."""
    return bool(url and url.lower().startswith(("http://", "https://")) and "${" not in url)


def ago(moment: str | float | None, now: float) -> str:
    if not moment:
        return "never"
    seconds = now - _timestamp(moment)
    return f"{rough_duration(seconds)} ago" if seconds > -1 else f"in {rough_duration(-seconds)}"


def when(moment: str | float | None, form: Literal["minute", "day", "ago"] = "minute") -> str:
    """Markup, for `{% raw %}`. It is in UTC until console.js puts it in the reader's zone."""
    if not moment:
        return "never"
    seconds = _timestamp(moment)
    stamp, minute = format_time(seconds), format_minute(seconds)
    text = {"minute": minute, "day": stamp[:10], "ago": ago(seconds, time.time())}[form]
    return f'<time datetime="{stamp}" data-form="{form}" title="{minute}">{text}</time>'


def exact(moment: str | float | None) -> str:
    return format_minute(_timestamp(moment)) if moment else ""


def sentence(message: str) -> str:
    """A message may also start with a name or a URL, whose case must stay."""
    starts_plainly = re.match(r"(?:a|cannot|it|its|no|none|not|that|the|there|this|those|to) ", message)
    return message[0].upper() + message[1:] if starts_plainly else message


def message(text: str) -> str:
    """Markup, for `{% raw %}`: a text, with the times that Mole has written in it in the reader's zone."""

    def as_time(found: re.Match[str]) -> str:
        return f'<time datetime="{found[1]}T{found[2] or found[3]}Z" data-form="minute">{found[0]}</time>'

    return _TIME_IN_A_MESSAGE.sub(as_time, escape(text))


def label(field: str) -> str:
    return _LABELS.get(field) or field[:1].upper() + field[1:].replace("_", " ")


def marked(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """The text as pairs: what stands before a match, and the match."""
    start = 0
    for match in pattern.finditer(text):
        yield text[start : match.start()], match[0]
        start = match.end()
    yield text[start:], ""


def bars(counts: Sequence[int], now: float) -> list[Bar]:
    """The last count is today's. A day with anything at all stays visible beside a backfill."""
    most = max(*counts, 1)
    days = [format_time(now - _DAY * days_ago)[:10] for days_ago in reversed(range(len(counts)))]
    percents = [round(max(100 * count / most, 4), 1) if count else 0 for count in counts]
    return list(map(Bar, days, counts, percents))


def sparkline(counts: Sequence[int]) -> str:
    """An SVG path, one unit wide for each count and 100 high."""
    return "".join(
        f"M{number}.1 100v-{bar.percent}h.8V100z" for number, bar in enumerate(bars(counts, 0)) if bar.value
    )


def _timestamp(moment: str | float) -> float:
    return datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else moment

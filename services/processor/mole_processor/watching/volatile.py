"""The parts of a text that differ between fetches and are no news: relative times, stamps and tokens."""

import re
from functools import cache

from mole_processor.dates.relative import RELATIVE_IN_TEXT
from mole_processor.dates.words import fold

_MASK = "\0"  # no stored text holds one
_LONGEST_LINE = 10_000

# All in folded text. A value counts only behind its label, since a bare time or hash may be the news.
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?"
    r"|\d\d?(?:st|nd|rd|th|\.)? [a-z]{3,9}\.?,? \d{4}|[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?(?:,? \d{4})?)"
)
_ZONE = r"(?: ?(?:z|utc|gmt|uhr|[ecmpbij][sde]?s?t)\b)?(?: ?[+-]\d\d:?\d\d)?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?{_ZONE}"
_EPOCH = r"1\d{9}(?:\d{3}|\.\d+)?\b"
_TIME = rf"(?:(?:{_DATE}(?:t|,? (?:at |um |a |- )?))?{_CLOCK}(?:,? (?:on )?{_DATE})?|{_EPOCH})"
_DURATION = r"\d[\d.,]* ?(?:[mμn]?s|(?:milli|micro)?se[ck][a-z]*|毫?秒)(?![a-z])"
_QUERIES = r"(?:[ ,.(]+(?:with |using |mit )?\d+ (?:\w+ )?(?:quer(?:y|ies)|abfragen)\)?)?"
_STARTS = r"(?:^|(?<=[.,;|·•(\[-] )|(?<=[(\[<\"]))"
_THEN = r"\"?(?: (?:at|on|in|am|um|le|en|el|is(?: now)?))?[ :=>\"]*"
_PAGE = r"(?:(?:this |diese |cette )?(?:page|seite|pagina) (?:was |wurde )?)"
_MADE = r"(?:generated|rendered|served|cached|generiert|generee|generada)"
_MADE_A_PAGE = rf"{_PAGE}(?:last )?(?:{_MADE}|created|loaded|built|processed|erstellt|erzeugt)"
_NOW = (
    rf"(?:last[ _]?)?(?:{_MADE}|updated|refreshed|checked|fetched|retrieved)(?:_?(?:at|on))?|as of|stand"
    r"|(?:the )?(?:server|current|local)[ _]?(?:date and )?time|it is currently|the time now|time now"
    r"|serverzeit|aktuelle zeit|lastbuilddate|(?:页面)?生成(?:时间|于)|(?:当前|服务器)时间"
)
_TOOK = r"(?:page )?(?:load|render|generation|execution|processing|query)[ _]?time|processed|页面执行时间"
_ID = (
    r"(?:[cx]srf|authenticity|form|security|session)[ _-]?token|[cx]srf|nonce|phpsessid|jsessionid"
    r"|(?:session|request|trace|correlation|ray|visitor)[ _-]?id"
)
_VOLATILE = (
    RELATIVE_IN_TEXT,
    rf"(?:{_MADE_A_PAGE}|{_STARTS}(?:{_NOW})|\b{_MADE})(?: by \S+)?{_THEN}{_TIME}"
    rf"(?: in {_DURATION})?{_QUERIES}",
    rf"(?:{_MADE_A_PAGE}|{_STARTS}(?:{_MADE}|{_TOOK}))(?: by \S+)?{_THEN}{_DURATION}{_QUERIES}",
    rf"{_MADE_A_PAGE}{_THEN}(?:{_DATE}|\d[\d.]*)",
    rf"{_STARTS}served by:? [a-z.-]*\d[\w.-]*",
    rf"(?<![a-z])(?:your )?(?:{_ID})(?: is)?[ :=#>\"]+(?:(?=[\w+/-]*\d)[\w+/=-]{{6,}}|[\w+/=-]{{16,}})",
    r"(?<![a-z])(?:token|session|sid)[ :=>\"]+(?=[a-z-]*\d)(?!0x)[a-z\d-]{12,}",
    r"(?<=[?&])(?:_|t|ts|cb|cachebust\w*|rand|rnd|timestamp)=[\w.-]+",
    r"(?<=\.(?:png|jpg|gif|svg)\?)[\w.=&-]+|(?<=\.(?:jpeg|webp)\?)[\w.=&-]+",
    r"you are visitor (?:number |no\.? |#)?[\d,]+|\d+ (?:people|others) (?:are )?(?:viewing|looking at) this",
)
# What an API says of its answer, by the line of indented JSON. Deeper down, a timestamp belongs to an item.
_OF_THE_ANSWER = re.compile(
    r'(?i)(?:  "(?:timestamp|now)"'
    r'|(?:  ){1,2}"(?:took|elapsed|(?:generation|query|execution)_?time)(?:_?ms)?"): [^{\[]'
)


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join(_VOLATILE))


def lasting_part(line: str) -> str:
    """The line in a form for comparing. It is empty if all of it is volatile."""
    if _OF_THE_ANSWER.match(line):
        return ""
    masked, count = _pattern().subn(_MASK, fold(line)) if len(line) <= _LONGEST_LINE else (line, 0)
    if not count:
        return line.rstrip()
    return masked if any(map(str.isalnum, masked)) else ""

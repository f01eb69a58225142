"""Times that count back from the present, in folded text."""

import re
from datetime import date, timedelta

from mole_processor.dates.days import Day
from mole_processor.dates.words import fold

_DAY = 86_400
_UNITS = {
    1: r"s|se[ckg]\w*|сек\w*|秒[钟鐘]?|초",
    60: r"m|min\w*|мин\w*|分[钟鐘]?|분",
    3600: r"h|hrs?|hours?|stunden?|std|heures?|horas?|or[ae]|uur|godz\w*|час\w*|[个個]?小[时時]|時間|시간",
    _DAY: r"d|days?|tag(?:en?)?|jours?|dias?|giorn[oi]|dag(?:en)?|dni|день|дн\w+|天|日|일",
    7 * _DAY: r"w|weeks?|wochen?|semaines?|semanas?|settiman[ae]|weken|недел\w|[周週]間?|[个個]?星期|주",
    30 * _DAY: r"mo|months?|monat(?:en?)?|mois|mes(?:es|[ei])?|maand(?:en)?|месяц\w*|[个個ヶか]?月|개월",
    365 * _DAY: r"y|yrs?|years?|jahr(?:en?)?|ans?|anos?|ann[oi]|jaar|год\w?|лет|年|년",
}
_AMOUNT = r"(?<![\d.])\d{1,4} ?|\b(?:an?|one|eine[mr]|un[aeo]?|uma?|een) |半"
_UNIT = "|".join(f"(?P<u{seconds}>{words})" for seconds, words in _UNITS.items())
_SPAN = re.compile(rf"(?P<amount>{_AMOUNT})(?:{_UNIT})(?![a-z])")
_LEADS_A_SPAN = re.compile(r"\b(?:vor|il y a|hace|ha) (?:\w+ )?$")
_ENDS_A_SPAN = re.compile(r"\.? ?(?:ago\b|fa\b|geleden|temu|atras|назад|[以之]?前|전)")
_JUST_NOW = re.compile(
    r"\b(?:just now|moments? ago|gerade eben|a l'instant|только что)\b|刚刚|剛剛|刚才|たった今"
)
_NAMED_DAYS = {
    2: "前天|一昨日|vorgestern|avant-hier|anteayer|eergisteren|позавчера",
    1: "昨天|昨日|어제|yesterday|gestern|hier|ayer|ieri|ontem|gisteren|wczoraj|вчера",
    0: "今天|今日|오늘|today|heute|aujourd.hui|hoy|oggi|hoje|vandaag|dzisiaj|dziś|сегодня",
}
_NAMED_DAY = re.compile(
    "(?<![a-z])(?:"
    + "|".join(f"(?P<d{days}>{fold(words)})" for days, words in _NAMED_DAYS.items())
    + r")(?![a-z])(?=\W*$|\D{0,10}\d)"
)
_SPANS = rf"(?:(?:{_AMOUNT})(?:{'|'.join(_UNITS.values())}),? ?)+"
_ONLY_RELATIVE = (  # compiled on first use, since most sources have no field that needs it
    rf"(?:vor|il y a|hace) {_SPANS}|(?:about )?{_SPANS}{_ENDS_A_SPAN.pattern}|{_JUST_NOW.pattern}"
    rf"|(?:{fold('|'.join(_NAMED_DAYS.values()))})[ ,]*(?:at |um )?\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
)
_LONGEST_RELATIVE = 30
_ROUGHLY = r"(?:(?:about|over|almost|less than|more than|etwa|environ|около) |[约約])?"
_SOME = r"(?:(?:a few|few|several|einigen|wenigen|quelques|unos|несколько) |[几幾数])"
_COUNT = rf"(?:(?<![\d.,:/$€£-])\d{{1,3}}\+? ?|\b(?:an?|one|eine[mr]|un[aeo]?|uma?|een) |半|{_SOME})"
_SPAN_IN_TEXT = rf"{_COUNT}(?:{'|'.join(_UNITS.values())}|mos|wks?)(?![a-z])"
_SPANS_IN_TEXT = rf"{_ROUGHLY}{_SPAN_IN_TEXT}(?:,? ?(?:and |und )?{_SPAN_IN_TEXT}){{0,3}}"
RELATIVE_IN_TEXT = (
    rf"\b(?:vor|il y a|hace|ha(?= \w+ (?:segundo|minuto|hora|dia|semana|mes\b|meses|ano))) {_SPANS_IN_TEXT}"
    rf"|{_SPANS_IN_TEXT}\.? ?(?:ago|fa|geleden|temu|atras|назад)\b"
    # 前 and 전 also state deadlines: 5月10日前 is "before 10 May", and 3日前まで is "until 3 days before".
    rf"|(?<![月在至월])(?<![月월] )(?<![请請须需应][于於]){_SPANS_IN_TEXT} ?(?:[以之]?前|전)"
    r"(?!まで|から|より|の|に(?!更新|投稿)|까지|부터|[\u4e00-\u9fff](?<![更发發回来來]))"
    rf"|{_JUST_NOW.pattern}|\b(?:(?:a )?moments?|seconds|minutes) ago\b|\blast (?:week|month|year)\b"
    rf"|(?<![a-z])(?:{fold('|'.join(_NAMED_DAYS.values()))})(?![a-z])"
)


def is_only_a_relative_time(text: str) -> bool:
    return len(text) <= _LONGEST_RELATIVE and bool(re.fullmatch(_ONLY_RELATIVE, fold(text)))


def find_time_ago(text: str) -> timedelta | None:
    spans = list(_SPAN.finditer(text))
    for last, span in enumerate(spans):
        if _ENDS_A_SPAN.match(text, span.end()) or _LEADS_A_SPAN.search(text[: span.start()]):
            first = last
            while first and text[spans[first - 1].end() : spans[first].start()] in ("", " ", ", ", " and "):
                first -= 1
            return sum(map(_length, spans[first : last + 1]), timedelta())
    return timedelta() if _JUST_NOW.search(text) else None


def find_named_day(text: str, today: date) -> Day | None:
    """By a word such as "yesterday"."""
    if not (found := _NAMED_DAY.search(text)):
        return None
    return today - timedelta(int(str(found.lastgroup)[1:])), text[: found.start()], text[found.end() :]


def _length(span: re.Match[str]) -> timedelta:
    amount = span["amount"].strip()
    count = int(amount) if amount.isdecimal() else 0.5 if amount == "半" else 1
    return timedelta(seconds=count * int(str(span.lastgroup)[1:]))

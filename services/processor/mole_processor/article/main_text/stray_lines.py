"""Lines within an article that no markup gives away: links to elsewhere, adverts' labels, and appeals."""

import re
from itertools import islice

from mole_processor.article.layout import Line
from mole_processor.dates import parse_date

_LABEL = re.compile(
    r"\W*(?:ad|advert(?:isement|ising)?s?|sponsored(?: \w+)?|anzeige|werbung|publicit[ée]|publicida[de]+"
    r"|pubblicità"
    r"|advertentie|reklama?|реклама|iklan|广告|広告|(?:story|article) continues(?: below| after)?.{0,25}"
    r"|(?:【(?:打印|关闭|返回|收藏)[^】]{0,4}】 ?)+|continue reading.{0,25}|loading|share(?: this)?"
    r"(?: \w+)?|\d* ?comments?"
    r"|(?:photo|image|picture)(?: credit| source)?: .*|.*[/|] ?(?:getty images|reuters|afp|ap photo))\W*",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"\W*(?:related|more|read|also|see|watch|don.t miss|lesen|mehr|lire|à lire|lee|leia|leggi|читайте|相关"
    r"|延伸|推荐|[上下]一篇)"
    r"[^:：]{0,20}[:：|»>]",
    re.IGNORECASE,
)
_APPEAL = re.compile(
    r"\b(?:subscribe to|sign up (?:for|to)|our (?:\w+ ){0,2}newsletters?|follow (?:\S+ ){1,4}on "
    r"(?:twitter|facebook|instagram)"
    r"|like us on|all rights reserved|click here)\b|^(?:©|copyright )",
    re.IGNORECASE,
)
_SENTENCE_END = tuple(".!?…:。！？：\"”’'」")
_ITEMS = ("li", "dt", "dd")
_VERBATIM = ("td", "th", "pre")
_LONGEST_LABEL, _LONGEST_DATELINE, _LONGEST_APPEAL = 50, 70, 250


def without_stray_lines(lines: list[Line], numbers: list[int], *, keep_links: bool) -> list[int]:
    kept: list[int] = []
    for place, number in enumerate(numbers):
        line = lines[number]
        following = lines[numbers[place + 1]] if place + 1 < len(numbers) else None
        is_listed = (
            keep_links and line.linked and any(box.tag in _ITEMS for box in islice(line.box.lineage(), 2))
        )
        if not is_listed and _is_stray(line, following):
            if line.box.tag == "li" and kept and kept[-1] == number - 1 and _is_a_label(lines[number - 1]):
                kept.pop()  # it headed these links
        else:
            kept.append(number)
    while len(kept) > 1 and _is_ending(lines[kept[-1]]):
        kept.pop()
    while len(kept) > 1 and _is_dateline(lines[kept[0]]):
        del kept[0]
    return kept


def is_a_stock_label(line: Line) -> bool:
    return line.size <= _LONGEST_LABEL and bool(_LABEL.fullmatch(line.text))


def _is_dateline(line: Line) -> bool:
    text = line.text
    is_short = len(text) <= _LONGEST_DATELINE and line.box.tag not in ("li", *_VERBATIM)
    return is_short and not text.endswith(_SENTENCE_END) and parse_date(text) is not None


def _is_stray(line: Line, following: Line | None) -> bool:
    if line.box.tag in _VERBATIM:
        return False
    if not line.linked:
        return is_a_stock_label(line)
    if line.linked * 2 > line.size and _POINTER.match(line.text):
        return True
    if line.linked <= 0.8 * line.size or line.text.startswith(("http://", "https://", "www.")):
        return False
    # A linked heading that has its own text below it names a section.
    return not (
        line.heading
        and following
        and following.size > 100 + following.linked
        and following.box.parent is line.box.parent
    )


def _is_ending(line: Line) -> bool:
    return _is_a_label(line) or (line.size <= _LONGEST_APPEAL and bool(_APPEAL.search(line.text)))


def _is_a_label(line: Line) -> bool:
    return bool(line.heading) or (line.size <= _LONGEST_LABEL and line.text.endswith((":", "：")))

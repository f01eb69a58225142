"""Which of a page's class names and ids will still be there tomorrow."""

import re
from functools import lru_cache
from typing import Literal

NameKind = Literal["meaningful", "numbered", "utility", "unstable"]

# Any other name would need escapes, and is nearly always a utility class such as `md:w-1/2`.
_PLAIN = re.compile(r"(?:[^\W\d]|-[^\W\d])[\w-]{0,59}")
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|astro|emotion|styled|makeStyles|ng|data-v)-|^(?:jss|ember|yui_|ext-gen|ctl)\d"
    r"|\d{3}|_ctl\d|^_[^\W_]{5,}"
)
_STATE = re.compile(
    r"^(?:is|has|no|not|with|status|format|category|tag|lang)[-_]|^(?:row|line|tr|bg|item|views-row)[-_]?\d+$"
    r"|(?:^|[-_])(?:odd|even|alt|alternate|alternating|first|last|active|current|selected|open|closed|hover"
    r"|focus|visited|unread|new|hot|expanded|collapsed|loaded|loading|lazy|lazyload|lazyloaded|animated"
    r"|visible|show|on|cur)(?:[-_]?(?:row|item|child))?$|^(?:row|tr)(?:odd|even)$",
    re.IGNORECASE,
)
_UTILITY = re.compile(
    r"^(?:tw-|u-)|^-?[mp][trblxyse]?-?(?:\d|auto|(?:xs|sm|md|lg|xl)\b)"
    r"|^(?:[wh]|d|z|g|min|max|gap|space|bg|font|fw|fs|leading|tracking|items|justify|align|self|order|float"
    r"|pull|overflow|position|inset|opacity|cursor|divide|line-clamp|aspect|object|whitespace|hidden|visible"
    r"|offset|duration|ease|break|place|basis|ring|vc|wow|uk|pure|small|medium|large)[-_]"
    r"|^(?:flex|grid|col|cols|border|rounded|shadow|transition|inline|container|span\d+|shrink|grow)(?:-|$)"
    r"|^text-(?:\d?x[sl]|sm|md|lg|base|left|right|center|start|end|muted|white|black|dark|nowrap|\w+-\d+)"
    r"|^table-(?:striped|hover|bordered|condensed|sm|xl|responsive)|^list-(?:none|unstyled|inline|disc)"
    r"|^(?:row|block|relative|absolute|fixed|hidden|group|clear|clearfix|cf|fl|fr|left|right|center|bold"
    r"|italic|underline|uppercase|normal-case|truncate|nowrap|small|large|red|blue|gr[ae]y|white|black|btn|table)$",
    re.IGNORECASE,
)
_CSS_MODULE = re.compile(r"([A-Za-z][\w-]*?[A-Za-z]_{2,3})[\w-]{5,8}")
_NESTED_CONTROL = re.compile(
    r"(?:ctl\d+|dnn|ContentPlaceHolder\d*|MainContent)_(?:\w+_)?([A-Za-z]{4,}\d?)(?:_\d+)?"
)


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> NameKind:
    if not _PLAIN.fullmatch(name) or _STATE.search(re.sub("(?<=[a-z])(?=[A-Z])", "-", name)):
        return "unstable"
    if _UTILITY.search(name):
        return "utility"
    if _GENERATED.search(name) or any(map(_is_a_hash, re.split("[-_]", name))) or module_prefix(name):
        return "unstable"
    return "numbered" if re.search(r"\d", name) else "meaningful"


def without_styled_hashes(classes: list[str]) -> list[str]:
    """Beside its `sc-` class, styled-components puts a few random letters, which may look like a word."""
    if not any(name.startswith("sc-") or "-sc-" in name for name in classes):
        return classes
    return [name for name in classes if not re.fullmatch("[a-z][A-Za-z]{4,6}", name) or name.islower()]


def module_prefix(name: str) -> str | None:
    """`Card_title__` of `Card_title__x7Gq2`: a CSS module's name keeps its start when the site is rebuilt."""
    found = _CSS_MODULE.fullmatch(name)
    if not found or not name.isascii():
        return None
    ending = name[found.end(1) :]
    is_words = re.fullmatch(r"[a-z]+(?:[-_][a-z]+|[A-Z][a-z]{2,})*(?:[-_]?\d)?|[A-Z][a-z]+", ending)
    return None if is_words and not _is_a_hash(ending) else found[1]


def control_suffix(element_id: str) -> str | None:
    """`_gvCases` of `ctl00_Main_gvCases`: ASP.NET puts generated names before the one that a person gave."""
    found = _NESTED_CONTROL.fullmatch(element_id)
    return f"_{found[1]}" if found and element_id.isascii() else None


def _is_a_hash(word: str) -> bool:
    if len(word) < 5 or not word.isascii():
        return False
    if re.search(r"\d[A-Za-z]+\d|^\d+[A-Za-z]{3}|[A-Za-z]\d\d+[A-Za-z]|\d[A-Za-z]{1,2}$", word):
        return True
    # In camel case, the words are longer than two letters and have vowels.
    pieces = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", word)
    letters = sum(map(len, pieces))
    return (len(pieces) >= 3 and letters < 2.7 * len(pieces)) or (
        letters >= 5 and not re.search("[aeiouy]", word, re.IGNORECASE) and not word.islower()
    )

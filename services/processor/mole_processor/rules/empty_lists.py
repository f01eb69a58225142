"""Telling a list that has nothing in it today from a rule that no longer finds its list."""

import re
from typing import Any

from mole.errors import PageError
from mole.requests.templates import as_text
from mole.spec.model import Value
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.scope import Scope

# The plain steps at the start of a CSS selector or an XPath. Each but the last names a container.
_STEP = re.compile(r"(?:^|\s*>\s*|\s+|//?)[.#]?[A-Za-z][\w.#-]*(?=[\s>/])")
_LONGEST_NOTE = 200
# A line that stands in for the whole list. Not "no results", which many pages hold for their search box.
_SAYS_NONE = re.compile(
    r"^(?:(?:sorry|there|we|are|is|have|currently),? ){0,5}no (?:(?:new|open|current|upcoming|job) )?"
    r"(?:announcements|articles|entries|events|items|jobs|listings|news|notices|openings|positions|posts"
    r"|tenders|vacancies)\b.{0,80}$|^暂无(?:数据|信息|内容|记录|公告).{0,10}$",
    re.IGNORECASE | re.MULTILINE,
)


def finds_an_empty_list(scope: Scope, rule: Value) -> bool:
    """For a rule that has matched nothing."""
    try:
        return _in_json(scope, rule) if isinstance(scope, JsonScope) else _in_markup(scope, rule)
    except PageError:  # the start of a selector need not be a selector
        return False


def says_it_has_no_items(text: str) -> bool:
    return bool(_SAYS_NONE.search(text))


def _in_json(scope: JsonScope, rule: Value) -> bool:
    # "items[*].url" also gives [] when "url" has been renamed, so it is "items" that must be empty.
    selector = rule.select or "@"
    whole = selector if "[?" in selector else re.split(r"\[\*?\]", selector)[0] or "@"
    return next(scope.matches(Value(whole))) == [] or next(scope.matches(Value("@"))) in ({}, None)


def _in_markup(scope: Scope, rule: Value) -> bool:
    def matches(selector: str) -> list[Any]:
        return list(scope.matches(Value(xpath=selector) if rule.xpath else Value(selector)))

    selector, ends = rule.xpath or rule.select or "", [0]
    while step := _STEP.match(selector, ends[-1]):
        ends.append(step.end())
    for end in reversed(ends[1:]):
        if texts := matches(container := selector[:end]):
            # At most a note, such as "No vacancies today": a few words, in one element that is no link.
            within = container + ("//" if "/" in container or selector[end] == "/" else " ")
            length = sum(len(as_text(text).strip()) for text in texts)
            is_bare = length < _LONGEST_NOTE and len(matches(f"{within}*")) < 2
            return (is_bare and not matches(f"{within}a")) or not length
    return any(says_it_has_no_items(as_text(text)) for text in scope.matches(Value("body")))

"""The ways to describe one element in CSS. Each has a cost, which is lower the better it reads and lasts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from turbohtml import Element

from mole_processor.content.html_tree import only_elements, parent_of
from mole_processor.selectors.names import control_suffix, kind_of_name, module_prefix, without_styled_hashes

T = TypeVar("T")
Costs = dict[str, float]  # by selector

_NAME_COSTS = {"meaningful": 1.0, "numbered": 2.5, "utility": 4.5}
TELLING_TAGS = frozenset(("article", "main", "time", "h1", "h2", "h3", "h4", "h5", "h6", "dt", "dd"))
_PLAIN_TAGS = frozenset(("div", "span"))
_NAMING_ATTRIBUTES = (
    "itemprop",
    "data-testid",
    "data-test",
    "data-qa",
    "role",
    "rel",
    "headers",
    "data-label",
)
_LAYOUT_ATTRIBUTES = ("align", "valign", "width", "colspan", "border", "cellpadding", "target", "size")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9-]*")
_TELLING_WORDS = re.compile("title|head|date|time|summary|excerpt|desc|item|list|result|post|card|news|entry")
_NUMBERED_ID = re.compile(r"([A-Za-z][A-Za-z_-]{1,30}?)(?:(?<=[-_])\d+|\d{2,})")  # but not `GridView1`
_MOST_NAMES = 12
_FARTHEST_POSITION = 40
_HIGHEST_ANCESTOR = 14


def steps_for(element: Element) -> Costs:
    """Without its position."""
    tag = tag_of(element)
    steps = {tag: 1.2 if tag in TELLING_TAGS else 2.2 if tag in _PLAIN_TAGS else 3 if tag == "*" else 1.6}
    for name, cost in qualifiers_of(element):
        is_enough = tag in _PLAIN_TAGS or name.startswith("#")
        steps[name] = cost + (0 if is_enough else 0.1 if name.startswith(".") else 0.3)
        if tag != "*":
            steps[tag + name] = cost + (0.1 if is_enough else 0)
    return steps


def qualifiers_of(element: Element) -> Iterator[tuple[str, float]]:
    for name in without_styled_hashes((element.attr("class") or "").split()[:_MOST_NAMES]):
        if cost := _name_cost(name):
            yield f".{name}", cost
        elif prefix := module_prefix(name):
            yield f'[class*="{prefix}"]', 2.5
    if name := element.attr("id") or "":
        if suffix := control_suffix(name):
            yield f'[id{"$" if name.endswith(suffix) else "*"}="{suffix}"]', 2.5
        elif numbered := _NUMBERED_ID.fullmatch(name):
            yield f'[id^="{numbered[1]}"]', 3
        elif cost := _name_cost(name):
            yield f"#{name}", cost - 0.05
    for attribute in islice(element.attrs, _MOST_NAMES):
        value = element.attr(attribute) or ""
        if attribute in _NAMING_ATTRIBUTES and kind_of_name(value) == "meaningful":
            yield f'[{attribute}="{value}"]', 2.6 if attribute in ("rel", "role") else 1.4
        elif attribute in _LAYOUT_ATTRIBUTES and re.fullmatch(r"[\w%]{1,10}", value, re.ASCII):
            yield f'[{attribute}="{value}"]', 5.5
        elif re.fullmatch(r"data-[a-z-]*id|datetime|title", attribute):
            yield f"[{attribute}]", 4
    if element.tag == "a":
        yield from _by_target(element.attr("href") or "")


def positions_of(element: Element) -> Costs:
    """A column is known by its position. Other elements are only if nothing else tells them apart."""
    tag = tag_of(element)
    before = list(islice(only_elements(element.previous_siblings), _FARTHEST_POSITION))
    if len(before) == _FARTHEST_POSITION or tag in ("*", "html", "body"):
        return {}
    if tag in ("td", "th"):
        steps = {f"{tag}:nth-child({len(before) + 1})": 1.5}
    else:
        steps = {f"{tag}:nth-of-type({sum(each.tag == element.tag for each in before) + 1})": 5.0}
    if next(only_elements(element.next_siblings), None) is None:
        steps[f"{tag}:last-child"] = 4.8
    return steps


def tag_of(element: Element) -> str:
    return element.tag if _WORD.fullmatch(element.tag) else "*"


def ancestors_of(element: Element, below: Element | None = None) -> list[Element]:
    """The nearest first."""
    found: list[Element] = []
    while (parent := parent_of(element)) is not None and parent != below and len(found) < _HIGHEST_ANCESTOR:
        found.append(element := parent)
    return found


def cheapest(costs: Costs, count: int) -> Costs:
    return dict(sorted(costs.items(), key=lambda each: (each[1], len(each[0]), each[0]))[:count])


def merged(several: Iterable[Costs]) -> Costs:
    """Each selector at its lowest cost."""
    result: Costs = {}
    for costs in several:
        for selector, cost in costs.items():
            result[selector] = min(cost, result.get(selector, cost))
    return result


def shared(several: Iterable[Costs]) -> Costs:
    first, *others = several
    return {selector: cost for selector, cost in first.items() if all(selector in each for each in others)}


def spread(items: Sequence[T], count: int) -> list[T]:
    """A sample that has the first and the last."""
    if len(items) <= count:
        return list(items)
    return [items[n * (len(items) - 1) // (count - 1)] for n in range(count)]


def _name_cost(name: str) -> float | None:
    if not (cost := _NAME_COSTS.get(kind_of_name(name))):
        return None
    return cost + len(name) / 100 - (0.15 if _TELLING_WORDS.search(name.lower()) else 0)


def _by_target(href: str) -> Iterator[tuple[str, float]]:
    """By the parts of a link that do not name its item: a folder, a script, or the type of a file."""
    path, has_query, _ = re.sub(r"^(?:\w+:)?//[^/]*", "", href[:300]).partition("?")
    *folders, last = path.split("/")
    for folder in (folders if last or has_query else folders[:-1])[1:4]:
        if re.fullmatch(r"[A-Za-z_-]{1,20}", folder):
            yield f'[href*="/{folder}/"]', 3.6
    if has_query and re.fullmatch(r"[A-Za-z_.-]{3,30}", last):
        yield f'[href*="{last}?"]', 3.6
    elif file_type := re.search(r"\.[A-Za-z][A-Za-z0-9]{2,4}$", last):
        yield f'[href{"*" if has_query else "$"}="{file_type[0]}"]', 3.5

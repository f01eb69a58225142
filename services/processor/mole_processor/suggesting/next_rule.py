"""The rule for a list's next page. It goes by what the link says, since its position differs on each page."""

import re
from collections.abc import Iterator

from turbohtml import Document, Element

from mole.spec.model import Next
from mole_processor.content.html_tree import root_of
from mole_processor.selectors.steps import Costs, ancestors_of, cheapest, merged, steps_for, tag_of
from mole_processor.selectors.value_search import scope_for

_NAMES_THE_NEXT = re.compile("next|older|nxt|more|forward", re.IGNORECASE)
_NAMES_THE_PAGER = re.compile("pag|nav", re.IGNORECASE)
_CURRENT = re.compile(r"[\w-]*(?:current|active|selected)[\w-]*|on|cur|this\w*", re.IGNORECASE | re.ASCII)
_NEEDS_A_PAGER = re.compile(r":contains| \+ |more", re.IGNORECASE)  # or a headline or a menu might match
_CAN_BE_QUOTED = re.compile(r"""[^\d"'\\${}\[\]()]{1,40}""")  # a number would name one page


def next_rule(tree: Document, link: Element) -> Next | None:
    ways, pagers = merged(_ways_to(link)), _pagers(link)
    costs = {
        Next(f"{pager}{way}::attr(href)"): cost + more
        for way, cost in ways.items()
        for pager, more in pagers.items()
        if pager or not _NEEDS_A_PAGER.search(way)
    }
    costs |= {Next(xpath=path): cost for path, cost in _xpaths(link).items()}
    for rule in sorted(costs, key=costs.__getitem__):
        if next(filter(None, scope_for(root_of(tree), rule).matches(rule)), None) == link.attr("href"):
            return rule
    return None


def _ways_to(link: Element) -> Iterator[Costs]:
    tag, around = link.tag, ancestors_of(link)[:2]
    if "next" in (link.attr("rel") or "").lower().split():
        yield {f'{tag}[rel{"" if link.attr("rel") == "next" else "~"}="next"]': 0}
    yield {step: cost for step, cost in steps_for(link).items() if _says_next(step)}
    for holder in around:
        yield {f"{step} {tag}": cost + 0.5 for step, cost in steps_for(holder).items() if _says_next(step)}
    yield {f"{tag}{label}": 3 for label in _labels(link)}
    for inner in link.select("*")[:4]:
        marks = [*_labels(inner), *(step for step in steps_for(inner) if _says_next(step) or "right" in step)]
        yield {f"{tag}:has({mark})": 5 for mark in marks}
    if words := _words(link):
        yield {f'{tag}:contains("{words}")': 6}
    for step, element in (tag, link), *((f"{tag_of(each)} {tag}", each) for each in around[:1]):
        before = next((each for each in element.previous_siblings if isinstance(each, Element)), None)
        if before is not None and link.text.strip(" \n\t[]").isdecimal():
            yield {f"{mark} + {step}": cost for mark, cost in _marks_of_the_current(before).items()}


def _says_next(step: str) -> bool:
    return bool(_NAMES_THE_NEXT.search(step)) and "[href" not in step and "[rel" not in step


def _labels(element: Element) -> Iterator[str]:
    for name in "aria-label", "title", "alt":
        if _is_a_label(label := element.attr(name) or ""):
            yield f'[{name}="{label}"]'


def _is_a_label(text: str) -> bool:
    return bool(_CAN_BE_QUOTED.fullmatch(text)) and text.isprintable()


def _words(link: Element) -> str | None:
    """The longest run of its text that has no number, and no white space but single spaces."""
    text = link.text.strip()
    runs = [run.strip() for run in re.split(r"""[\d"'\\${}\[\]()]|[^\S ]| {2}""", text)]
    return max(filter(_is_a_label, runs), key=len, default=None)


def _marks_of_the_current(element: Element) -> Costs:
    names = filter(_CURRENT.fullmatch, (element.attr("class") or "").split())
    marks: Costs = {f".{name}": 4 for name in names if not name[0].isdigit() and name[0] != "-"}
    if "aria-current" in element.attrs:
        marks["[aria-current]"] = 4
    if element.select_one("[aria-current]"):
        marks[f"{tag_of(element)}:has([aria-current])"] = 5
    if element.tag != "a" and not element.select_one("a"):
        marks[tag_of(element) + (":not(:has(a))" if element.tag in ("li", "td") else "")] = 7
    return marks


def _pagers(link: Element) -> Costs:
    named = merged(
        {
            f"{step} ": cost + height / 5 - 0.5 * bool(_NAMES_THE_PAGER.search(step))
            for step, cost in steps_for(holder).items()
            if not step.isalnum()
        }
        for height, holder in enumerate(ancestors_of(link)[:6])
    )
    return {"": 0} | cheapest(named, 6)


def _xpaths(link: Element) -> Costs:
    text = " ".join(re.split(r"[ \t\r\n]+", link.text)).strip(" ")
    return {f"//a[normalize-space() = '{text}']/@href": 9} if _is_a_label(text) else {}

"""Mending `follow` and `next` in one page."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from mole.documents import Fields
from mole.messages import NEXT
from mole.spec.model import Kind, Value
from mole_processor.lists.next_page import find_next_page
from mole_processor.lists.page_numbers import ListAddress
from mole_processor.rule_search.candidates import (
    Candidate,
    attribute_of,
    candidates,
    candidates_at,
    shortened,
)
from mole_processor.rule_search.columns import Column, Sample
from mole_processor.rule_search.draft import FEWEST_ITEMS, Draft, alternatives
from mole_processor.rule_search.field_search import is_named, with_selector
from mole_processor.rule_search.json_paths import paths_in
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import compare, url_key
from mole_processor.rule_search.lists import NO_ROWS, choose_list, record, selector_for
from mole_processor.rule_search.page import Page
from mole_processor.rule_search.page_parts import PageParts
from mole_processor.rule_search.places import Spot
from mole_processor.selectors.steps import tag_of

_BY_CHANCE = 100  # a cost
_WORDS = re.compile(r"[^\"'\\\d]{1,30}")


def links_of(page: Page, rule: Value) -> list[str]:
    as_links = Value(rule.select, rule.xpath, rule.regex, rule.template, "url", many=True)
    return Column("links", as_links, [Sample(page, page.root, {})]).values[0] or []


def mend_links(draft: Draft, page: Page, before: Sequence[Page], items: Sequence[Fields]) -> None:
    kind = draft.rules
    found = {path: links_of(page, rule) for path, rule in zip(kind.link_paths, kind.follow, strict=True)}
    taken = {url_key(url) for urls in found.values() for url in urls}
    broken = [path for path, urls in found.items() if not urls]
    for path, rule in zip(kind.link_paths, kind.follow, strict=True):
        if path not in broken or page.shows_an_empty_list(rule):
            continue
        earlier = [url for each in before for url in links_of(each, rule)]
        # Stored items do not say which rule led to them.
        is_the_only_way = not kind.each and (rule.kind or page.name) != page.name
        stored = [item["url"] for item in items if item.get("url") and url_key(item["url"]) not in taken]
        if urls := earlier + (stored if is_the_only_way and (len(broken) == 1 or not earlier) else []):
            _mend_link(draft, path, rule, page, urls, _other_links(before, urls))
            to_other_kinds = sum(each.kind not in (None, page.name) for each in kind.follow)
            if not earlier and to_other_kinds > 1 and len(broken) > 1 and not rule.regex:
                draft.doubt("they may be those of another rule", path)


def _other_links(before: Sequence[Page], urls: Sequence[str]) -> frozenset[str]:
    return content_links(before) - set(map(url_key, urls))


def content_links(pages: Sequence[Page]) -> frozenset[str]:
    """Not those of sidebars, which may name an item before the list does."""
    keys = set()
    for page in pages:
        if page.tree is not None:
            parts, context = PageParts(page.root), page.context
            links = (link for link in page.root.select("a[href]") if not parts.is_aside(link))
            keys |= {url_key(url) for link in links if (url := context.url(link.attr("href")))}
    return frozenset(keys)


def _mend_link(
    draft: Draft, path: str, rule: Value, page: Page, urls: Sequence[str], others: frozenset[str]
) -> None:
    """As a list whose rows have only a link."""
    link = Value(rule.select, rule.xpath, rule.regex, rule.template)
    as_a_list = Kind(each=Value("`null`") if page.tree is None else NO_ROWS, fields={"url": link})
    option = choose_list(page, as_a_list, Known(as_a_list, ({"url": url} for url in urls), others))
    if not option or option.draft.not_found:
        draft.not_found.append(path)
        return
    inner = option.draft.rules.fields["url"]
    wanted = [values["url"] for values in option.values if values]
    if page.tree is None:
        rows = str(option.selector).removeprefix("@").removesuffix("[]")
        selector = Value(f"{rows}[]{'' if str(inner).startswith('[') else '.'}{inner}")
    else:
        elements = [each for row in option.rows for each in page.select_in(row.node, inner)[:1]]
        option.rows = [row._replace(node=each) for row, each in zip(option.rows, elements, strict=False)]
        # A row's picture and its title may both lead to its page.
        keys, context = set(map(url_key, wanted)), page.context
        anchors = page.root.select("a[href]")
        option.harmless = [each for each in anchors if url_key(context.url(each.attr("href")) or "") in keys]
        ending = f"::attr({attribute})" if (attribute := attribute_of(inner)) else ""
        selector = Value(", ".join(f"{part}{ending}" for part in alternatives(selector_for(page, option))))
    given = links_of(page, with_selector(rule, selector))
    if not given:
        draft.not_found.append(path)
        return
    record(draft, path, selector, option, wanted, "link")
    if set(map(url_key, given)) != set(map(url_key, wanted)):
        option.doubts.append("it does not give just these links")
    if option.known >= FEWEST_ITEMS and not option.draft.is_confirmed:
        option.doubts.append("their rows have other such links")
    for reason in option.doubts:
        draft.doubt(reason, path)


def mend_next(draft: Draft, page: Page, before: Sequence[Page]) -> None:
    rule = draft.rules.next
    if not rule or not (rule.select or rule.xpath):
        return
    is_a_link = not rule.template and rule.body is None and page.kind.body is None
    bare = Value(rule.select, rule.xpath, rule.regex, type="url" if is_a_link else rule.type)
    if _value(page, bare) is not None:
        return
    earlier = [value for each in before if (value := _value(each, bare)) is not None]
    for candidate in sorted(_next_candidates(page, bare, earlier), key=lambda each: each.cost):
        new = with_selector(bare, candidate.selector)
        values = Column(NEXT, structs.replace(new, many=True), [Sample(page, page.root, {})]).values[0] or []
        if values and all(value == values[0] for value in values):
            break
    else:
        draft.not_found += [NEXT] if earlier and (page.tree is None or _is_linked(page, earlier)) else []
        return
    says_next = candidate.cost < _BY_CHANCE
    if says_next and any(compare(values[0], it, bare) or _form(values[0]) == _form(it) for it in earlier):
        draft.change(NEXT, new, "leads on as the old rule did", values)
    elif says_next and is_a_link and _is_the_next_page(page, new, values[0]):
        draft.change(NEXT, new, "leads to the next page of the same list", values)
    elif draft.changes and draft.is_confirmed:
        draft.not_found.append(NEXT)  # a guess must not hold back the rest. It is proposed after that
    else:
        draft.propose(NEXT, new, "looks like the way to the next page", values)


def _is_the_next_page(page: Page, rule: Value, url: str) -> bool:
    """By its number, or by the page's own word for it."""
    here, there = ListAddress(page.url), ListAddress(url)
    links = page.select(rule) if page.tree is not None else ()
    is_stated = any(link.matches("[rel~=next i]") for link in links)
    return bool(links) and (there.is_just_after(here) or (is_stated and there.is_of_the_list(here)))


def _next_candidates(page: Page, rule: Value, earlier: Sequence[Any]) -> list[Candidate]:
    if page.tree is None:
        found = [each for value in earlier for each in candidates(page, page.root, rule, value, {}, ())]
        name = str(rule).rpartition(".")[2]
        moved = [
            path for path, _ in paths_in(page.root) if path.rpartition(".")[2] == name and "[" not in path
        ]
        # Many a number is 2.
        telling = [each for each in found if re.search(r"next|cursor|after|more", str(each.selector), re.I)]
        return telling + [Candidate(Value(path), 0) for path in moved]
    if not (place := find_next_page(page.tree, page.context, page.url)):
        return []
    found = list(candidates_at(page.root, Spot(place.element, attribute_of(rule) or place.attribute), rule))
    ending = f"::attr({attribute_of(rule) or place.attribute})"
    if _WORDS.fullmatch(text := place.element.text.strip()) and text.isprintable():
        found.append(Candidate(Value(f'{tag_of(place.element)}:contains("{text}"){ending}'), 4))
    for name in "aria-label", "title":
        if _WORDS.fullmatch(text := place.element.attr(name) or "") and text.isprintable():
            found.append(Candidate(Value(f'{tag_of(place.element)}[{name}="{text}"]{ending}'), 3.5))
    if short := shortened(rule):
        found.append(Candidate(short, 0))
    # Tomorrow's pager has more pages, and a later page also has a link back.
    lasting = [
        each
        for each in found
        if re.search(r"next|older|more|contains|label=|title=|\+", str(each.selector), re.I)
    ]
    return [
        each._replace(cost=each.cost + (0 if each in lasting else _BY_CHANCE))
        for each in found
        if is_named(each.selector)
    ]


def _value(page: Page, rule: Value) -> Any:
    return Column(NEXT, rule, [Sample(page, page.root, {})]).values[0]


def _is_linked(page: Page, earlier: Sequence[Any]) -> bool:
    return any(url in earlier for url in links_of(page, Value("a::attr(href)")))


def _form(value: Any) -> str:
    """A cursor in a link changes with the list. A page's number does not."""
    return re.sub(r"\d{4,}|(?<==)[\w%-]{12,}", "*", str(value))

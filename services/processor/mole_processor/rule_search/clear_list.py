"""Rules for the page's one clear list, where no known item points to another. They are only proposed."""

import re
from collections.abc import Sequence

from msgspec import structs

from mole.documents import Fields
from mole.messages import FIELD
from mole.spec.model import Kind, Value
from mole.units import count_of
from mole_processor.content.html_text import html_title_of
from mole_processor.content.html_tree import select_from
from mole_processor.lists import find_list
from mole_processor.lists.found import FoundList, ListRow
from mole_processor.normalizing.page_wide_formats import read_in_two_passes
from mole_processor.rule_search.candidates import attribute_of, candidates_at, shortened
from mole_processor.rule_search.columns import Column, Sample
from mole_processor.rule_search.draft import Draft
from mole_processor.rule_search.field_search import is_named, search_field, with_selector
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import compare, url_key
from mole_processor.rule_search.list_options import Option, read_option, values_of
from mole_processor.rule_search.page import Page
from mole_processor.rule_search.page_parts import words_of
from mole_processor.rule_search.places import Spot, elements_in
from mole_processor.selectors.steps import spread

_SAMPLE = 60
_ASKS_FOR_CONSENT = re.compile(
    r"\b(?:cookies?|consent|before you continue|your privacy|privacy (?:choices|settings))\b", re.IGNORECASE
)


def own_list(page: Page, known: Known) -> tuple[Sequence[ListRow], bool]:
    """What automatic mode finds, and whether that is clear. So is a list whose links are like the items'."""
    if (tree := page.tree) is None:
        return (), False
    found = read_in_two_passes(lambda context: find_list(tree, context, page.url), page.context).value
    if not isinstance(found, FoundList):
        return (), False
    return found.rows, found.is_clear or _is_alike(found.rows, known)


def _is_alike(rows: Sequence[ListRow], known: Known) -> bool:
    return sum(known.is_like_its_links(row.fields.get("url")) for row in rows) > len(rows) / 2


def clear_list_option(page: Page, kind: Kind, known: Known, found: Sequence[ListRow]) -> Option | None:
    assert page.tree is not None
    heading = page.tree.select_one("h1")
    title = f"{html_title_of(page.tree)} {'' if heading is None else heading.text}"
    if not _is_alike(found, known) and _ASKS_FOR_CONSENT.search(title):
        return None
    rows = [Sample(page, row.element, _renamed(row.fields, kind)) for row in found]
    old = set(page.select(kind.each)) if kind.each else set()
    holders = [next((each for each in (row.node, *row.node.ancestors) if each in old), None) for row in rows]
    keeps_each = None not in holders and len(set(holders)) == len(rows) and len(old) < 2 * len(rows)
    if keeps_each:
        rows = [row._replace(node=holder) for row, holder in zip(rows, holders, strict=True)]
    draft = Draft(kind)
    for name, rule in kind.typed_fields.items():
        if rule.reads_the_page:
            _guess(draft, Column(name, rule, spread(rows, _SAMPLE)), {row.node for row in rows}, known)
    rows = [row._replace(known={}) for row in rows]
    return Option(draft, rows, values_of(draft.rules, rows), kind.each if keeps_each else None)


def wider_option(page: Page, kind: Kind, known: Known, found: Sequence[ListRow]) -> Option:
    """Automatic mode's rows. Fields that it reads as the rules did count as known."""
    items = {url_key(item["url"]): item for item in known.items if "url" in item}
    pairs = [(_renamed(row.fields, kind), items.get(url_key(row.fields.get("url", "")), {})) for row in found]
    trusted = set()
    for name, rule in known.rules.items():
        alike = [bool(compare(own.get(name), item.get(name), rule)) for own, item in pairs if name in item]
        trusted |= {name} if sum(alike) > 0.8 * len(alike) else set()
    rows = [
        Sample(page, row.element, item or {name: own[name] for name in trusted & own.keys()})
        for row, (own, item) in zip(found, pairs, strict=True)
    ]
    option = read_option(page, kind, known, rows)
    option.rows = [row._replace(known=item) for row, (_, item) in zip(rows, pairs, strict=True)]
    for path, change in list(option.draft.changes.items()):  # not all that it has counted were known
        column = Column(name := path.removeprefix(FIELD), option.draft.rules.typed_fields[name], option.rows)
        evidence = f"gives the known value of {column.agreeing} of {count_of(column.known, 'known item')}"
        option.draft.changes[path] = structs.replace(change, evidence=evidence, is_confirmed=False)
    option.doubts.append("its rows stand in blocks of several sorts")
    return option


def guess_links(option: Option, found: Sequence[ListRow], known: Known) -> None:
    """For rows that are known by other values, on a site that has changed its URLs too."""
    if not option.rows or (page := option.rows[0].page).tree is None:
        return
    listed, context = {url_key(row.fields["url"]) for row in found if "url" in row.fields}, page.context
    samples = []
    for row in spread(option.rows, _SAMPLE):
        urls = [url for link in select_from(row.node, "a") if (url := context.url(link.attr("href")))]
        urls.sort(key=lambda url: url_key(url) not in listed)
        samples.append(row._replace(known={"url": urls[0]} if urls else {}))
    option.draft.not_found.remove(FIELD + "url")
    _guess(option.draft, Column("url", known.rules["url"], samples), set(), known)
    option.values = values_of(option.draft.rules, option.rows)


def _renamed(fields: Fields, kind: Kind) -> Fields:
    """By the names that the rules have for them."""
    by_words = {words_of(name): value for name, value in fields.items()}
    named = {name: by_words[words_of(name)] for name in kind.fields if words_of(name) in by_words}
    dates = [name for name, rule in kind.typed_fields.items() if rule.type == "date"]
    if len(dates) == 1 and "published_at" in fields:
        named.setdefault(dates[0], fields["published_at"])
    return named


def _guess(draft: Draft, old: Column, rows: set[object], known: Known) -> None:
    path, size = FIELD + old.name, len(old.samples)
    is_right = old.agreeing >= 0.8 * old.known if old.known else True
    if old.filled and (is_right or (is_named(old.rule) and old.filled > size / 2)):
        return
    new = _by_its_own_words(old)
    if not new and old.known:
        # What was found has not been through the rule's regex or template.
        is_a_date = old.rule.type == "date"
        bare = Value(
            old.rule.select, old.rule.xpath, type=old.rule.type if is_a_date or old.name == "url" else None
        )
        found = search_field(Column(old.name, bare, old.samples), rows)
        new = found and Column(old.name, with_selector(old.rule, found.column.rule), old.samples)
    if new and new.filled:
        draft.propose(path, new.rule, f"matches in {new.filled} of {count_of(size, 'row')}", new.values)
    elif not old.filled and known.has(old.name):
        draft.not_found.append(path)


def _by_its_own_words(old: Column) -> Column | None:
    """The old rule's last step, or its attribute on another element."""
    selectors = list(filter(None, [shortened(old.rule)]))
    attribute, row = attribute_of(old.rule), old.samples[0].node
    if attribute and not old.known and (old.rule.regex or attribute.startswith("data-")):
        for element in [each for each in elements_in(row) if each.attr(attribute)][:3]:
            selectors += [each.selector for each in candidates_at(row, Spot(element, attribute), old.rule)][
                :3
            ]
    columns = (Column(old.name, with_selector(old.rule, each), old.samples) for each in selectors)
    return next((each for each in columns if each.filled > len(old.samples) / 2), None)

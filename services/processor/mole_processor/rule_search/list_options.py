"""The ways to read a page's list that known items point to, each with its rules and its doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from turbohtml import Element

from mole.documents import Fields
from mole.spec.model import Kind, Value
from mole.units import count_of
from mole_processor.rule_search.columns import Column, Sample
from mole_processor.rule_search.draft import Draft
from mole_processor.rule_search.further_rows import blocks_around, links_outside
from mole_processor.rule_search.json_paths import lists_in, paths_in
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import key_of, url_key
from mole_processor.rule_search.non_items import PERHAPS, SURELY, NonItems
from mole_processor.rule_search.page import Node, Page
from mole_processor.rule_search.page_parts import PageParts, is_an_advert
from mole_processor.rule_search.row_fields import mend_fields
from mole_processor.rule_search.row_search import Anchors, Rows, classes_of, paired, rows_around_known_items
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.values import read_values
from mole_processor.selectors.steps import spread

_SAMPLE = 40  # of the known rows, and of the others
_MOST_LISTS = 30
_SEVERAL_SORTS = "its rows stand in blocks of several sorts"


@dataclass
class Option:
    draft: Draft  # with the changes to its fields
    rows: list[Sample]
    values: list[Fields]  # of each row
    selector: Value | None = None  # if the rows came from one
    is_aside: bool = False
    harmless: list[Element] = field(default_factory=list)  # they give no values, so `each` may match them
    has_strays: bool = False
    doubts: list[str] = field(default_factory=list)

    @property
    def known(self) -> int:
        return len({id(row.known) for row in self.rows if row.known})


def options(page: Page, kind: Kind, known: Known) -> list[Option]:
    """If the old `each` still finds known items, that is the first."""
    if page.tree is None:
        return list(_in_json(page, kind, known))
    parts, found = PageParts(page.root), list(rows_around_known_items(page, known))
    result = [_sifted(page, kind, known, rows, parts) for rows, _ in found]
    result += [_sifted(page, kind, known, rows, parts) for rows in _in_several_blocks(found, parts)]
    for several in result[len(found) :]:
        several.doubts += [] if _SEVERAL_SORTS in several.doubts else [_SEVERAL_SORTS]
    if kind.each and found and (old := list(page.select(kind.each))):
        anchors: Anchors = found[-1][1]
        if pairs := _by_old_rules(page, known, old) or paired(old, anchors, len(anchors)):
            result.insert(0, _sifted(page, kind, known, Rows(old, pairs, ""), parts, kind.each))
    return [option for option in result if option.known]


def read_option(page: Page, kind: Kind, known: Known, rows: list[Sample]) -> Option:
    draft = Draft(kind)
    samples = spread([row for row in rows if row.known], _SAMPLE)
    samples += spread([row for row in rows if not row.known], _SAMPLE)
    nodes = set() if page.tree is None else {row.node for row in rows}
    if nodes and known.always_has("url"):  # a sibling with no link may hold the rest of a row
        nodes = {node for node in nodes if node.tag == "a" or node.select_one("a") is not None} or nodes
    doubts = mend_fields(draft, samples, nodes, known)
    return Option(draft, rows, values_of(draft.rules, rows), doubts=doubts)


def values_of(kind: Kind, rows: Sequence[Sample]) -> list[Fields]:
    values: list[Fields] = [{} for _ in rows]
    for name, rule in kind.typed_fields.items():
        if rule.reads_the_page or rule.template:
            so_far = [row._replace(known=fields) for row, fields in zip(rows, values, strict=True)]
            for fields, value in zip(values, Column(name, rule, so_far).values, strict=True):
                fields |= {} if value is None else {name: value}
    return values


def _by_old_rules(page: Page, known: Known, rows: Sequence[Element]) -> dict[Element, Fields]:
    name, items = known.keys[0]
    values = Column(name, known.rules[name], [Sample(page, row, {}) for row in rows]).values
    keys = (value is not None and key_of(value, known.rules[name]) for value in values)
    return {row: items[key] for row, key in zip(rows, keys, strict=True) if key and key in items}


def _sifted(
    page: Page, kind: Kind, known: Known, rows: Rows, parts: PageParts, selector: Value | None = None
) -> Option:
    """Without the strays, unless the rows are a selector's."""
    samples = [Sample(page, row, rows.known.get(row, {})) for row in rows.elements]
    first = read_option(page, kind, known, samples)
    both = list(zip(samples, first.values, strict=True))
    # A box may be built as the list is, and repeat some of its items.
    inside = {row.node: values for row, values in both if row.known and not parts.is_aside(row.node)}
    own = inside or {row.node: values for row, values in both if row.known}
    if not own:
        return first
    strays = NonItems(own, known, parts)
    signs = [0 if row.node in own else strays.signs(row.node, values) for row, values in both]
    kept = [row for (row, values), count in zip(both, signs, strict=True) if values and count < PERHAPS]
    dropped = [count for (_, values), count in zip(both, signs, strict=True) if values and count >= PERHAPS]
    if not any(row.known for row in kept):
        return Option(first.draft, [], [])
    option = first if selector or len(kept) == len(samples) else read_option(page, kind, known, kept)
    option.selector, option.is_aside = selector, not inside
    option.harmless = [row.node for row, values in both if not values]
    option.has_strays = any(
        values and count >= SURELY and (parts.is_aside(row.node) or not row.known)
        for (row, values), count in zip(both, signs, strict=True)
    )
    if not selector:
        if unsure := dropped.count(PERHAPS):
            option.doubts.append(f"it leaves out {count_of(unsure, 'row')} that may be of the list")
        blocks = {row.node.parent for row in kept}
        if len(blocks) > len({row.node.parent for row in kept if row.known}) == 1:
            option.doubts.append("it also takes a block in which no item is known")
    if not option.is_aside:
        _add_further_rows(option, page, kind, known, parts, strays)
    return option


def _add_further_rows(
    option: Option, page: Page, kind: Kind, known: Known, parts: PageParts, strays: NonItems
) -> None:
    """New items are added at the top. A block below the known ones is mostly another list."""
    own = {url_key(values["url"]) for values in option.values if "url" in values}
    nodes = [row.node for row in option.rows]
    links = links_outside(page, nodes, known, parts) if own else {}
    if not set(links.values()) - own:
        return
    order = {element: n for n, element in enumerate(page.root.select("*"))}
    last = max(order[row.node] for row in option.rows if row.known)
    is_anywhere = known.had_several_blocks or " " not in str(kind.each)
    items = {url_key(item["url"]): item for item in known.items if "url" in item}
    added, are_more = [], known.had_several_blocks
    for block in blocks_around(links, nodes):
        rows = [Sample(page, row, {}) for row in block]
        both = zip(rows, values_of(option.draft.rules, rows), strict=True)
        alike = {
            url_key(values["url"]): row
            for row, values in both
            if "url" in values and strays.has_its_values(values) and not is_an_advert(row.node)
        }
        are_more |= bool(alike.keys() - own - items.keys())
        if alike and len(own & alike.keys()) < len(alike) / 2 and (is_anywhere or order[block[0]] < last):
            are_more = True
            is_built_alike = any(_are_alike(row.node, nodes[0]) for row in alike.values())
            new = [row._replace(known=items.get(key, {})) for key, row in alike.items() if key not in own]
            added += new if is_built_alike and not option.selector else []
    if added:
        option.rows = sorted([*option.rows, *added], key=lambda row: order[row.node])
        again = read_option(page, kind, known, option.rows)
        option.draft, option.values = again.draft, again.values
        option.doubts.append(_SEVERAL_SORTS)
    elif are_more and not option.selector:
        option.doubts.append("the page has more such items, which it leaves out")


def _in_several_blocks(found: Sequence[tuple[Rows, Anchors]], parts: PageParts) -> Iterator[Rows]:
    """A front page's blocks have different items, where a box repeats those of the list."""
    joined: list[Rows] = []
    for rows, _ in found:
        items = {id(item) for each in joined for item in each.known.values()}
        is_new = items.isdisjoint(map(id, rows.known.values()))
        is_content = not all(map(parts.is_aside, rows.known))
        if (
            is_new
            and is_content
            and (not joined or _are_alike(*(next(iter(it.known)) for it in (rows, joined[0]))))
        ):
            joined.append(rows)
    if len(joined) > 1:
        among = {row for each in joined for row in each.elements}
        root = list(joined[0].elements[0].ancestors)[-1]
        in_order = [each for each in root.select("*") if each in among]
        yield Rows(
            in_order, {row: item for each in joined for row, item in each.known.items()}, joined[0].key
        )


def _are_alike(row: Element, other: Element) -> bool:
    if classes_of(row) or classes_of(other):
        return bool(classes_of(row) & classes_of(other))
    return row.tag == other.tag


def _in_json(page: Page, kind: Kind, known: Known) -> Iterator[Option]:
    paths = [Value(path) for path, _ in zip(lists_in(page.root), range(_MOST_LISTS), strict=False)]
    for selector in dict.fromkeys([*filter(None, [kind.each]), *paths]):
        nodes = page.select(selector)
        for name, items in known.keys:
            rows = _paired_in_json(page, nodes, known.rules[name], items)
            if any(row.known for row in rows):
                option = read_option(page, kind, known, rows)
                option.selector = selector
                yield option
                break


def _paired_in_json(page: Page, nodes: Sequence[Node], rule: Value, items: dict[str, Fields]) -> list[Sample]:
    """By the one key that names most known items."""
    bare = Value("@", None, rule.regex, rule.template, rule.type)
    by_path: dict[str, dict[int, Fields]] = {}
    for n, node in enumerate(nodes):
        for path, found in paths_in(node):
            if not isinstance(found, dict | list):
                value = next(read_values(JsonScope(found), bare, page.kept.row, page.context), None)
                if value is not None and (item := items.get(key_of(value, rule))):
                    by_path.setdefault(path, {})[n] = item
    best = max(by_path.values(), key=lambda pairs: len(set(map(id, pairs.values()))), default={})
    return [Sample(page, node, best.get(n, {})) for n, node in enumerate(nodes)]

"""Mending `each` and its fields in one page."""

from collections.abc import Sequence

from msgspec import structs

from mole.documents import Fields
from mole.messages import FIELD
from mole.spec.model import Kind, Value
from mole.units import count_of
from mole_processor.lists.found import ListRow
from mole_processor.rule_search.clear_list import clear_list_option, guess_links, own_list, wider_option
from mole_processor.rule_search.columns import Sample
from mole_processor.rule_search.draft import FEWEST_ITEMS, Draft, alternatives
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import Likeness, compare, url_key
from mole_processor.rule_search.list_options import Option, options, values_of
from mole_processor.rule_search.page import Page
from mole_processor.rule_search.remaining_rows import are_only_a_remainder, with_the_remainder
from mole_processor.selectors.row_search import fit_rows

NO_ROWS = Value(":not(*)")


def choose_list(page: Page, kind: Kind, known: Known) -> Option | None:
    """Its doubts are those about its rows. Those about a field are in its draft."""
    found, (listed, is_clear) = options(page, kind, known), own_list(page, known)
    best = min(found, key=lambda option: _rank(option, known), default=None)
    if best and kind.each and found[0].selector == kind.each and _is_as_good(found[0], best, known):
        best = found[0]
    is_elsewhere = bool(best and len(_left_out(listed, best, known)) > 0.8 * len(listed))
    is_by_chance = best and best.known < FEWEST_ITEMS and best.selector != kind.each and _lost(best) > 1
    if is_clear and (not best or is_by_chance or (is_elsewhere and _is_weak(best, listed, known))):
        return clear_list_option(page, kind, known, listed)
    if best and FIELD + "url" in best.draft.not_found and kind.fields.keys() > {"url"}:
        guess_links(best, listed, known)
    if best and best.selector != kind.each and not is_elsewhere and _goes_on(listed, best, known):
        wider = wider_option(page, kind, known, listed)
        if wider.known >= best.known and _lost(wider) <= _lost(best) and _has_most_values(wider, known):
            return wider
    if best and best.selector != kind.each:
        if is_elsewhere or any(_is_a_rival(other, best, known) for other in found):
            best.doubts.append("the page has another list of such items")
        elif not best.doubts and _left_out(listed, best, known):
            best.doubts.append("the page has more such items, which it leaves out")
        elif not best.doubts and "," in str(kind.each) and _has_other_links(best, known):
            best.doubts.append("the old rule took rows of several sorts, and these rows hold more such links")
        if best.is_aside and not known.was_aside:
            best.doubts.append("they stand in a sidebar, a menu or a selection")
        if best.known < FEWEST_ITEMS:
            best.doubts.append(f"it takes {FEWEST_ITEMS} to confirm a rule")
        if best.draft.not_found and best.known == len(best.rows):
            best.doubts.append("it may be a selection of them, since it has no new item and lacks a field")
    return best


def mend_list(page: Page, kind: Kind, known: Known) -> Draft | None:
    """None if the page shows no list."""
    assert kind.each is not None
    rows = [Sample(page, node, {}) for node in page.select(kind.each)]
    has_a_dead_part = page.tree is not None and not all(map(page.select, alternatives(kind.each)))
    if rows and not has_a_dead_part and _all_match(kind, values := values_of(kind, rows), known):
        is_a_remainder = are_only_a_remainder(rows, values, known)
        return _mend_the_rest(page, kind, known, values) if is_a_remainder else Draft(kind)
    if not (option := choose_list(page, kind, known)):
        return Draft(kind) if rows else None
    if not rows and page.shows_an_empty_list(kind.each):
        is_a_selection = option.draft.not_found and option.known == len(option.rows)
        if option.is_aside or is_a_selection or not option.known:
            return None
        option.doubts.append("the old list is still there, and empty")
    if FIELD + "id" in option.draft.not_found:
        return None  # every item would be stored again, under its URL or its content
    return _draft_of(option, page, kind, known)


def _mend_the_rest(page: Page, kind: Kind, known: Known, remaining: Sequence[Fields]) -> Draft:
    """The list is looked for as if the old rule found nothing, and its rows were no items."""
    keys = {url_key(values["url"]) for values in remaining if "url" in values}
    items = [item for item in known.items if url_key(item.get("url", "")) not in keys]
    known = Known(
        kind, items, known.other_links | keys, known.from_other_pages, rows_before=known.rows_before
    )
    option = choose_list(page, structs.replace(kind, each=NO_ROWS), known)
    if not option or option.is_aside or option.draft.not_found or len(option.rows) <= len(remaining):
        return Draft(kind)
    option.draft.rules = structs.replace(option.draft.rules, each=kind.each)
    if option.known == len(option.rows):
        option.doubts.append("they may be past items, since the old rule still finds rows")
    elif not known.rows_before:
        option.doubts.append("the old rule still finds rows, and no earlier page shows that it found more")
    return with_the_remainder(_draft_of(option, page, kind, known), kind, page)


def _draft_of(option: Option, page: Page, kind: Kind, known: Known) -> Draft:
    draft = Draft(option.draft.rules, not_found=option.draft.not_found)
    if option.selector != kind.each:
        examples = [values.get("title") or next(iter(values.values()), None) for values in option.values]
        record(draft, "each", option.selector or selector_for(page, option), option, examples, "row")
    draft.changes |= option.draft.changes
    for reason in (*option.doubts, *_about_gaps(option, known), *_about_identities(option, known)):
        draft.doubt(reason)
    return draft


def selector_for(page: Page, option: Option) -> Value:
    assert page.tree is not None
    fit = fit_rows(page.tree, [row.node for row in option.rows], option.harmless)
    if fit.mistakes:
        option.doubts.append(f"it is wrong about {count_of(fit.mistakes, 'element')}")
    return Value(fit.selector)


def record(
    draft: Draft, path: str, selector: Value, option: Option, examples: Sequence[object], noun: str
) -> None:
    count = count_of(len(option.rows), noun)
    if option.known:
        draft.change(path, selector, f"finds {count}, with {count_of(option.known, 'known item')}", examples)
    else:
        draft.propose(path, selector, f"finds the page's one clear list: {count}, none known", examples)


def _all_match(kind: Kind, rows: Sequence[Fields], known: Known) -> bool:
    """Each usual field is in most rows, and these are items like the known ones, with their known values."""
    values = [each for each in rows if each]
    for name in kind.fields:
        if known.usually_has(name) and sum(name in each for each in values) <= len(values) * 0.4:
            return False
    by_identity = {known.identity(item): item for item in known.items}
    pairs = [(each, item) for each in values if (item := by_identity.get(known.identity(each)))]
    for name, rule in known.rules.items():
        likenesses = [compare(each.get(name), item[name], rule) for each, item in pairs if name in item]
        if name not in known.from_other_pages and (sum(map(bool, likenesses)) < len(likenesses) * 0.8):
            return False
    urls = [each["url"] for each in values if "url" in each]
    return bool(values) and (
        bool(pairs) or not (urls and known.items) or any(map(known.is_like_its_links, urls))
    )


def _rank(option: Option, known: Known) -> tuple[int, ...]:
    return (
        option.is_aside and not known.was_aside,
        _lost(option),
        option.has_strays and option.selector is not None,
        -len({known.identity(values) for values in option.values if values}),
        -option.known,
        len(option.doubts),
    )


def _lost(option: Option) -> int:
    return len(option.draft.not_found) + sum("other values" in reason for reason in option.doubts)


def _is_as_good(old: Option, best: Option, known: Known) -> bool:
    """The user may have wanted only some of the rows."""
    mine, theirs = ({known.identity(values) for values in each.values if values} for each in (old, best))
    is_a_part = old.known < 0.8 * best.known and len(mine - theirs) <= len(mine) / 5
    return _rank(old, known)[:3] <= _rank(best, known)[:3] and not is_a_part


def _is_a_rival(other: Option, best: Option, known: Known) -> bool:
    if _rank(other, known)[:2] > _rank(best, known)[:2] or (other.selector and other.has_strays):
        return False
    return bool({*map(known.identity, filter(None, other.values))} - {*map(known.identity, best.values)})


def _left_out(listed: Sequence[ListRow], best: Option, known: Known) -> list[ListRow]:
    """Their links are like the items', and are neither in these rows nor known to be no items."""
    own = {url_key(values["url"]) for values in best.values if "url" in values} | known.other_links
    nodes = {row.node for row in best.rows} if listed else set()
    return [
        row
        for row in listed
        if known.is_like_its_links(url := row.fields.get("url", "")) and url_key(url) not in own
        if nodes.isdisjoint((row.element, *row.element.ancestors))
    ]


def _has_other_links(option: Option, known: Known) -> bool:
    if (page := option.rows[0].page).tree is None:
        return False
    own = {url_key(values["url"]) for values in option.values if "url" in values} | known.other_links
    context = page.context
    urls = (context.url(link.attr("href")) for row in option.rows for link in row.node.select("a"))
    return any(url and known.is_like_its_links(url) and url_key(url) not in own for url in urls)


def _goes_on(listed: Sequence[ListRow], best: Option, known: Known) -> bool:
    """The list has more rows than these: above its known items, or wherever it had several blocks."""
    items = {url_key(item["url"]) for item in known.items if "url" in item}
    places = [n for n, row in enumerate(listed) if url_key(row.fields.get("url", "")) in items]
    return bool(
        _left_out(listed if known.had_several_blocks else listed[: max(places, default=0)], best, known)
    )


def _has_most_values(option: Option, known: Known) -> bool:
    """A box among its rows would have only links and titles."""
    due = [name for name in known.rules if known.always_has(name)]
    return all(sum(name in values for name in due) > 0.7 * len(due) for values in option.values)


def _is_weak(best: Option, listed: Sequence[ListRow], known: Known) -> bool:
    if best.is_aside:
        return not known.was_aside
    return bool(_lost(best)) or (best.known == len(best.rows) < len(listed))


def _about_identities(option: Option, known: Known) -> list[str]:
    """An item is its id, else its URL, else all of its values."""
    others = 0
    for row, values in zip(option.rows, option.values, strict=True):
        names = [name for name in ("id", "url") if name in row.known or name in values][:1]
        others += bool(row.known) and any(
            compare(values.get(name), row.known.get(name), known.rules[name])
            < (Likeness.SAME if name == "url" else Likeness.EXACT)
            for name in names or row.known.keys() | values.keys()
        )
    return [f"{count_of(others, 'known item')} would be stored a second time"] if others else []


def _about_gaps(option: Option, known: Known) -> list[str]:
    """New rows may have a field in a form that no known row shows."""
    rows = [values for values in option.values if values]
    gaps = {name: sum(name not in values for values in rows) for name in known.rules}
    return [
        f"{FIELD}{name} is missing from {count} of {count_of(len(rows), 'row')}, which is unusual"
        for name, count in gaps.items()
        if FIELD + name not in option.draft.not_found
        and count > max(2, len(rows) * (1.2 - known.share(name)))
    ]

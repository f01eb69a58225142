"""Mending the fields of pages that are one document each: items' own pages, or one that is watched."""

from collections.abc import Sequence

from mole.documents import Fields
from mole.messages import FIELD
from mole.spec.model import Kind
from mole_processor.rule_search.columns import Column, Sample
from mole_processor.rule_search.draft import FEWEST_ITEMS, Draft, either
from mole_processor.rule_search.field_search import Found, is_named, search_field, with_selector
from mole_processor.rule_search.list_options import values_of
from mole_processor.rule_search.page import Page
from mole_processor.rule_search.page_parts import label_of, words_of
from mole_processor.rule_search.row_fields import change_field, is_worth_proposing

_TELLING_LENGTH = 20  # of a text that does not stand somewhere by chance


def mend_documents(kind: Kind, pages: Sequence[Page], before: Sequence[Page]) -> Draft:
    draft, samples = Draft(kind), _samples(kind, pages, before)
    is_watched = pages[0].name == pages[0].source.first_kind and len({page.url for page in pages}) == 1
    for name, rule in kind.typed_fields.items():
        old = Column(name, rule, samples)
        if not rule.reads_the_page or old.values[-1] is not None:
            continue
        lacking = [sample for sample, value in zip(samples, old.values, strict=True) if value is None]
        if not (found := _search(Column(name, rule, lacking))):
            draft.not_found += [FIELD + name] if len(lacking) > 1 or name in lacking[0].known else []
            continue
        change_field(draft, found, "page", 1 if is_watched else FEWEST_ITEMS)
        if is_watched and (reason := _doubt_about_one_page(found, old, before)):
            draft.doubt(reason, FIELD + name)
        if found.column.values[-1] is None and (is_watched or not any(found.column.values[-3:])):
            draft.doubt("it does not match in the newest page", FIELD + name)
        _keep_old_design(draft, old, found.column)
    return draft


def _samples(kind: Kind, pages: Sequence[Page], before: Sequence[Page]) -> list[Sample]:
    """Of several copies of one page, the oldest is held to the known values: later ones may have changed."""
    earlier: dict[str, Fields] = {}
    for page in before:
        earlier[page.url] = earlier.get(page.url, {}) | values_of(kind, [Sample(page, page.root, {})])[0]
    samples, seen = [], set[tuple[str, str]]()
    for page in pages:
        known = page.kept.row | page.kept.known | earlier.get(page.url, {})
        # What the old rules still read in it is newer than what is stored.
        read = values_of(kind, [Sample(page, page.root, {})])[0]
        known = {name: value for name, value in (known | read).items() if value not in (None, "", [])}
        samples.append(Sample(page, page.root, {n: v for n, v in known.items() if (page.url, n) not in seen}))
        seen |= {(page.url, name) for name in kind.fields if name not in read}
    return samples


def _search(old: Column) -> Found | None:
    """A site may have been redesigned twice: if a rule does not fit the newest page, later pages decide."""
    rows = [it._replace(known=it.known | it.page.kept.row) if it.known else it for it in old.samples]
    last = old.samples[-1]
    attempts = [old.samples, rows, old.samples[len(old.samples) // 2 :]]
    if len({sample.page.url for sample in old.samples}) == 1:
        attempts.append([last._replace(known=old.samples[0].known)])
    first = None
    for n, samples in enumerate(attempts):
        found = None if samples in attempts[:n] else search_field(Column(old.name, old.rule, samples))
        if found and is_worth_proposing(found.column):
            if found.column.values[-1] is not None:
                return found
            first = first or found
    return first if first and last.page.url != old.samples[0].page.url else None


def _doubt_about_one_page(found: Found, old: Column, before: Sequence[Page]) -> str | None:
    """One value can stand anywhere by chance, so something else must show that this is its place."""
    column = found.column
    page, node, _ = next(sample for sample in column.samples if column.name in sample.known)
    matches = page.select_in(node, column.rule)
    if found.rivals or found.is_aside or (len(matches) > 1 and not column.rule.many):
        return "the page has several such places"
    value = column.pairs[0][1]
    if isinstance(value, str | list) and old.rule.type != "date" and len(str(value)) >= _TELLING_LENGTH:
        return None
    is_by_name = page.tree is None or is_named(column.rule)
    words = {word for word in words_of(f"{column.name} {_last_step(old)}").split() if len(word) > 2}
    if is_by_name and (words - {"div", "span", "attr", "text"}) & set(words_of(str(column.rule)).split()):
        return None
    if page.tree is not None and matches:
        if matches[0].tag == "h1" and column.name == "title":
            return None
        earlier = (each.select_in(each.root, old.rule) for each in before if each.tree is not None)
        if (label := label_of(matches[0])) and any(label_of(each[0]) == label for each in earlier if each):
            return None
    return "so short a value may stand there by chance"


def _last_step(old: Column) -> str:
    return str(old.rule).rsplit(" ", 1)[-1]


def _keep_old_design(draft: Draft, old: Column, new: Column) -> None:
    """If the old rule has matched since it first failed, the site has pages of both designs."""
    since = old.values[old.values.index(None) :]
    if old.samples[0].page.tree is not None and any(since) and (selector := either(old.rule, new.rule)):
        both = Column(old.name, with_selector(old.rule, selector), old.samples)
        if not both.contradicts(old):
            draft.widen(FIELD + old.name, selector)
            return
    if any(since):
        draft.doubt("the old rule still matches in other pages", FIELD + old.name)

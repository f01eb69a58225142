"""Mending the fields of a list's rows, once the rows have been found."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import structs

from mole.documents import STANDARD_FIELDS
from mole.messages import FIELD
from mole.spec.model import Value
from mole.units import count_of
from mole_processor.content.html_text import text_of_body
from mole_processor.content.html_tree import root_of
from mole_processor.rule_search.candidates import shortened
from mole_processor.rule_search.columns import Column, Sample
from mole_processor.rule_search.draft import FEWEST_ITEMS, Draft
from mole_processor.rule_search.field_search import Found, is_named, out_of_place, search_field, with_selector
from mole_processor.rule_search.known import Known
from mole_processor.rule_search.likeness import Likeness, key_of
from mole_processor.rule_search.page import Node
from mole_processor.rule_search.page_parts import is_an_alternate, names_an_alternate
from mole_processor.rule_search.places import spots_of

_MOSTLY = 0.8
_TEXT_START = 200
_SEVERAL = "finds several values in new items, and no known item shows which is meant"
_TELLING_LENGTH = 12
_A_LINE = ".+"


def mend_fields(draft: Draft, samples: Sequence[Sample], rows: Collection[Node], known: Known) -> list[str]:
    """Gives the reasons to doubt the rules that stay."""
    doubts, taken = [], defaultdict[object, set[Node]](set)  # by type
    for name, rule in draft.rules.typed_fields.items():
        if not rule.reads_the_page:
            continue
        old, path = Column(name, rule, samples), FIELD + name
        if old.known and old.agreeing == old.known and not _misses_new_rows(old, known):
            doubts += [f"{path} {_SEVERAL}"] if _has_several_in_new_rows(old) else []
            continue
        if old.filled and _may_have_changed(old):
            continue
        found = search_field(old, rows, taken[rule.type]) if old.known else None
        if found and is_worth_proposing(found.column) and _is_better(found.column, old):
            change_field(draft, found, "item")
            taken[rule.type] |= found.elements
            if name == "title" and known.always_has(name) and _leaves_out_linked_rows(found.column, draft):
                draft.doubt("some new items get none", path)
        elif old.filled:
            if _disagrees(old) and name not in known.from_other_pages:
                doubts.append(f"{path} now gives known items other values")
        elif not old.known and (short := _shortened(old)) and known.has(name):
            evidence = f"matches in {short.filled} of {count_of(len(samples), 'row')}, of which none is known"
            draft.propose(path, short.rule, evidence, short.values)
        elif old.known or known.usually_has(name):
            draft.not_found.append(path)
            if _still_stands(old):
                doubts.append(f"the values of {path} are still on the page, where no rule finds them")
    return doubts


def is_worth_proposing(column: Column) -> bool:
    return column.count(Likeness.NEAR) >= column.known / 2 or column.distinct >= FEWEST_ITEMS


def change_field(draft: Draft, found: Found, noun: str, fewest: int = FEWEST_ITEMS) -> None:
    column, path = found.column, FIELD + found.column.name
    evidence = f"gives the known value of {column.agreeing} of {count_of(column.known, f'known {noun}')}"
    draft.change(path, column.rule, evidence, column.values)
    if reason := _doubt(found, fewest):
        draft.doubt(reason, path)


def _doubt(found: Found, fewest: int) -> str | None:
    column = found.column
    if _disagrees(column):
        return "the others have other values there"
    if column.agreeing < fewest or found.is_by_chance:
        return f"it takes {fewest} to confirm a rule"
    if found.is_an_alternate or _meets_an_alternate(column):
        return "it looks like an earlier or an updated value"
    if rival := next((each for each in found.rivals if each.contradicts(column)), None):
        return f'so does "{rival.rule}", which gives other items other values'
    if _has_several_in_new_rows(column):
        return f"it {_SEVERAL}"
    if out_of_place(column):
        return "new items have it in another place"
    is_common = found.rivals or found.is_aside or column.rule.type == "number"
    if fewest > 1 and column.distinct == 1 and is_common:
        return "they all have one value, which may stand there by chance"
    return None


def _disagrees(column: Column) -> bool:
    """A title may be edited. A date or a price that differs even once may be that of something else."""
    if column.name not in ("title", "summary", "text") or column.agreeing < column.known * _MOSTLY:
        return column.agreeing < column.known
    known = [sample for sample in column.samples if column.name in sample.known]
    return any(  # a text that still stands there has not been edited
        key_of(sample.known[column.name], column.rule)[:_TEXT_START] in "".join(sample.node.text.split())
        for sample, likeness in zip(known, column.likenesses, strict=True)
        if likeness < Likeness.SAME and sample.page.tree is not None
        if column.name != "title"
        or sample.known["title"] not in str(column.values[column.samples.index(sample)])
    )


def _meets_an_alternate(column: Column) -> bool:
    """As when a new item is on sale, and has its old price first."""
    if names_an_alternate(f"{column.name} {column.rule}") or column.rule.type == "url":
        return False
    for page, node, known in column.samples:
        matches = page.select_in(node, column.rule) if page.tree is not None and not known else ()
        if len(matches) > 1 and is_an_alternate(matches[0], node, is_text=True):
            return True
    return False


def _has_several_in_new_rows(column: Column) -> bool:
    if column.rule.many or column.rule.type not in ("date", "number"):
        return False
    # One element may hold several dates, such as those of filing and posting.
    regex = column.rule.regex or (_A_LINE if column.rule.type == "date" else None)
    rule = structs.replace(column.rule, many=True, regex=regex)
    every = Column(f"all {column.name}", rule, column.samples).values
    several = [it for it, values in zip(column.samples, every, strict=True) if len(set(values or ())) > 1]
    return bool(several) and not any(it.known for it in several)


def _may_have_changed(old: Column) -> bool:
    """A price or a count that is still found by its name is right, whatever it was before."""
    is_steady = old.name in STANDARD_FIELDS or old.name == "id"
    is_by_name = old.samples[0].page.tree is None or is_named(old.rule)
    still_filled = sum(value is not None for value, _ in old.pairs)
    return is_by_name and not is_steady and still_filled >= old.known * _MOSTLY


def _still_stands(old: Column) -> bool:
    """Then these may be only parts of the rows, or a selection beside them."""
    page = old.samples[0].page
    if (tree := page.tree) is None:
        return False
    if old.rule.type == "date":  # whose text is not its value
        return any(spots_of(known, root_of(tree), old.rule, page.context, {}) for _, known in old.pairs[:1])
    texts = {text for _, known in old.pairs if len(text := key_of(known, old.rule)) >= _TELLING_LENGTH}
    if len(texts) < 2:
        return False
    whole = "".join(text_of_body(tree).split())
    return sum(text in whole for text in texts) > len(texts) / 2


def _leaves_out_linked_rows(column: Column, draft: Draft) -> bool:
    rule = draft.rules.typed_fields.get("url")
    links = Column("url", rule, column.samples).values if rule else []
    return any(link and value is None for link, value in zip(links, column.values, strict=False))


def _misses_new_rows(old: Column, known: Known) -> bool:
    return old.name in ("url", "title") and old.filled < len(old.samples) and known.always_has(old.name)


def _is_better(new: Column, old: Column) -> bool:
    if new.agreeing == old.agreeing:
        return new.filled > old.filled
    return new.agreeing > old.agreeing or not old.filled


def _shortened(old: Column) -> Column | None:
    short: Value | None = shortened(old.rule)
    column = short and Column(old.name, with_selector(old.rule, short), old.samples)
    return column if column and column.filled else None

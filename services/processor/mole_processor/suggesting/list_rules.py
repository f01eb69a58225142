"""The rules that read a found list: `each`, and one for each field."""

import re
from collections.abc import Iterator, Sequence

from msgspec import structs
from turbohtml import Document, Element

from mole.spec.model import Kind, Value
from mole_processor.lists.found import ListRow
from mole_processor.normalizing.page_context import PageContext
from mole_processor.rules.values import read_fields
from mole_processor.suggesting.row_search import fit_rows
from mole_processor.suggesting.steps import ancestors_of
from mole_processor.suggesting.value_search import fit_value, scope_for

_FIRST_FIELDS = ("url", "title", "published_at")


def list_rules(tree: Document, rows: Sequence[ListRow], context: PageContext, match: str | None) -> Kind:
    """`context` is that of the second pass, which gave the rows."""
    each = fit_rows(tree, [row.element for row in rows], set(_repeats(tree, rows)))
    names = dict.fromkeys(name for row in rows for name in row.fields)
    rules = {
        name: rule
        for name in dict.fromkeys((*_FIRST_FIELDS, *names))
        if name in names and (rule := _field_rule(name, rows, context))
    }
    if url := rules.get("url"):
        # Without `required`, a row that has lost its link would be stored again, by its content.
        rules["url"] = structs.replace(url, required=True, regex=_as_a_filter(match, rows))
    return Kind(each=Value(each.selector), fields=rules)


def _field_rule(name: str, rows: Sequence[ListRow], context: PageContext) -> Value | None:
    places = [(row.element, row.places.get(name)) for row in rows]
    is_a_date = name != "published_at" and any(place and place.is_a_date for _, place in places)
    # A column's dates are known by the field's name here, and by its selector in a source.
    orders = [order for (column, _), order in context.column_orders.items() if column == name and order]
    context = structs.replace(context, date_order=context.date_order or next(iter(orders), None))
    typed: dict[Value, dict[str, Value]] = {}

    def written(rule: Value) -> Value:
        return structs.replace(rule, type="date") if is_a_date else rule

    def is_right(rule: Value, n: int) -> bool:
        if rule not in typed:
            typed[rule] = Kind(fields={name: written(rule)}).typed_fields
        fields = read_fields(scope_for(rows[n].element, rule), typed[rule], {}, context)
        return fields.get(name) == rows[n].fields.get(name)

    fit = fit_value(places, is_right)
    if not fit or (name != "url" and len(fit.wrong) >= sum(place is not None for _, place in places)):
        return None
    return written(fit.rule)


def _repeats(tree: Document, rows: Sequence[ListRow]) -> Iterator[Element]:
    """Whatever holds an item's link for a second time. To leave it out would be to name today's items."""
    links = {row.places["url"].element for row in rows}
    elements, known = (
        {row.element for row in rows},
        {(link.attr("href"), link.text.strip()) for link in links},
    )
    holders = {holder for row in rows for holder in ancestors_of(row.element)}
    for link in tree.select("a[href]"):
        if link not in links and (link.attr("href"), link.text.strip()) in known:
            line = [link, *ancestors_of(link)]
            if elements.isdisjoint(line):
                yield from (each for each in line if each not in holders)


def _as_a_filter(match: str | None, rows: Sequence[ListRow]) -> str | None:
    """`match` is for whole URLs, so it can go into the rule only if it fits the links as they are written."""
    regex = f"^(.*(?:{match}).*)"
    try:
        hrefs = (row.places["url"].element.attr("href") or "" for row in rows)
        return regex if match and all(re.search(regex, href) for href in hrefs) else None
    except re.error:  # it starts with a flag
        return None

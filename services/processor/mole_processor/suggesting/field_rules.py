"""A rule for each field of a found list."""

import re
from collections.abc import Sequence

from msgspec import structs

from mole.documents import STANDARD_FIELDS
from mole.spec.model import Kind, Value
from mole.text import one_line
from mole_processor.lists.found import ListRow
from mole_processor.normalizing.page_context import PageContext
from mole_processor.rules.values import read_fields
from mole_processor.selectors.value_search import Places, fit_value, scope_for

_FIRST_FIELDS = ("url", "title", "published_at")


def field_rules(
    rows: Sequence[ListRow], context: PageContext, match: str | None, *, as_xpath: bool
) -> dict[str, Value]:
    """`context` is that of the second pass. `as_xpath`: another rule of the kind uses XPath."""
    names = dict.fromkeys(name for row in rows for name in row.fields)
    rules = {
        name: rule
        for name in dict.fromkeys((*_FIRST_FIELDS, *names))
        if name in names and (rule := _field_rule(name, rows, context, as_xpath=as_xpath))
    }
    if not as_xpath and any(rule.uses_xpath for rule in rules.values()):
        # Then all CSS is translated, and a comma list's matches come in the page's order.
        for name in [name for name, rule in rules.items() if "," in (rule.select or "")]:
            rules[name] = _field_rule(name, rows, context, as_xpath=True) or rules[name]
    if url := rules.get("url"):
        # Without `required`, a row that has lost its link would be stored again, by its content.
        rules["url"] = structs.replace(url, required=True, regex=_as_a_filter(match, rows))
    return rules


def _field_rule(name: str, rows: Sequence[ListRow], context: PageContext, *, as_xpath: bool) -> Value | None:
    places = [(row.element, row.places.get(name)) for row in rows]
    is_a_date = name != "published_at" and any(place and place.is_a_date for _, place in places)
    # A column's dates are known by the field's name here, and by its selector in a source.
    orders = [order for (column, _), order in context.column_orders.items() if column == name and order]
    context = structs.replace(context, date_order=context.date_order or next(iter(orders), None))
    overlooked = {} if name in _FIRST_FIELDS else _overlooked(places)
    typed: dict[Value, dict[str, Value]] = {}

    def written(rule: Value) -> Value:
        return structs.replace(rule, type="date") if is_a_date else rule

    def is_right(rule: Value, n: int) -> bool:
        if rule not in typed:
            typed[rule] = Kind(fields={name: written(rule)}).typed_fields
        fields = read_fields(scope_for(rows[n].element, rule, as_xpath=as_xpath), typed[rule], {}, context)
        return fields.get(name) in (value := rows[n].fields.get(name), overlooked.get(n, value))

    fit = fit_value(places, is_right)
    if not fit:
        return None
    # A table's column may have more values than were found, but a stray date or summary is a wrong one.
    harmful = [n for n in fit.wrong if places[n][1] or name in STANDARD_FIELDS]
    is_useful = name == "url" or len(harmful) < sum(place is not None for _, place in places)
    return written(fit.rule) if is_useful else None


def _overlooked(places: Places) -> dict[int, str]:
    """By row, the text of an element that has no value, but is named as all those are that have one."""
    names = {(place.element.tag, place.element.attr("class")) for _, place in places if place}
    if len(names) > 1 or not (name := names.pop())[1]:
        return {}
    alike = (
        (n, each)
        for n, (row, place) in enumerate(places)
        for each in (() if place else reversed(row.select("[class]")))
        if (each.tag, each.attr("class")) == name
    )
    return {n: one_line(each.text) for n, each in alike}


def _as_a_filter(match: str | None, rows: Sequence[ListRow]) -> str | None:
    """`match` is for whole URLs, so it can go into the rule only if it fits the links as they are written."""
    regex = f"^(.*(?:{match}).*)"
    try:
        hrefs = (row.places["url"].element.attr("href") or "" for row in rows)
        return regex if match and all(re.search(regex, href) for href in hrefs) else None
    except re.error:  # it starts with a flag
        return None

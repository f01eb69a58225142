"""Values that only the whole page explains: how a column writes dates and numbers, and a session id in links.

A page is first read literally, with each value by itself. Most need no more. If the second reading differs,
the first is still of use, since items may have been stored by it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar, cast

from mole.spec.model import DateOrder
from mole.urls import origin_of
from mole_processor.dates.order import Column, Evidence, order_in_language
from mole_processor.normalizing.numbers import decimal_mark_in_language
from mole_processor.normalizing.page_context import Context, Survey
from mole_processor.normalizing.session_ids import find_sessions

T = TypeVar("T")


class Surveyed(NamedTuple, Generic[T]):
    value: T
    literal: T  # the very same, unless the page was read again
    context: Context  # with what the survey has shown
    is_ambiguous: bool  # it has a date or a number that could be read in two ways, settled or not


def read_surveyed(
    read: Callable[[Context], T], context: Context, *, drops_sessions: bool = True
) -> Surveyed[T]:
    survey = Survey()
    literal = read(replace(context, survey=survey))
    sessions = find_sessions(survey.urls) if drops_sessions else frozenset()
    if sessions or survey.in_numbers or survey.decimal_marks or survey.ambiguous_numbers:
        orders, marks = _date_orders(survey.evidence, context), _decimal_marks(survey, context)
        context = replace(context, sessions=sessions, column_orders=orders, column_marks=marks)
    other_dates = (context.date(text, name) != time for (name, text), time in survey.in_numbers.items())
    may_differ = survey.must_read_again or sessions or survey.ambiguous_numbers or any(other_dates)
    is_ambiguous = bool(survey.ambiguous_numbers) or None in survey.in_numbers.values()
    return Surveyed(read(context) if may_differ else literal, literal, context, is_ambiguous)


def _date_orders(evidence: Evidence, context: Context) -> dict[Column, DateOrder | None]:
    """By the column's own dates, today or on an earlier page, and else by the page's other dates."""
    orders: dict[Column, DateOrder | None] = {}
    for column in evidence.columns:
        name = _name(context, order_in_language(context.language()), *column)
        if order := evidence.of_column(column) or cast("DateOrder | None", context.notations.get(name)):
            orders[column] = context.notations[name] = order
        elif evidence.is_mixed(column):
            orders[column] = None
        elif order := evidence.of_page(column[1]):
            orders[column] = context.notations[name] = order
    return orders


def _decimal_marks(survey: Survey, context: Context) -> dict[str, str]:
    marks = {}
    for column in survey.ambiguous_numbers.union(survey.decimal_marks):
        name = _name(context, decimal_mark_in_language(context.language()), column)
        shown = survey.decimal_marks[column]
        if mark := min(shown) if len(shown) == 1 else context.notations.get(name):
            marks[column] = context.notations[name] = mark
    return marks


def _name(context: Context, *parts: str | None) -> str:
    """One kind may read the pages of several sites, or in several languages."""
    return " ".join(map(str, (origin_of(context.base).site, *parts)))

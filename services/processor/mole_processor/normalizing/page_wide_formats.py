"""Reading a page twice, to infer its date order, its decimal mark and its session ids.

The first pass reads each value literally, by itself. Most pages need no more. If the second pass differs,
the first is still of use, since items may have been stored by it.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar, cast

from msgspec import structs

from mole.spec.model import DateOrder
from mole.urls import origin_of
from mole_processor.dates.order import Column, Votes, order_in_language, prevailing_order
from mole_processor.normalizing.numbers import decimal_mark_in_language
from mole_processor.normalizing.page_context import FirstPass, PageContext
from mole_processor.normalizing.session_ids import find_sessions

T = TypeVar("T")


class TwoPasses(NamedTuple, Generic[T]):
    value: T
    literal: T  # the very same, unless the page was read again
    context: PageContext  # with what the first pass has shown
    is_ambiguous: bool  # it has a date or a number that could be read in two ways, settled or not


def read_in_two_passes(
    read: Callable[[PageContext], T], context: PageContext, *, drops_sessions: bool = True
) -> TwoPasses[T]:
    first_pass = FirstPass()
    literal = read(structs.replace(context, first_pass=first_pass))
    sessions = find_sessions(first_pass.urls) if drops_sessions else frozenset()
    if sessions or first_pass.in_numbers or first_pass.decimal_marks or first_pass.ambiguous_numbers:
        orders, marks = _date_orders(first_pass.votes, context), _decimal_marks(first_pass, context)
        context = structs.replace(context, sessions=sessions, column_orders=orders, column_marks=marks)
    other_dates = (context.date(text, name) != time for (name, text), time in first_pass.in_numbers.items())
    may_differ = first_pass.must_read_again or sessions or first_pass.ambiguous_numbers or any(other_dates)
    is_ambiguous = bool(first_pass.ambiguous_numbers) or None in first_pass.in_numbers.values()
    return TwoPasses(read(context) if may_differ else literal, literal, context, is_ambiguous)


def _date_orders(votes: dict[Column, Votes], context: PageContext) -> dict[Column, DateOrder | None]:
    """By the column's own dates, today or on an earlier page, and else by the page's other dates."""
    orders: dict[Column, DateOrder | None] = {}
    for column, shown in votes.items():
        name = _name(context, order_in_language(context.language()), *column)
        alike = (each for (_, mark), each in votes.items() if mark == column[1])
        if order := prevailing_order(shown) or cast("DateOrder | None", context.notations.get(name)):
            orders[column] = context.notations[name] = order
        elif shown["dmy"] and shown["mdy"]:
            orders[column] = None
        elif order := prevailing_order(sum(alike, Votes())):
            orders[column] = context.notations[name] = order
    return orders


def _decimal_marks(first_pass: FirstPass, context: PageContext) -> dict[str, str]:
    marks = {}
    for column in first_pass.ambiguous_numbers.union(first_pass.decimal_marks):
        name = _name(context, decimal_mark_in_language(context.language()), column)
        shown = first_pass.decimal_marks[column]
        if mark := min(shown) if len(shown) == 1 else context.notations.get(name):
            marks[column] = context.notations[name] = mark
    return marks


def _name(context: PageContext, *parts: str | None) -> str:
    """One kind may read the pages of several sites, or in several languages."""
    return " ".join(map(str, (origin_of(context.base).site, *parts)))

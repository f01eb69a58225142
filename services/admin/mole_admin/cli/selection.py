"""The options by which `search` and `export` choose documents."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from mole.errors import naming
from mole_admin.cli.shared import changed_since_option, read_moment, since_option, source_option, transaction

if TYPE_CHECKING:
    from mole.index.conditions import Condition

before_option = click.option(
    "--before", metavar="TIME", callback=read_moment, help="Only those first seen before: 7d or 2024-03-05."
)
distinct_option = click.option(
    "--distinct", is_flag=True, help="One document for each story: the earliest, with a list of its copies."
)


def _read_conditions(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> tuple["Condition", ...]:
    from mole.index.conditions import parse_conditions

    with naming("--where"):
        return parse_conditions(texts)


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them all as one Filter, named `where`."""

    @source_option
    @since_option
    @before_option
    @changed_since_option
    @click.option(
        "--where",
        "conditions",
        metavar="CONDITION",
        multiple=True,
        callback=_read_conditions,
        help="Only those with such a value: 'price>=10' or tag=news. Can be repeated.",
    )
    @wraps(command)
    def with_filter(**options: Any) -> None:
        from mole.index import Filter

        names = "sources", "since", "before", "changed_since", "conditions"
        where = Filter(**{name: options.pop(name) for name in names})
        # One name is checked only if it finds nothing. Among several, the others would hide a typo.
        if len(where.sources) > 1:
            check_sources(where.sources)
        command(where=where, **options)

    return with_filter


def check_sources(names: tuple[str, ...]) -> None:
    if names:
        from mole.database.sources import check_ever_existed

        with transaction(read_only=True) as connection:
            check_ever_existed(connection, *names)

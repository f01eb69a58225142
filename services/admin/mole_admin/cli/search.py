"""The command that searches."""

import re
import sys
from typing import TYPE_CHECKING

import click

from mole.errors import naming
from mole_admin.cli.selection import check_sources, distinct_option, selection_options
from mole_admin.cli.shared import markdown_option, open_storage

if TYPE_CHECKING:
    from mole.documents import Document
    from mole.index import Filter, Sort
    from mole.index.facets import Counts
    from mole.storage.storage import Storage
    from mole_admin.documents.search import Search


class _WithExclusions(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`-word` is a part of the query. A space before it keeps click from taking it for options."""
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        names = {name for option in options for name in option.opts}
        with_values = {name for option in options if not option.is_flag for name in option.opts}
        marked = [
            f" {each}"
            if re.match("-[^-]", each) and each not in names and before not in with_values
            else each
            for before, each in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, marked)


@click.command(cls=_WithExclusions)
@click.argument("query", nargs=-1)
@click.option("--any", "any_word", is_flag=True, help="Some of the words are enough, as for a question.")
@selection_options
@distinct_option
@click.option(
    "--sort", type=click.Choice(["relevance", "newest", "published"]), help="The order.  [default: relevance]"
)
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="At most this many."
)
@click.option("--count", is_flag=True, help="Only say how many match.")
@click.option(
    "--count-by",
    type=click.Choice(["source", "site", "tag", "language", "day"]),
    multiple=True,
    help="Only say how many match for each value. Can be repeated.",
)
@click.option("--utc-offset", metavar="+HH:MM", default="0", help="The time zone of --count-by day.")
@click.option("--json", "as_json", is_flag=True, help="One document per line.")
@markdown_option
def search(
    query: tuple[str, ...],
    any_word: bool,
    where: "Filter",
    distinct: bool,
    sort: "Sort | None",
    limit: int,
    count: bool,
    count_by: tuple[str, ...],
    utc_offset: str,
    as_json: bool,
    markdown: bool,
) -> None:
    """Search the documents.

    All words must match, in any inflection. With an option such as --where and no QUERY, it lists the newest.

    \b
    mole search Acme OR Borealis -football
    mole search '"swing bridge" title:repair*'
    """
    from mole.index import Filter
    from mole.index.facets import Counting, parse_utc_offset
    from mole_admin.documents.search import Search, read_query

    if not (query or sort or count or count_by) and where == Filter():
        raise click.UsageError("Say what to search for, with a QUERY, --where or --sort newest.")
    if distinct and (count or count_by):
        raise click.UsageError("Counts include copies. To count stories: mole export --distinct | wc -l")
    if markdown and (count or count_by):
        raise click.UsageError("--markdown gives documents, and --count only numbers. Choose one.")
    with naming("--utc-offset"):
        counting = Counting(tuple(dict.fromkeys(count_by)), limit + 1, parse_utc_offset(utc_offset))
    text = " ".join(query)
    # An empty variable in a script must not list every document.
    is_blank = query and not text.strip() and not (where.conditions or where.changed_since)
    where = where._replace(query=read_query('""' if is_blank else text, any_word=any_word))
    with open_storage() as storage:
        _warn_of_the_index(storage)
        if count or count_by:
            is_any = _print_counts(storage.index.count_hits(where, counting), limit, as_json)
        else:
            is_any = _print_hits(
                storage, Search(where, limit, 0, sort or "relevance", distinct=distinct), as_json, markdown
            )
    if not is_any:
        check_sources(where.sources)
        click.echo("No document matches.", err=True)


def _print_hits(storage: "Storage", search: "Search", as_json: bool, markdown: bool) -> bool:
    from mole.index.facets import Counting
    from mole_admin.display import print_hits
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.search import find_hits

    hits = find_hits(storage, search)
    if markdown:
        _print_with_markdown(storage, hits, as_json)
    elif as_json:
        write_json_lines(hits, sys.stdout)
    else:
        print_hits(hits, search.where.query)
    if as_json:
        return bool(hits)
    shown = sum(1 + len(getattr(hit, "copies", ())) for hit in hits)
    total = storage.index.count_hits(search.where, Counting()).total if len(hits) == search.limit else 0
    if total > shown:
        click.echo(f"{shown:,} of {total:,} documents that match. For more, use --limit.", err=True)
    return bool(hits)


def _print_with_markdown(storage: "Storage", hits: list["Document"], as_json: bool) -> None:
    from mole_admin.documents.export import write_json_lines
    from mole_admin.documents.formats import as_markdown
    from mole_admin.documents.structured_text import with_markdown

    marked = with_markdown(storage, hits)
    if as_json:
        write_json_lines(marked, sys.stdout)
    elif hits:
        click.echo("\n\n---\n\n".join(map(as_markdown, hits, [each["markdown"] for each in marked])))


def _print_counts(counts: "Counts", limit: int, as_json: bool) -> bool:
    from mole.units import count_of
    from mole_admin.display import print_table
    from mole_admin.documents.export import write_json_lines

    cut = {name: own for name, own in counts.by.items() if name != "day" and len(own) > limit}
    counts.by.update({name: dict(list(own.items())[:limit]) for name, own in cut.items()})
    if as_json:
        write_json_lines([{"total": counts.total, "counts": counts.by}], sys.stdout)
    elif not counts.by:
        click.echo(counts.total)
    else:
        click.echo(count_of(counts.total, "document"))
        for facet, values in counts.by.items():
            click.echo()
            print_table([facet.upper(), "DOCUMENTS"], values.items())
    for name in cut:
        click.echo(f"There are more {name}s. To see them, use --limit.", err=True)
    return bool(counts.total)


def _warn_of_the_index(storage: "Storage") -> None:
    from mole.storage.health import index_problem

    if problem := index_problem(storage):
        click.echo(f"warning: {problem}, so hits may be missing. To mend it: mole verify --repair", err=True)

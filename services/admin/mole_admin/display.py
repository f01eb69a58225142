"""Tables and search hits for the terminal. Crawled text is only ever printed as text."""

from collections.abc import Iterable, Sequence

import click
from rich.cells import cell_len, set_cell_size

from mole.documents import Document
from mole.index.highlighting import match_pattern, snippet
from mole.index.query import Query
from mole.text import one_line

_NARROWEST = 10


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], within: int | None = None) -> None:
    """Plain columns that also suit `grep`. They are never wrapped, and cut only to stay `within` a width."""
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else one_line(str(cell)) for cell in row]
        for row in [header, *rows]
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    while within and sum(widths) + 2 * (len(widths) - 1) > within and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1
    for number, row in enumerate(cells):
        line = "  ".join(map(_cut, row, widths))
        click.secho(line.rstrip(), bold=number == 0 or None)


def print_lines(lines: Iterable[str], indent: int = 0) -> None:
    """Each stays one line, with its own indentation."""
    for line in lines:
        click.echo(" " * (indent + len(line) - len(line.lstrip(" "))) + one_line(line))


def print_hits(documents: Sequence[Document], query: Query) -> None:
    pattern = match_pattern(query)
    for rank, document in enumerate(documents, 1):
        click.secho(f"{rank}. {document.title or '(no title)'}", bold=True)
        changed = f"version {document.version}" if (document.version or 1) > 1 else None
        facts = (document.url, ", ".join(document.sources), (document.published_at or "")[:10], changed)
        copies = len(getattr(document, "copies", ()))
        folded = f"and {copies:,} {'copy' if copies == 1 else 'copies'}" if copies else None
        click.secho("   " + "  ".join(filter(None, (*facts, folded))), dim=True)
        if text := snippet(document, pattern):
            click.echo("   " + pattern.sub(lambda match: click.style(match[0], fg="yellow"), text))


def _cut(cell: str, width: int) -> str:
    if cell_len(cell) <= width:
        return set_cell_size(cell, width)
    if cell.startswith("http") and cell.isascii():  # URLs differ at their ends
        return "…" + cell[1 - width :]
    return set_cell_size(cell, width - 1) + "…"

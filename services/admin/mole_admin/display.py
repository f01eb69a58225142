"""Output for people. Crawled text is only ever printed as text."""

import textwrap
from collections.abc import Iterable, Sequence

import click
import msgspec
from rich.cells import cell_len

from mole.documents import STANDARD_FIELDS, Document
from mole.index.query import match_pattern, snippet
from mole.text import one_line


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that are never cut or wrapped, so that they also suit `grep`."""
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else one_line(str(cell)) for cell in row]
        for row in [header, *rows]
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        click.secho(line.rstrip(), bold=number == 0 or None)


def print_hits(documents: Sequence[Document], phrases: Sequence[str]) -> None:
    pattern = match_pattern(phrases)
    for rank, document in enumerate(documents, 1):
        click.secho(f"{rank}. {document.title or '(no title)'}", bold=True)
        facts = (document.url, ", ".join(document.sources), (document.published_at or "")[:10])
        click.secho("   " + "  ".join(filter(None, facts)), dim=True)
        if text := snippet(document, pattern):
            click.echo("   " + pattern.sub(lambda match: click.style(match[0], fg="yellow"), text))


def print_fields(document: Document) -> None:
    standard = {name: value for name in STANDARD_FIELDS if (value := getattr(document, name))}
    if standard.get("text") == standard.get("summary"):
        standard.pop("text", None)
    for name, value in (standard | document.fields).items():
        text = one_line(value if isinstance(value, str) else msgspec.json.encode(value).decode())
        if len(text) > 200 and name not in ("url", "image"):
            text = f"{text[:160]}… ({len(text):,} characters)"
        click.echo(textwrap.indent(f"{name}: {text}", "   "))

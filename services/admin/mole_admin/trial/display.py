"""A trial's report, for people. On a terminal it is cut to fit, and in a pipe it is whole."""

import shutil
import sys
from collections.abc import Sequence
from textwrap import indent

import click

from mole.text import cut, one_line
from mole.units import count_of
from mole_admin.display import print_table
from mole_admin.trial.report import LINKS, TrialReport, values_of

_MOST_ITEMS, _MOST_REQUESTS = 25, 6
_WIDEST_TEXT = 80


def print_trial(report: TrialReport) -> None:
    items, requests = [values_of(item) for item in report.items], list(report.next_requests())
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    click.secho(one_line(f"{report.source.name}: {report.request}"), bold=True)
    if report.choice:
        click.echo(_sentence(report.choice))
    counts = list(report.rule_counts())
    if len(items) > 1:
        _print_items(items, report.columns(), width)
    if items:
        click.secho("\nThe first item" if len(items) > 1 else "\nThe item", bold=True)
        for name, text in items[0].items():
            if name == "text" and report.source.watches_with(report.job.kind):  # to see what is watched
                click.echo("   text:\n" + indent(report.items[0].text or "", "      "))
                continue
            is_long = len(text) > 200 and name not in LINKS
            click.echo(f"   {name}: " + (f"{text[:160]}… ({len(text):,} characters)" if is_long else text))
    if counts:
        rows = [(f"{report.job.kind}.{count.path}", count.share, count.rule) for count in counts]
        _print_part(("RULE", "MATCHED", "READS"), rows, len(rows), None)
    _print_part(("NEXT, AS", "REQUEST"), requests, _MOST_REQUESTS if width else len(requests), None)
    click.echo(
        f"\n{count_of(len(items), 'item')} and {count_of(len(requests), 'request')}. Nothing was stored."
    )
    for warning in report.warnings():
        click.echo(f"warning: {one_line(warning)}.", err=True)


def print_findings(report: TrialReport) -> None:
    """In a few lines."""
    if report.choice:
        click.echo(_sentence(report.choice))
    if items := report.items:
        newest = max(items, key=lambda item: item.published_at or "")
        day = f" ({newest.published_at[:10]})" if newest.published_at else ""
        which = ": " if len(items) == 1 else ". The newest: " if day else ". The first: "
        found = "the page" if report.page.document else count_of(len(items), "item")
        click.echo(
            one_line(f"Found {found}{which}{_cell('', newest.title or newest.url or 'no title')}{day}")
        )
    else:
        click.echo(f"Found {count_of(len(report.page.offers), 'link' if report.page.offers else 'item')}.")


def _sentence(text: str) -> str:
    return one_line(f"{text[0].upper()}{text[1:]}.")


def _print_items(items: list[dict[str, str]], names: list[str], width: int | None) -> None:
    rows = [
        (number, *(_cell(name, item.get(name, "-")) for name in names))
        for number, item in enumerate(items, 1)
    ]
    _print_part(("#", *names), rows, _MOST_ITEMS if width else len(rows), width)


def _print_part(
    header: Sequence[str], rows: Sequence[Sequence[object]], most: int, width: int | None
) -> None:
    if rows:
        click.echo()
        print_table(header, rows[:most], width)
    if len(rows) > most:
        click.echo(f"… and {len(rows) - most:,} more")


def _cell(name: str, text: str) -> str:
    return text if name in (*LINKS, "title") else cut(text, _WIDEST_TEXT)

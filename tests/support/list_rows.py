"""Reading rows that a test has written, whatever the finder would choose."""

from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from turbohtml import Element

from mole.documents import Fields
from mole_processor.content.html_tree import parse_html
from mole_processor.lists.fields import RowReader
from mole_processor.lists.found import ListedItem, ListRow
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.page_wide_formats import read_in_two_passes

URL = "https://example.com/list"
NOW = datetime(2024, 6, 20, 12, tzinfo=UTC).timestamp()
TITLES = ("Harbour dredging begins", "New ferry timetable agreed", "Library opens on Sundays")


def repeated(row: str, **columns: tuple[object, ...]) -> str:
    """Three rows. `{a}` is a link with the title, `{href}` its attribute, and `{title}` its text."""
    return "".join(
        row.format(
            a=f'<a href="/item/{n}">{title}</a>',
            href=f'href="/item/{n}"',
            title=title,
            n=n + 1,
            **{name: values[n] for name, values in columns.items()},
        )
        for n, title in enumerate(TITLES)
    )


def table(headers: str, cells: str, **columns: tuple[object, ...]) -> str:
    """Headers and cells stand between bars."""
    head = "".join(f"<th>{header}</th>" for header in headers.split("|"))
    row = "".join(f"<td>{cell}</td>" for cell in cells.split("|"))
    return f"<table><tr>{head}</tr>{repeated(f'<tr>{row}</tr>', **columns)}</table>"


def list_rows(
    html: str, each: str = "li, tr, article", *, spans: bool = False, **context: Any
) -> list[ListRow]:
    """With `spans`, an item goes on to the next one."""
    page = PageContext(**{"base": URL, "page_url": URL, "now": NOW, "notations": {}} | context)
    links = {row: link for row in parse_html(html).select(each) if (link := _link_of(row))}
    items = [
        ListedItem(
            row,
            link,
            page.url(link.attr("href")) or "",
            after=tuple(takewhile(lambda node: node not in links, row.next_siblings)) if spans else (),
        )
        for row, link in links.items()
    ]
    return read_in_two_passes(RowReader(items).read, page).value


def fields_of(html: str, each: str = "li, tr, article", **options: Any) -> list[Fields]:
    return [row.fields for row in list_rows(html, each, **options)]


def column(name: str, html: str, each: str = "li, tr, article", **options: Any) -> tuple[Any, ...]:
    return tuple(fields.get(name) for fields in fields_of(html, each, **options))


def _link_of(row: Element) -> Element | None:
    return row if row.tag == "a" else row.select_one("a[href^='/']")

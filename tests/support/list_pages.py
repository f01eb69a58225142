"""List pages in the layouts that sites use, and what is found on them."""

from mole.messages import Body
from mole.spec.model import Source
from mole_processor.content.content import Content
from mole_processor.lists import find_list
from mole_processor.lists.found import FoundList

SITE = "https://example.com"
URL = f"{SITE}/news/"
TITLES = [
    "The bridge opens again after a year of repairs",
    "New ferry timetable",
    "Council votes to keep the library open on Sundays",
    "Old market hall is sold",
    "A school for the north of the town",
    "Spring floods close the river path",
    "The tram will run at night from May on",
    "Big harbour fair",
    "Two parks get new playgrounds this summer",
    "The museum shows what the dig has found",
    "Higher fees for parking in the centre",
    "Town choir wins a prize abroad",
]
PROSE = (
    "<p>The council met on a wet evening, and talked for three hours about what the town should do with its"
    " old buildings. Most of those who spoke wanted to keep them, though nobody could say who would pay.</p>"
)


def each(template, numbers):
    return "".join(
        template.format(
            n=n,
            odd=n % 2,
            url=f"/news/story-{n}",
            title=TITLES[n % len(TITLES)],
            date=f"2024-03-{28 - n % 28:02}",
            summary=f"What is known so far of matter {n}, and what the people of the town say about it.",
            author=("Ann Lee", "Bartholomew Featherstonehaugh", "Cy Young")[n % 3],
            who=("ann", "bart", "cy")[n % 3],
            tags="".join(f"<a href=/tag/{tag}>{tag}</a> " for tag in ("roads", "money")[: n % 3]),
        )
        for n in numbers
    )


def stories(numbers):
    return [f"/news/story-{n}" for n in numbers]


def _layout(row, around="{}"):
    return lambda numbers: around.format(each(row, numbers))


def _by_month(numbers):
    months = [numbers[:1], numbers[1:5], numbers[5:]]
    row = "<li>{date} <a href={url}>{title}</a>"
    return "".join(f"<div><h3>Month</h3><ul>{each(row, month)}</ul></div>" for month in months if month)


LAYOUTS = {
    "plain list": _layout("<li><a href={url}>{title}</a> <span>{date}</span>", "<ul>{}</ul>"),
    "table": _layout(
        "<tr class=r{odd}><td>{date}<td><a href={url}>{title}</a><td><a href=/office/{who}>{author}</a>",
        "<table><tr><th><a href=?sort=date>Date</a><th><a href=?sort=title>Title</a><th>By</tr>{}</table>",
    ),
    "cards": _layout(
        "<div class='post-{n} card'><a href={url}><img src={n}.jpg></a>"
        "<header><h2><a href={url}>{title}</a></h2>"
        "<a href=/author/{who}>{author}</a> <time>{date}</time></header><p>{summary}</p><div>{tags}</div>"
        "<a href={url}>Read more</a> <a href={url}#comments>{n} comments</a></div>",
        "<div>{}</div>",
    ),
    "cards that are links": _layout("<a href={url}><h3>{title}</h3><p>{summary}</p></a>", "<div>{}</div>"),
    "forum": _layout(
        "<tr><td><a href={url}>{title}</a> <a href={url}?page=2>2</a>"
        "<br>by <a href=/member.php?u={n}>{author}</a>"
        "<td>{n}<td><a href=/post/90{n}#p90{n}>{date} 10:15</a> by <a href=/member.php?u=7>Di</a>",
        "<table>{}</table>",
    ),
    "two formats": _layout(
        "<li><a href={url}>{title}</a> (<a href=/files/{n}.pdf>PDF</a>) {date}", "<ol>{}</ol>"
    ),
    "links in one line": _layout(
        "<li>{tags}<a href={url}>{title}</a> by <a href=/people/{who}>{author}</a> {date}", "<ul>{}</ul>"
    ),
    "read more": _layout(
        "<div class=item><h3>{title}</h3>{date}<p>{summary}</p><a href={url}>More</a></div>"
    ),
    "definitions": _layout("<dt><a href={url}>{title}</a><dd>{date} {summary}", "<dl>{}</dl>"),
    "dates as terms": _layout("<dt>{date}<dd><a href={url}>{title}</a>", "<dl>{}</dl>"),
    "headings": _layout("<h3><a href={url}>{title}</a></h3><p>{date}</p><p>{summary}</p>"),
    "lines": _layout("{date} <a href={url}>{title}</a><br>", "<p>{}</p>"),
    "two table rows": _layout(
        "<tr><td>{n}.<td><a href={url}>{title}</a><tr><td colspan=2>{date} <a href=/talk?id={n}>discuss</a>",
        "<table>{}</table>",
    ),
    "unclosed rows": _layout(
        "<div class=row><font size=2><a href={url}>{title}</a> {date}", "<section>{}</section>"
    ),
    "by month": _by_month,
}

_SECTIONS = ("Sport", "Weather", "Culture", "Business", "Opinion", "Travel", "Planning and building permits")
_MENU = "<li><a href=/>Home</a><li><a href=/news/>News</a>" + "".join(
    f"<li><a href=/{name.split()[0].lower()}>{name}</a>" for name in _SECTIONS
)
_MEGA_MENU = "".join(
    f"<li><a href=/services/{a}>Services</a><ul>"
    + "".join(
        f"<li><a href=/services/{a}/apply-for-a-permit-{b}>Apply for a permit of type {a}{b}</a>"
        for b in "abcdefgh"
    )
    + "</ul>"
    for a in "abcde"
)
_POPULAR = each("<li><a href=/popular/{n}>{title}</a> {date}", range(6))
_FILTERS = "".join(f"<a href=/news/?year={year}>{year}</a> " for year in range(1990, 2025))
_TAGS = "".join(f"<a href=/tag/{name.split()[0]}>{name}</a> " for name in _SECTIONS)
_LEGAL = "<a href=/privacy>Privacy</a> <a href=/cookies>How this site makes use of cookies</a>"
SITES = {
    "bare": "{}",
    "marked": f"<nav><ul>{_MENU}</ul></nav><main><h1>News</h1><div>{_FILTERS}</div>{{}}</main>"
    f"<aside><ul>{_POPULAR}</ul></aside><footer>{_LEGAL}</footer>",
    "named": f"<div id=header><ul>{_MEGA_MENU}</ul></div><div class=page><h1>News</h1>{{}}</div>"
    f"<div class=sidebar><ul>{_POPULAR}</ul></div><div>{_TAGS}</div><div id=footer>{_LEGAL}</div>",
    "laid out by a table in a form": f"<form><table><tr><td><ul>{_MENU}</ul><td><b>News</b><div>{{}}</div>"
    f"<tr><td colspan=2>{_FILTERS}<tr><td colspan=2>{_LEGAL}</table></form>",
}


def opened(markup):
    return Content(Body(URL, markup.encode(), "text/html; charset=utf-8"), Source("s", URL), 1 << 26)


def find(markup, match=None):
    page = opened(markup)
    return find_list(page.tree, page.context, URL, match)


def paths(markup, match=None):
    found = find(markup, match)
    return (
        [row.fields["url"].removeprefix(SITE) for row in found.rows] if isinstance(found, FoundList) else []
    )

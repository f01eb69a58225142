"""What is said of one event, before any markup."""

import re
from typing import NamedTuple

from mole.alerts.events import Event, Problem, Summary
from mole.alerts.model import Alert
from mole.documents import Document
from mole.index.highlighting import match_pattern, snippet
from mole.index.query_parser import parse_query
from mole.text import one_line, visible
from mole.units import count_of
from mole_notifier.messages.clipping import clipped

PROBLEMS = "Problems"
_LONGEST_TITLE, _LONGEST_LINE, _LONGEST_VALUE = 200, 500, 60
_MOST_FIELDS, _MOST_DIFF_LINES = 4, 12


class Link(NamedTuple):
    text: str
    url: str | None = None


class Entry(NamedTuple):
    """All of it is plain text, each piece on one line."""

    group: str  # its source
    title: Link
    details: str = ""
    lines: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()


def entry_for(alert: Alert, event: Event) -> Entry:
    if event.problem:
        return _problem(event.problem)
    if event.summary:
        return _summary(event.summary)
    assert event.document
    document, title = event.document, _link(event.document)
    source = next((name for name in document.sources if name in alert.sources), document.source)
    source = _line(source or document.site or "Other", _LONGEST_VALUE)
    details = " · ".join([source, *_details(document)])
    if event.type == "changed":
        return Entry(source, Link(f"Changed: {title.text}", title.url), details, _diff(document, event.diff))
    text = _line(snippet(document, match_pattern(parse_query(alert.query))))
    return Entry(source, title, details, (text,) if text and text != title.text else ())


def _line(text: str, most: int = _LONGEST_LINE) -> str:
    return clipped(one_line(visible(text)), most)


def _link(document: Document) -> Link:
    names = (_line(text or "", _LONGEST_TITLE) for text in (document.title, document.url, document.text))
    is_on_the_web = re.match(r"https?://", document.url or "")
    return Link(next(filter(None, names), "(no title)"), document.url if is_on_the_web else None)


def _details(document: Document) -> list[str]:
    fields = [
        f"{name}: {value}" for name, value in document.fields.items() if isinstance(value, str | int | float)
    ]
    details = [(document.published_at or "")[:10], document.author or "", *fields[:_MOST_FIELDS]]
    return [line for text in details if (line := _line(text, _LONGEST_VALUE))]


def _diff(document: Document, diff: str | None) -> tuple[str, ...]:
    lines = [line for text in (diff or "").splitlines() if (line := _line(text))]
    if len(lines) > _MOST_DIFF_LINES or any(len(line) > _LONGEST_LINE for line in (diff or "").splitlines()):
        return *lines[
            :_MOST_DIFF_LINES
        ], f"For all that changed: mole diff {document.id} --to {document.version}"
    return tuple(lines)


def _summary(summary: Summary) -> Entry:
    source = _line(summary.source, _LONGEST_VALUE)
    title = f"{source}: {count_of(summary.count, 'matching document')} from its {summary.cause}"
    links = tuple(map(_link, summary.documents))
    more = summary.count - len(links)
    line = f"These are the first {len(links)}. For the other {more:,}, use mole search." if more > 0 else ""
    return Entry(source, Link(title), "", (line,) if line else (), links)


def _problem(problem: Problem) -> Entry:
    name, message = _line(problem.name, _LONGEST_VALUE), _line(problem.message)
    name = name if problem.kind == "source" else f"The {name}"
    if problem.recovered:
        return Entry(PROBLEMS, Link(f"{name} has recovered"), "", (f"It was: {message}",))
    advice = () if re.search(r"\bmole \w", message) else ("For more, run: mole status",)
    return Entry(PROBLEMS, Link(f"{name} has a problem"), "", (message, *advice))

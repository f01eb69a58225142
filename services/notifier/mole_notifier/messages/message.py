"""Events as the messages that a chat or mail service gets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mole.alerts.events import Event
from mole.alerts.model import Alert
from mole.batching import in_batches
from mole.units import count_of
from mole_notifier.messages.clipping import clipped
from mole_notifier.messages.entries import PROBLEMS, Entry, Link, entry_for
from mole_notifier.messages.markup import MAIL, TEXT, Markup

_MOST_WITH_SNIPPETS = 20  # in chat, more would fill the channel
_FOR_THE_TITLE = 100  # some services count it with the body
_LONGEST_SUBJECT = 150


class Message(NamedTuple):
    title: str
    body: str
    events: int
    is_a_warning: bool


class _Part(NamedTuple):
    event: Event
    entry: Entry
    marked: str


def compose(alert: Alert, events: Sequence[Event], style: Markup, longest: int) -> Iterator[Message]:
    """Each has the next so many events, and none is left out."""
    room = longest - min(longest // 4, len(alert.name) + _FOR_THE_TITLE)
    is_brief = style is not MAIL and len(events) > _MOST_WITH_SNIPPETS
    has_headings = len(events) > 1
    parts = []
    for event in events:
        entry = entry_for(alert, event)
        entry = entry._replace(lines=()) if is_brief and event.type == "new" else entry
        if has_headings:  # which name the source
            entry = entry._replace(details=entry.details.removeprefix(entry.group).removeprefix(" · "))
        parts.append(_Part(event, entry, _fitted(entry, style, room)))

    def size(part: _Part) -> int:
        return _size(f"{style.heading(part.entry.group)}{style.gap}{part.marked}{style.gap}")

    batches = list(in_batches(parts, room, size))
    for number, batch in enumerate(batches, 1):
        title = _title(alert, batch, style) + (f" ({number}/{len(batches)})" if len(batches) > 1 else "")
        is_a_warning = any(part.event.problem and not part.event.problem.recovered for part in batch)
        body = _grouped(batch, style) if has_headings else batch[0].marked
        yield Message(title, body, len(batch), is_a_warning)


def _size(text: str) -> int:
    return len(text.encode())  # some services count bytes


def _fitted(entry: Entry, style: Markup, room: int) -> str:
    """What does not fit is cut from the end. The title and its link go last."""
    while _size(marked := style.entry(entry)) > room:
        if entry.links:
            entry = entry._replace(links=entry.links[:-1], lines=())
        elif entry.lines:
            *first, last = entry.lines
            shorter = [clipped(last, len(last) // 2)] if len(last) > 40 else []
            entry = entry._replace(lines=(*first, *shorter))
        elif entry.details:
            entry = entry._replace(details="")
        elif len(text := entry.title.text) > 40:
            entry = entry._replace(title=Link(clipped(text, len(text) * 3 // 4), entry.title.url))
        else:
            return marked if style is TEXT else style.entry(entry._replace(title=Link(text)))
    return marked


def _grouped(batch: Sequence[_Part], style: Markup) -> str:
    groups: dict[str, list[str]] = {PROBLEMS: []}
    for part in batch:
        groups.setdefault(part.entry.group, []).append(part.marked)
    blocks = (block for name, own in groups.items() if own for block in (style.heading(name), *own))
    return style.gap.join(blocks)


def _title(alert: Alert, batch: Sequence[_Part], style: Markup) -> str:
    """Only a mail's subject holds crawled text, since services differ in how they escape a title."""
    if style is MAIL and len(batch) == 1 and not alert.digest:
        # A mail reader would decode "=?…?=".
        return clipped(f"{alert.name}: {batch[0].entry.title.text}", _LONGEST_SUBJECT).replace("=?", "= ?")
    counts: Counter[str] = Counter()
    for event, _, _ in batch:
        kind = "recovered" if event.problem and event.problem.recovered else event.type
        counts[kind] += event.summary.count if event.summary else 1
    words = {"summary": "found"}
    told = [
        count_of(counts[kind], kind) if kind == "problem" else f"{counts[kind]:,} {words.get(kind, kind)}"
        for kind in ("new", "changed", "summary", "problem", "recovered")
        if counts[kind]
    ]
    return f"{alert.name}: {', '.join(told)}"

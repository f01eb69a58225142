"""An alert's latest events as an Atom feed."""

import re
import uuid
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from mole.alerts.events import Event
from mole.alerts.model import Alert
from mole.units import format_time
from mole_notifier.messages.entries import entry_for
from mole_notifier.messages.markup import PAGE

_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def atom_feed(alert: Alert, created_at: float, events: Sequence[Event]) -> bytes:
    """Takes the latest event first. It has no link to itself, which would hold its key."""
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, id=_urn(f"{alert.name}/{created_at:.0f}"), title=f"Mole: {alert.name}", subtitle=alert.query)
    _add(feed, updated=max((event.time for event in events), default=format_time(created_at)))
    _add(SubElement(feed, "author"), name="Mole")
    for event in events:
        entry, element = entry_for(alert, event), SubElement(feed, "entry")
        _add(element, id=_urn(f"{alert.name}/{event.id}"), title=entry.title.text, updated=event.time)
        if entry.title.url:
            SubElement(element, "link", rel="alternate", href=entry.title.url)
        if event.type == "new" and event.document:
            _add(element, published=event.document.published_at)
        SubElement(element, "category", term=event.type)
        SubElement(element, "content", type="html").text = PAGE.line_break.join(PAGE.below_title(entry))
    text = _NOT_IN_XML.sub("", tostring(feed, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _add(parent: Element, **texts: str | None) -> None:
    for name, text in texts.items():
        if text:
            SubElement(parent, name).text = text


def _urn(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"mole:alerts/{name}").urn

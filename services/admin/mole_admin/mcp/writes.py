"""The tools that need `--allow-writes`. None of them edits or removes what is there."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import Field

from mole.alerts.model import When
from mole.alerts.reader import read_alerts
from mole.database.sources import read_sources
from mole.errors import BadInput
from mole.spec.node import Node
from mole.storage.storage import Storage
from mole.text import cut
from mole.units import count_of
from mole_admin.alerts.edit import alert_warnings, save_alerts
from mole_admin.mcp.shared import Sources, Where, entry, item, listing
from mole_admin.sources.add import check_options, stored_name_for, subscribe
from mole_admin.trial.options import run_trial, source_for_url, with_options

_ReadAs = Annotated[
    Literal["feed", "list", "page"] | None,
    Field(description='"page" watches the page itself for changes. By default, Mole decides.'),
]
_MOST_ITEMS = 10


def _refuse_secrets(*texts: str) -> None:
    """A crawled page could talk an assistant into sending one to any address."""
    if any("${" in unquote("".join(text.split())) for text in texts):
        raise BadInput(
            "an assistant cannot use ${...} secrets. The user can, with `mole apply` or the console."
        )


def try_source(storage: Storage, url: str, read_as: _ReadAs = None) -> str:
    """Fetch a feed or a page now, and see which items Mole would take from it. It stores nothing."""
    _refuse_secrets(url)
    report = asyncio.run(run_trial(storage.settings, with_options(source_for_url(url), read_as)))
    items, links = report.items, [offer.url for offer in report.page.offers if offer.url]
    heading = [
        f"{report.request}, read as a {report.kind_name}, gives {count_of(len(items), 'item')}"
        f" and {count_of(len(links), 'page')} to fetch. Nothing was stored.",
        *(f"Note: {cut(note, 300)}." for note in [report.choice, *report.warnings()][:5] if note),
    ]
    shown = [
        entry(each, cut(each.summary or each.text or "", 200), is_stored=False)
        for each in items[:_MOST_ITEMS]
    ]
    shown = shown or [item(link) for link in links[:_MOST_ITEMS]]  # as a sitemap has only those
    rest = [f"And {more:,} more."] if (more := len(items or links) - len(shown)) else []
    return listing("\n".join(heading), [*shown, *rest])


def add_source(
    storage: Storage,
    url: str,
    name: Annotated[str, Field(description="By default, its host.")] = "",
    every: Annotated[str, Field(description="How often to poll it: 30m (the default), 1d or auto.")] = "",
    read_as: _ReadAs = None,
) -> str:
    """Subscribe to a feed, a sitemap or a list page, or watch one page. Check it with try_source first."""
    _refuse_secrets(url)
    given = {key: value for key, value in {"name": name, "every": every, "read_as": read_as}.items() if value}
    wanted = check_options(url, given)
    with storage.database.transaction() as connection:
        names = [
            stored_name_for(connection, wanted.written_url or url),
            *filter(None, [name and wanted.name]),
        ]
        for row in read_sources(connection, names):
            if row.name == names[0] or (row.source and row.source.url == wanted.url):
                paused = "" if row.enabled else " (paused)"
                return f"Already subscribed as {row.name}{paused}: {row.url}\nNothing was changed."
        source, _ = subscribe(connection, wanted, given)
    return f"Added {source.name}: {source.url}\nIts documents arrive while `mole run` is running."


def add_alert(
    storage: Storage,
    name: str,
    query: Annotated[str, Field(description="All these words must match. It may have OR and -word.")] = "",
    sources: Sources = (),
    where: Where = (),
    when: Sequence[When] = ("new",),
    to: Annotated[Sequence[str], Field(description="Webhook or Apprise URLs that the user has given.")] = (),
    digest_every: Annotated[str, Field(description="Such as 1h or 1d. By default, it sends at once.")] = "",
) -> str:
    """Make an alert, which tells the user of new or changed documents that match, or of problems."""
    _refuse_secrets(*to)
    keys = {
        "query": query,
        "sources": list(sources),
        "where": list(where),
        "when": list(when),
        "to": list(to),
        "digest": digest_every and {"every": digest_every},
    }
    [written] = read_alerts([Node.of({"name": name} | {key: value for key, value in keys.items() if value})])
    with storage.database.transaction() as connection:
        [change] = save_alerts(connection, [written], "refuse")
    lines = [
        f"{'Added' if change.outcome == 'created' else 'There is already'} the alert {change.name}.",
        "It is also an Atom feed, whose address the user gets from `mole alerts` or the console.",
    ]
    return "\n".join([*lines, *alert_warnings(written.alert)])

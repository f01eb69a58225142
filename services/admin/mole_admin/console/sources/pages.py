"""One source's page."""

import time
from collections.abc import Iterator

from mole.database.engine import Connection
from mole.database.sources import find_source
from mole.documents import Document
from mole.errors import MoleError
from mole.index import Filter
from mole.messages import PAGE
from mole.source_history.drift import describe_value, name_of, rule_of
from mole.source_history.history import History
from mole.spec.model import AUTO_ARTICLE, AUTO_CRAWL, AUTO_START, Source
from mole_admin.console.page import Page
from mole_admin.console.sources.labels import differing_parts, rule_label
from mole_admin.console.sources.source_form import SourceForm
from mole_admin.documents.search import Search, find_in_a_whole_index
from mole_admin.status.sources import SourceHealth, read_health
from mole_admin.stores.service_health import live_stages
from mole_admin.stores.tasks import Failure, failures_of

_MOST_NEWEST, _MOST_FAILURES = 10, 5
_AUTOMATIC_KINDS = {AUTO_START: "its own", AUTO_ARTICLE: "item", AUTO_CRAWL: "crawled"}


class OneSource(Page):
    section = "Sources"
    readable = ("GET",)
    assets = ("sources.css",)

    async def get(self) -> None:
        name = self.query_value("name")

        def read(connection: Connection) -> tuple[SourceHealth, list[Failure], bool]:
            find_source(connection, name)
            [health] = read_health(connection, [name])
            is_running = bool(live_stages(connection, time.time()))
            return health, failures_of(connection, name, _MOST_FAILURES), is_running

        health, failures, is_running = await self.storage.read(read)
        newest: list[Document] = []
        index_problem = None
        try:
            newest, *_ = await self.storage.with_storage(
                find_in_a_whole_index, Search(Filter.of_source(name), _MOST_NEWEST)
            )
        except MoleError as error:
            index_problem = str(error)
        source = health.stored.source
        self.render(
            "sources/source.html",
            health=health,
            status=health.status,
            source=source,
            form=SourceForm.of(source.to_public_data() if source else {}),
            arrivals=health.history.arrivals_by_day(time.time()),
            rules=list(_rule_rows(health.history, source)) if source else [],
            unmatched=_unmatched_rules(health.history, source) if source else [],
            rule_label=rule_label,
            differing_parts=differing_parts,
            failures=failures,
            newest=newest,
            index_problem=index_problem,
            is_running=is_running,
        )


def _unmatched_rules(history: History, source: Source) -> list[str]:
    ruled = [stats for stats in history.current_rule_stats(source) if rule_of(stats, source)]
    return sorted({name_of(stats) for stats in ruled} - {name_of(stats) for stats in ruled if stats.hits})


def _rule_rows(history: History, source: Source) -> Iterator[tuple[str, str, str, str, str, bool]]:
    """Each watched rule's name, kind, text, usual and last value, and whether it alarms."""
    rule_stats = list(history.current_rule_stats(source))
    on_own_page = {name_of(stats) for stats in rule_stats if stats.own}
    for stats in rule_stats:
        is_repeated = not stats.own and name_of(stats) in on_own_page
        if stats.is_alarming or not (is_repeated or stats.path == PAGE):
            yield (
                rule_label(stats.path),
                _AUTOMATIC_KINDS.get(stats.kind, stats.kind) + (", further pages" if is_repeated else ""),
                str(rule_of(stats, source) or ""),
                describe_value(stats, stats.usual),
                describe_value(stats, stats.last),
                stats.is_alarming,
            )

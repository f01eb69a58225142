"""Failures, Why and Status."""

from mole.database.engine import Connection
from mole.database.sources import find_source
from mole.errors import BadInput
from mole_admin.console.markup import to
from mole_admin.console.page import Page
from mole_admin.status.sources import SourceStatus, read_health
from mole_admin.status.status import trouble
from mole_admin.stores.source_list import count_sources, failing_names, names_with_most_pending
from mole_admin.stores.tasks import Failure, failures_of

MOST_SOURCES_READ = 1000  # to look up a URL
_SOURCES_IN_A_PAGE, _OF_EACH, _OF_ONE = 20, 5, 50
_LONGEST_QUEUES = 10

_Groups = list[tuple[SourceStatus, list[Failure], str | None]]  # each with the URL of its further failures


class Failures(Page):
    section = "Status"
    readable = ("GET",)

    async def get(self) -> None:
        name, offset = self.query_value("source"), self.query_number("offset", 0, most=10**9)
        before, most = self.query_number("before", 2**63 - 1), _OF_ONE if name else _OF_EACH

        def read(connection: Connection) -> tuple[_Groups, bool]:
            failing = (
                [find_source(connection, name).name]
                if name
                else failing_names(connection, offset, _SOURCES_IN_A_PAGE + 1)
            )
            groups: _Groups = []
            health = read_health(connection, failing[:_SOURCES_IN_A_PAGE])
            for source in (each.status for each in health):
                if found := failures_of(connection, source.name, most + 1, before):
                    shown = found[:most]
                    further = to("/failures", source=source.name, before=name and shown[-1].id)
                    groups.append((source, shown, further if found != shown else None))
            return groups, len(failing) > _SOURCES_IN_A_PAGE

        groups, has_more = await self.storage.read(read)
        self.render(
            "diagnostics/failures.html",
            name=name,
            groups=groups,
            earlier=self.earlier_url(offset, _SOURCES_IN_A_PAGE),
            later=self.same_url(offset=offset + _SOURCES_IN_A_PAGE) if has_more else None,
        )


class Why(Page):
    section = "Status"
    readable = ("GET",)

    async def get(self) -> None:
        report = problem = None
        only_its_site = (
            not self.query_flag("all") and await self.storage.read(count_sources) > MOST_SOURCES_READ
        )
        try:
            report = await self.url_report(only_its_site=only_its_site) if self.query_value("url") else None
        except BadInput as error:
            self.set_status(400)
            problem = str(error)
        self.render("diagnostics/why.html", report=report, problem=problem, only_its_site=only_its_site)


class Stages(Page):
    section = "Status"
    readable = ("GET",)

    async def get(self) -> None:
        status = await self.storage.with_database(trouble)
        names = await self.storage.read(names_with_most_pending, _LONGEST_QUEUES)
        health = await self.storage.read(read_health, names)
        queues = sorted((each.status for each in health), key=lambda each: -each.pending)
        self.render("diagnostics/status.html", status=status, queues=queues[:_LONGEST_QUEUES])

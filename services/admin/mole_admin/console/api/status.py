"""The routes that tell how Mole is, and mend it."""

from mole.database.engine import Connection
from mole.database.sources import dismiss_alarms
from mole.errors import BadInput
from mole.storage.storage import LoggedProgress
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.sources.repair import repair_source
from mole_admin.status.repairs import AppliedStatus, ProposalStatus, applied_status, proposal_status
from mole_admin.status.sources import read_health
from mole_admin.status.status import Status, current_status
from mole_admin.status.verification import Verification, repair, verify
from mole_admin.tasks.why import UrlReport

_REPAIR = {
    "repair": ProposalStatus | None,
    "problem": str | None,
    "queued": dict[str, int] | None,
    "earlier": [AppliedStatus],
}


class CurrentStatus(Api):
    readable = ("GET",)

    @operation(
        "The health of each stage and source",
        "json check",
        command="status",
        answer=Status,
        statuses=(200, 409),
    )
    async def get(self) -> None:
        check = self.query_flag("check")
        status, _ = await self.storage.with_database(current_status)
        for stage in status.stages:
            stage.problem = self.problem_of(stage)
        self.set_status(409 if check and not status.ok else 200)
        self.write_json(status)


class Why(Api):
    readable = ("GET",)

    @operation("What happened to a URL", "url! json", command="why", answer=UrlReport)
    async def get(self) -> None:
        self.write_json(await self.url_report())


class Dismiss(Api):
    @operation("End a source's drift alarms", command="dismiss", answer={"dismissed": int})
    async def post(self, name: str) -> None:
        def dismiss(connection: Connection) -> int:
            count = sum(len(each.status.alarms) for each in read_health(connection, [name]))
            dismiss_alarms(connection, name)
            return count

        self.write_json({"dismissed": await self.storage.write(dismiss)})


class Repair(Api):
    @operation("The rules that would mend a source", "apply", answer=_REPAIR)
    async def get(self, name: str) -> None:
        if self.query_flag("apply"):
            raise BadInput("applying a repair changes the source, so it needs POST.")
        await self.post(name)

    @operation(
        "The same, and save them if asked", "apply id", command="repair", answer=_REPAIR, statuses=(200, 202)
    )
    async def post(self, name: str) -> None:
        apply, id = self.query_flag("apply"), self.query_value("id")
        outcome = await self.storage.with_storage(repair_source, name, apply, id)
        applied = outcome.applied
        self.set_status(202 if applied else 200)
        self.write_json(
            {
                "repair": proposal_status(outcome.proposal),
                "problem": outcome.problem,
                "queued": applied and {"lists": applied.lists, "pages": applied.pages},
                "earlier": list(map(applied_status, outcome.earlier)),
            }
        )


class Verify(Api):
    @operation("Compare the index with the archive", "repair", answer=Verification)
    async def get(self) -> None:
        if self.query_flag("repair"):
            raise BadInput("a repair changes the index, so it needs POST.")
        await self.post()

    @operation("The same, and mend the index if asked", "repair", command="verify", answer=Verification)
    async def post(self) -> None:
        run = repair if self.query_flag("repair") else verify
        self.write_json(await self.storage.with_settings(run, LoggedProgress()))

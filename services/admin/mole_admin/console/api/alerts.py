"""The routes under `/api/alerts`."""

from typing import Any, Literal
from urllib.parse import quote

from mole.alerts.reader import read_alerts as read_written
from mole.database.alerts import StoredAlert, read_alerts
from mole.database.engine import Connection
from mole.errors import BadInput
from mole.runtime.concurrency import in_own_thread
from mole.spec.files import documents_in
from mole.spec.node import Node
from mole_admin.alerts.edit import delete_alert, find_alert, save_alerts
from mole_admin.alerts.report import describe_alert, recent_deliveries
from mole_admin.alerts.sample import SampleResult, send_sample
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation

# For MOLE_READ_TOKEN: not its feed's key, nor its destinations, whose addresses may be all that guards them.
_READABLE_KEYS = "name", "query", "sources", "where", "when", "digest", "state", "events", "waiting"


class _Saving(Api):
    readable = ("GET",)

    def shown(self, stored: StoredAlert) -> dict[str, Any]:
        data = describe_alert(stored)
        return data if self.may_write else {key: data[key] for key in _READABLE_KEYS if key in data}

    def body(self) -> Node:
        document, *others = documents_in(self.text(), self.body_path) or [Node(None, "alert")]
        if others:
            others[0].refuse('send several alerts as one list: {"alerts": [...]}')
        return Node(document.value, "alert", document.place)

    async def save(self, nodes: list[Node], if_taken: Literal["refuse", "replace"]) -> list[dict[str, Any]]:
        given = await in_own_thread(lambda: read_written(nodes))

        def write(connection: Connection) -> tuple[bool, list[dict[str, Any]]]:
            changes = save_alerts(connection, given, if_taken)
            saved = [describe_alert(find_alert(connection, change.name)) for change in changes]
            return any(change.outcome == "created" for change in changes), saved

        is_new, saved = await self.storage.write(write)
        self.set_status(201 if is_new else 200)
        return saved


class Alerts(_Saving):
    @operation("List the alerts", "json", command="alerts", answer={"alerts": ["Alert"]})
    async def get(self) -> None:
        self.write_json({"alerts": list(map(self.shown, await self.storage.read(read_alerts)))})

    @operation("Create alerts: all of them, or none", body="alerts", answer=dict, statuses=(201, 200))
    async def post(self) -> None:
        body = await in_own_thread(self.body)
        if isinstance(body.value, dict) and "alerts" in body.value:
            body = body.read_keys({"alerts": lambda node: Node(node.items(), "alerts")}, "the body")["alerts"]
        if not body.value:
            raise BadInput("the body holds no alert.")
        saved = await self.save(body.items(), "refuse")
        if isinstance(body.value, list):
            self.write_json({"alerts": saved})
        else:
            self.set_header("Location", f"/api/alerts/{quote(saved[0]['name'], safe='')}")
            self.write_json(saved[0])


class OneAlert(_Saving):
    @operation("One alert, with its state", answer="Alert")
    async def get(self, name: str) -> None:
        self.write_json(self.shown(await self.storage.read(find_alert, name)))

    @operation("Create or replace an alert", body="alert", answer="Alert", statuses=(201, 200))
    async def put(self, name: str) -> None:
        body = await in_own_thread(self.body)
        keys = {"name": Node(name, "name")} | body.entries()
        if keys["name"].text() != name:
            keys["name"].refuse(f'the name must be "{name}", as in the address, or left out.')
        self.write_json((await self.save([Node(keys, body.name, body.place)], "replace"))[0])

    @operation("Remove an alert", command="alerts remove", answer={"removed": str})
    async def delete(self, name: str) -> None:
        await self.storage.write(delete_alert, name)
        self.write_json({"removed": name})


class Sample(Api):
    @operation(
        "Send a sample to each destination",
        command="alerts test",
        answer={"ok": bool, "destinations": [SampleResult]},
        connects=True,
    )
    async def post(self, name: str) -> None:
        stored = await self.storage.read(find_alert, name)
        results = await in_own_thread(lambda: send_sample(self.storage.settings, stored.alert))
        self.write_json({"ok": not any(each.error for each in results), "destinations": results})


class Deliveries(Api):
    @operation(
        "The last attempts for each destination",
        answer={"deliveries": [{"time": str, "to": str, "events": int, "error": str | None}]},
    )
    async def get(self, name: str) -> None:
        self.write_json({"deliveries": recent_deliveries(await self.storage.read(find_alert, name))})

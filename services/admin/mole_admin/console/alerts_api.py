"""The routes under `/api/alerts`, and the alerts' feeds."""

import hashlib
import hmac
from typing import Any, Literal
from urllib.parse import quote

from mole.alerts.reader import read_alerts as read_written
from mole.database.alerts import read_alert, read_alerts
from mole.database.engine import Connection
from mole.errors import BadInput
from mole.runtime.concurrency import in_own_thread
from mole.spec.files import documents_in
from mole.spec.node import Node
from mole_admin.alerts.edit import delete_alert, find_alert, save_alerts
from mole_admin.alerts.feed import read_feed
from mole_admin.alerts.report import describe_alert, recent_deliveries
from mole_admin.alerts.sample import send_sample
from mole_admin.console.api import Api
from mole_admin.console.handler import ConsoleHandler
from mole_admin.web.base_handler import Denied


class _Saving(Api):
    def body(self) -> Node:
        document, *others = documents_in(self.text(), self._path) or [Node(None, "alert")]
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
    async def get(self) -> None:
        self.write_json({"alerts": list(map(describe_alert, await self.storage.read(read_alerts)))})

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
    async def get(self, name: str) -> None:
        self.write_json(describe_alert(await self.storage.read(find_alert, name)))

    async def put(self, name: str) -> None:
        body = await in_own_thread(self.body)
        keys = {"name": Node(name, "name")} | body.entries()
        if keys["name"].text() != name:
            keys["name"].refuse(f'the name must be "{name}", as in the address, or left out.')
        self.write_json((await self.save([Node(keys, body.name, body.place)], "replace"))[0])

    async def delete(self, name: str) -> None:
        await self.storage.write(delete_alert, name)
        self.write_json({"removed": name})


class Sample(Api):
    async def post(self, name: str) -> None:
        stored = await self.storage.read(find_alert, name)
        results = await in_own_thread(lambda: send_sample(self.storage.settings, stored.alert))
        self.write_json({"ok": not any(each.error for each in results), "destinations": results})


class Deliveries(Api):
    async def get(self, name: str) -> None:
        self.write_json({"deliveries": recent_deliveries(await self.storage.read(find_alert, name))})


class Feed(ConsoleHandler):
    def prepare(self) -> None:
        self.is_public = self.request.method in ("GET", "HEAD")  # a feed reader cannot send the token
        super().prepare()

    async def get(self, name: str) -> None:
        if not self.is_signed_in:
            stored = await self.storage.read(read_alert, name)
            key = self.query_value("key").encode()
            if not (stored and hmac.compare_digest(key, stored.feed_key.encode())):
                raise Denied(401, "this feed needs its key. `mole alerts` shows its whole address.")
        feed = await self.storage.with_storage(read_feed, await self.storage.read(find_alert, name))
        self.set_header("Content-Type", "application/atom+xml; charset=utf-8")
        self.set_header("Cache-Control", "private, no-cache")
        self.set_header("ETag", f'"{hashlib.sha256(feed).hexdigest()[:32]}"')
        if self.check_etag_header():
            self.set_status(304)
        else:
            self.write(feed)

    head = get


ROUTES: list[Any] = [
    ("/api/alerts", Alerts),
    ("/api/alerts/([^/]+)", OneAlert),
    ("/api/alerts/([^/]+)/test", Sample),
    ("/api/alerts/([^/]+)/deliveries", Deliveries),
    (r"/feeds/([^/]+)\.atom", Feed),
]

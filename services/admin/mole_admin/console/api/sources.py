"""The routes that list, save and remove sources."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mole.alerts.reader import read_alerts
from mole.database.engine import Connection
from mole.database.sources import StoredSource, find_source, read_sources, set_enabled
from mole.errors import BadInput
from mole.runtime.concurrency import in_own_thread
from mole.spec.files import SourceFiles, SourceNodes, source_nodes
from mole.spec.lists.opml_writer import fits_opml, write_opml
from mole.spec.model import Source
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.console.api.handler import MOST_IN_A_PAGE, Api
from mole_admin.console.api.operation import operation
from mole_admin.sources.add import check_options, subscribe
from mole_admin.sources.apply_files import apply_files
from mole_admin.sources.edit import save_source, unsubscribe

# For MOLE_READ_TOKEN. A header, a proxy, a request's body or a browser's action may hold a password.
_READABLE_KEYS = "name", "url", "enabled", "every", "rate", "burst", "concurrency", "tags", "fetch", "read_as"
_CHANGES = [{"name": str, "outcome": str, "keys": [str]}]


class _Saving(Api):
    readable = ("GET",)

    def shown(self, stored: StoredSource) -> dict[str, Any]:
        data = stored.to_public_data()
        return data if self.may_write else {key: data[key] for key in _READABLE_KEYS if key in data}

    def sources(self) -> SourceNodes:
        text = self.text()
        if self.body_path.suffix == ".json" and re.match(r"[\w-]+:\s", text.lstrip("- \n")):
            raise BadInput('the body is not JSON. For YAML, send "Content-Type: application/yaml".')
        if not (found := source_nodes(text, self.body_path)).nodes:
            raise BadInput("the body holds no source.")
        return found


class Sources(_Saving):
    @operation(
        "List the sources, by name",
        "after limit json opml",
        command="sources",
        answer={"sources": ["Source"], "next": str},
        other_types=("text/x-opml",),
    )
    async def get(self) -> None:
        if self.query_flag("opml"):
            self.set_header("Content-Type", "text/x-opml; charset=utf-8")
            self.finish(await self.storage.read(_as_opml))
            return
        limit, after = self.query_limit(MOST_IN_A_PAGE), self.query_value("after")
        rows = await self.storage.read(
            lambda connection: read_sources(connection, after=after, limit=limit + 1)
        )
        following = self.same_url(after=rows[limit - 1].name) if len(rows) > limit else None
        self.write_json({"sources": [self.shown(row) for row in rows[:limit]]}, following)

    @operation("Create sources: all of them, or none", body="sources", answer=dict, statuses=(201, 200))
    async def post(self) -> None:
        def read() -> tuple[list[Source], bool]:
            nodes, is_one = self.sources()
            given: dict[str, Source] = {}
            for node in nodes:
                if (source := read_source(node)).name in given:
                    node.refuse(f'the name "{source.name}" stands twice.')
                given[source.name] = source
            return list(given.values()), is_one

        given, is_one = await in_own_thread(read)
        saved = await self.storage.write(
            lambda connection: [save_source(connection, each, "refuse") for each in given]
        )
        self.set_status(201 if any(each.saving == "created" for each in saved) else 200)
        if is_one:
            self.set_header("Location", f"/api/sources/{quote(saved[0].source.name, safe='')}")
        shown = [each.source.to_public_data() for each in saved]
        self.write_json(shown[0] if is_one else {"sources": shown})


def _as_opml(connection: Connection) -> str:
    fitting = [row.source for row in read_sources(connection) if row.source and fits_opml(row.source)]
    return "".join(f"{line}\n" for line in write_opml(fitting))


class OneSource(_Saving):
    @operation("One source", answer="Source")
    async def get(self, name: str) -> None:
        stored = await self.storage.read(find_source, name)
        self.write_json(self.shown(stored))

    @operation("Create or replace a source", body="source", answer="Source", statuses=(201, 200))
    async def put(self, name: str) -> None:
        def read() -> Source:
            node, *others = self.sources().nodes
            if others:
                others[0].refuse("this address takes one source. For several: POST /api/sources")
            source = read_source(Node({"name": Node(name, "name")} | node.entries(), node.name, node.place))
            if source.name != name:
                node.entries()["name"].refuse(f'the name must be "{name}", as in the address, or left out.')
            return source

        given = await in_own_thread(read)
        source, saving, _ = await self.storage.write(save_source, given, "replace")
        self.set_status(201 if saving == "created" else 200)
        self.write_json(source.to_public_data())

    @operation("Remove a source", "purge", command="remove", answer={"removed": str})
    async def delete(self, name: str) -> None:
        purge = self.query_flag("purge")
        await self.storage.with_storage(lambda storage: unsubscribe(storage, name, purge=purge))
        self.write_json({"removed": name})


class Add(Api):
    @operation(
        "Subscribe to a URL. Adding it again changes only the keys that are given",
        "url! name every rate burst concurrency fetch read_as",
        command="add",
        answer="Source",
        statuses=(201, 200),
    )
    async def post(self) -> None:
        given = self.query_options("name", "every", "rate", "burst", "concurrency", "fetch", "read_as")
        wanted = check_options(self.query_value("url"), given)
        source, outcome = await self.storage.write(subscribe, wanted, given)
        self.set_status(201 if outcome == "created" else 200)
        self.set_header("Location", f"/api/sources/{quote(source.name, safe='')}")
        self.write_json(source.to_public_data())


class Apply(Api):
    @operation(
        "Create or update sources and alerts from YAML or JSON, or sources from OPML, CSV or URLs",
        "dry_run prune",
        command="apply",
        body="file",
        answer={"sources": _CHANGES, "alerts": _CHANGES, "warnings": [str]},
    )
    async def post(self) -> None:
        dry_run, prune, path = self.query_flag("dry_run"), self.query_flag("prune"), Path("body")
        given = await in_own_thread(
            lambda: SourceFiles([path], or_alerts=True, uploaded={path: self.request.body})
        )
        alerts = await in_own_thread(lambda: read_alerts(given.alerts or []))

        def apply(connection: Connection) -> dict[str, object]:
            changes, warnings = apply_files(connection, given, alerts, prune=prune, dry_run=dry_run)
            listed = {f"{noun}s": [each._asdict() for each in own] for noun, own in changes.items()}
            return {**listed, "warnings": warnings}

        self.write_json(await (self.storage.read(apply) if dry_run else self.storage.write(apply)))


class Pause(Api):
    @operation("Stop fetching for a source", command="pause", answer={"paused": str})
    async def post(self, name: str) -> None:
        await self.storage.write(set_enabled, name, False)
        self.write_json({"paused": name})


class Resume(Api):
    @operation("Go on with a paused source", command="resume", answer={"resumed": str})
    async def post(self, name: str) -> None:
        await self.storage.write(set_enabled, name, True)
        self.write_json({"resumed": name})

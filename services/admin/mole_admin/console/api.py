"""The routes under `/api`. docs/api.md has their formats."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from mole.database.sources import find_source, poll_now, read_sources, usable_source
from mole.errors import BadInput, did_you_mean
from mole.runtime.concurrency import in_own_thread
from mole.spec.files import SourceNodes, decode_file, source_nodes
from mole.spec.model import Source
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.console.handler import ConsoleHandler
from mole_admin.sources.edit import save_source, unsubscribe
from mole_admin.sources.kinds import kind_to_submit
from mole_admin.status.status import current_status
from mole_admin.tasks.submit import Counts, submit_urls
from mole_admin.tasks.url_list import numbered_entries, url_in
from mole_admin.web import base_handler

_MOST_IN_A_PAGE = 1000


class Api(ConsoleHandler):
    parameters: tuple[str, ...] = ()  # that its query may have

    def initialize(self) -> None:
        # Taken away, or Tornado would parse as a form the JSON that `curl -d` sends.
        content_type = self.request.headers.pop("Content-Type", "")
        self._path = Path("body.yaml" if "yaml" in content_type else "body.json")

    def prepare(self) -> None:
        super().prepare()
        arguments: dict[str, list[bytes]] = {}
        for name, values in self.request.query_arguments.items():
            known = name.replace("-", "_")  # it may be spelled as the command's option is
            # A typo would otherwise widen a search, or leave out a purge, with no word.
            if known not in self.parameters:
                hint = (
                    did_you_mean(name, self.parameters)
                    or f" It takes: {', '.join(self.parameters) or 'none'}."
                )
                raise BadInput(f'unknown parameter "{name[:40]}".{hint}')
            arguments.setdefault(known, []).extend(values)
        self.request.query_arguments = arguments

    def write_problem(self, message: str) -> None:
        self.write_json({"error": message})

    def write_json(self, data: object, following: str | None = None) -> None:
        if following:
            assert isinstance(data, dict)
            data["next"] = following
        self.set_header("Content-Type", "application/json")
        self.finish(msgspec.json.encode(data) + b"\n")

    def query_limit(self, default: int) -> int:
        return self.query_number("limit", default, 1, _MOST_IN_A_PAGE)

    def text(self) -> str:
        if not (text := decode_file(self.request.body, Path("body"), [])).strip():
            raise BadInput("the body is empty.")
        return text

    def sources(self) -> SourceNodes:
        text = self.text()
        if self._path.suffix == ".json" and re.match(r"[\w-]+:\s", text.lstrip("- \n")):
            raise BadInput('the body is not JSON. For YAML, send "Content-Type: application/yaml".')
        if not (found := source_nodes(text, self._path)).nodes:
            raise BadInput("the body holds no source.")
        return found


class Sources(Api):
    parameters = "after", "limit"

    async def get(self) -> None:
        limit, after = self.query_limit(_MOST_IN_A_PAGE), self.query_value("after")
        rows = await self.storage.read(
            lambda connection: read_sources(connection, after=after, limit=limit + 1)
        )
        following = self.same_url(after=rows[limit - 1].name) if len(rows) > limit else None
        self.write_json({"sources": [row.to_public_data() for row in rows[:limit]]}, following)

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


class OneSource(Api):
    parameters = ("purge",)

    async def get(self, name: str) -> None:
        stored = await self.storage.read(find_source, name)
        self.write_json(stored.to_public_data())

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

    async def delete(self, name: str) -> None:
        purge = self.query_flag("purge")
        await self.storage.with_storage(lambda storage: unsubscribe(storage, name, purge=purge))
        self.write_json({"removed": name})


class Poll(Api):
    async def post(self, name: str) -> None:
        await self.storage.write(poll_now, name)
        self.set_status(202)
        self.write_json({"polling": name})


class Urls(Api):
    parameters = "page", "force"

    async def post(self, name: str) -> None:
        source = await self.storage.read(usable_source, name)
        kind = kind_to_submit(source, self.query_value("page") or None, "page")
        force = self.query_flag("force")
        urls = await in_own_thread(lambda: list(self._urls()))
        *_, counts = await self.storage.with_session(
            lambda session: [Counts(), *submit_urls(session, source, kind, urls, force=force)]
        )
        self.set_status(202)
        self.write_json(dict.fromkeys(("queued", "seen", "deleted", "repeated"), 0) | dict(counts))

    def _urls(self) -> Iterator[str]:
        text, place = self.text(), "line"
        entries = numbered_entries(text.splitlines(keepends=True))
        if text.lstrip().startswith(("[", "{")):
            entries, place = enumerate(_listed_urls(text), 1), "URL"
        for number, entry in entries:
            try:
                yield url_in(entry)
            except BadInput as error:
                raise BadInput(f"{place} {number}: {str(error)[:500]} Nothing was queued.") from None


class _UrlList(msgspec.Struct, forbid_unknown_fields=True):
    urls: list[str]


def _listed_urls(text: str) -> list[str]:
    try:
        given: Any = msgspec.json.decode(text, type=list[str] | _UrlList)
    except msgspec.DecodeError as error:
        raise BadInput(f'the body must be ["URL", ...] or {{"urls": ["URL", ...]}}: {error}.') from None
    return given.urls if isinstance(given, _UrlList) else list(given)


class Why(Api):
    parameters = ("url",)

    async def get(self) -> None:
        self.write_json(await self.url_report())


class Status(Api):
    async def get(self) -> None:
        self.write_json((await self.storage.with_database(current_status))[0])


class TooLarge(base_handler.TooLarge, Api):
    pass


class Unknown(base_handler.Unknown, Api):
    pass

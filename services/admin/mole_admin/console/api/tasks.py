"""`/api/tasks`, where outside workers lease tasks and return results. docs/workers.md has the formats."""

import asyncio
from functools import cached_property

from tornado.http1connection import HTTP1Connection
from tornado.web import stream_request_body

from mole.errors import Conflict
from mole.units import format_size
from mole_admin.console.api.handler import Api
from mole_admin.console.api.operation import operation
from mole_admin.web.access import Role
from mole_admin.web.base_handler import MOST_BODY, Denied, declares_more_than
from mole_fetcher.external.backend import ExternalBackend
from mole_fetcher.external.formats import Task, read_results

_MOST_TASKS = 1000
_LONGEST_WAIT = 60


@stream_request_body  # so that the token is checked before a large body is read
class Tasks(Api):
    _leasing: asyncio.Task[list[Task]] | None = None

    @cached_property
    def role(self) -> Role | None:
        """Not by the cookie, which a browser also sends when it follows another site's link."""
        return self.role_by_token

    def prepare(self) -> None:
        super().prepare()
        if self._is_from_another_site():  # Tornado lets any GET pass, but this one takes tasks away
            raise Denied(403, "the request came from another site.")
        if not self.settings["external"]:
            raise Conflict(
                "this console cannot reach a scheduler's tasks without MOLE_BROKER_URL."
                " Set that, or point the worker at the console of `mole run`."
            )
        self._external: ExternalBackend = self.settings["external"]
        self._body = bytearray()
        most = self.storage.settings.max_body * 3 // 2 + MOST_BODY  # the largest page fits, in base64
        if declares_more_than(most, self.request):
            raise Denied(413, f"the body is larger than {format_size(most)}. Send fewer results at once.")
        assert isinstance(self.request.connection, HTTP1Connection)
        self.request.connection.set_max_body_size(most)

    def data_received(self, chunk: bytes) -> None:
        self._body += chunk

    @operation("Lease tasks to an outside worker", "count wait", answer={"tasks": [Task]})
    async def get(self) -> None:
        count = self.query_number("count", 1, 1, _MOST_TASKS)
        wait = self.query_number("wait", 0, 0, _LONGEST_WAIT)
        self._leasing = asyncio.create_task(self._external.lease(count, wait))
        await asyncio.wait([self._leasing])
        if not self._leasing.cancelled():
            self.write_json({"tasks": self._leasing.result()})

    def on_connection_close(self) -> None:
        super().on_connection_close()
        if self._leasing:
            self._leasing.cancel()

    @operation("Return their results", body="results", answer={"accepted": [str], "stale": [str]})
    def post(self) -> None:
        leases: dict[str, list[str]] = {"accepted": [], "stale": []}
        results = read_results(self._body)
        self._body.clear()  # a handler lives on until the garbage collector comes
        for result in results:
            leases["accepted" if self._external.accept(result) else "stale"].append(result.lease)
        self.write_json(leases)

    def write_problem(self, message: str) -> None:
        self.set_header("Connection", "close")  # as Tornado does, if it has not read the body
        super().write_problem(message)

    def _is_from_another_site(self) -> bool:
        headers = self.request.headers
        if "Sec-Fetch-Site" in headers:
            return headers["Sec-Fetch-Site"] not in ("same-origin", "none")
        return "Origin" in headers and headers["Origin"].partition("://")[2] != self.request.host

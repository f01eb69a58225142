"""`GET /healthz` on a service: 200, or 503 and what it is waiting for."""

import asyncio
import os
from collections.abc import Callable

from tornado.web import Application, RequestHandler

from mole.errors import MoleError


class _Health(RequestHandler):
    def initialize(self, problem: Callable[[], str | None]) -> None:
        self._problem = problem

    def get(self) -> None:
        problem = self._problem()
        self.set_status(503 if problem else 200)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.write(f"{problem or 'ok'}\n")


async def serve_health(port: int, problem: Callable[[], str | None]) -> None:
    application = Application([("/healthz", _Health, {"problem": problem})], log_function=lambda _: None)
    try:
        server = application.listen(port, "127.0.0.1")
    except OSError as error:
        raise MoleError(
            f"--port: cannot listen on 127.0.0.1:{port}: {os.strerror(error.errno or 0)}."
        ) from None
    try:
        await asyncio.Event().wait()
    finally:
        server.stop()

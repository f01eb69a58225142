"""Serving routes on a port until cancelled."""

import asyncio
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.web import Application

from mole.settings import Settings
from mole_admin.web.access import Access
from mole_admin.web.base_handler import MOST_BODY, Unknown
from mole_admin.web.listening import Listener


async def serve(listener: Listener, settings: Settings, routes: list[Any], **options: Any) -> None:
    """`options` are Tornado's application settings."""
    access = Access(settings.token, settings.read_token, [listener.host, *settings.host_names])
    application = Application(
        [*routes, (".*", Unknown)],
        access=access,
        cookie_secret=access.cookie_secret,
        cross_origin_protection=True,
        log_function=lambda _: None,
        **options,
    )
    server = HTTPServer(application, max_body_size=MOST_BODY, idle_connection_timeout=120, body_timeout=300)
    server.add_socket(listener.socket)
    try:
        await asyncio.Event().wait()
    finally:
        server.stop()
        await server.close_all_connections()

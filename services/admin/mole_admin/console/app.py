"""The console's routes, put together."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from mole.settings import Settings
from mole_admin.console import page
from mole_admin.console.alerts import pages as alert_pages
from mole_admin.console.api import handler as api
from mole_admin.console.api import routes as api_routes
from mole_admin.console.async_storage import AsyncStorage
from mole_admin.console.diagnostics import pages as diagnostic_pages
from mole_admin.console.documents import routes as document_routes
from mole_admin.console.sources import actions, editor, overview, upload, views
from mole_admin.console.sources import pages as source_pages
from mole_admin.console.sources.preview import Previewer
from mole_admin.console.viewer import kept
from mole_admin.status.metrics import status_metrics
from mole_admin.trial.trial import extraction_pool
from mole_admin.web.base_handler import IsTooLarge
from mole_admin.web.listening import Listener
from mole_admin.web.monitoring import Monitor
from mole_admin.web.server import serve
from mole_fetcher.external.backend import ExternalBackend

log = logging.getLogger(__name__)

ROUTES: list[Any] = [
    *document_routes.ROUTES,
    ("/sources", overview.Overview),
    ("/source", source_pages.OneSource),
    ("/source/(pause|resume|poll|limit|retry|refetch|reread|repair|dismiss|remove)", actions.SourceAction),
    ("/add", editor.Add),
    ("/edit", editor.Edit),
    ("/upload", upload.Upload),
    ("/view/fetched", views.Fetched),
    ("/view/kept", kept.Kept),
    ("/view/repair", views.Repaired),
    *alert_pages.ROUTES,
    ("/failures", diagnostic_pages.Failures),
    ("/why", diagnostic_pages.Why),
    ("/status", diagnostic_pages.Stages),
    ("/sign-in", page.SignIn),
    ("/sign-out", page.SignOut),
    ("/static/([^/]+)", page.Static),
    *api_routes.ROUTES,
    ("/api(?:/.*)?", api.Unknown),
    (".*", page.Unknown),
]


async def serve_console(
    listener: Listener,
    settings: Settings,
    problem: Callable[[], str | None] | None = None,
    external: ExternalBackend | None = None,
) -> None:
    """`problem` tells what the pipeline waits for, if that runs in this process too."""
    storage = AsyncStorage(settings)
    monitor = Monitor(problem or storage.problem, partial(status_metrics, storage.database))
    async with extraction_pool(settings) as pool:
        log.info("the console is at %s", listener.url)
        await serve(
            listener,
            settings,
            [
                api_routes.TASKS,  # first, since it takes larger bodies
                (IsTooLarge(), api.TooLarge),
                *monitor.routes(),
                *ROUTES,
            ],
            external=external,
            storage=storage,
            previewer=Previewer(settings, pool),
            template_path=str(Path(__file__).with_name("templates")),
            xsrf_cookie_name="mole_xsrf",
            xsrf_cookie_kwargs=page.COOKIE_OPTIONS,
        )

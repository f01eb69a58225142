"""Where the API's routes are."""

from mole_admin.console.api import alerts, export, queueing, search, sources, status, tasks, trials, versions
from mole_admin.console.api.handler import Api
from mole_admin.console.api.openapi import NAME, openapi_document
from mole_admin.console.api.operation import operation
from mole_admin.web.base_handler import BaseHandler


class Description(Api):
    readable = ("GET",)

    @operation("This document", answer=dict)
    def get(self) -> None:
        self.write_json(openapi_document([*ROUTES, TASKS]))


_SOURCE, _ALERT = f"/api/sources/{NAME}", f"/api/alerts/{NAME}"
TASKS = "/api/tasks", tasks.Tasks  # apart, since it takes larger bodies
ROUTES: list[tuple[str, type[BaseHandler]]] = [
    ("/api/add", sources.Add),
    ("/api/apply", sources.Apply),
    ("/api/sources", sources.Sources),
    (_SOURCE, sources.OneSource),
    (f"{_SOURCE}/pause", sources.Pause),
    (f"{_SOURCE}/resume", sources.Resume),
    (f"{_SOURCE}/poll", queueing.Poll),
    (f"{_SOURCE}/urls", queueing.Urls),
    (f"{_SOURCE}/retry", queueing.Retry),
    (f"{_SOURCE}/refetch", queueing.Refetch),
    (f"{_SOURCE}/reread", queueing.Reread),
    (f"{_SOURCE}/repair", status.Repair),
    (f"{_SOURCE}/dismiss", status.Dismiss),
    ("/api/retry", queueing.RetryAll),
    ("/api/try", trials.Try),
    ("/api/suggest", trials.Suggest),
    ("/api/extract", trials.Extract),
    ("/api/search", search.Search),
    ("/api/documents", search.Documents),
    ("/api/export", export.Export),
    ("/api/backup", export.Backup),
    ("/api/show", versions.Show),
    ("/api/history", versions.History),
    ("/api/diff", versions.Changes),
    ("/api/alerts", alerts.Alerts),
    (_ALERT, alerts.OneAlert),
    (f"{_ALERT}/test", alerts.Sample),
    (f"{_ALERT}/deliveries", alerts.Deliveries),
    ("/api/verify", status.Verify),
    ("/api/why", status.Why),
    ("/api/status", status.CurrentStatus),
    ("/api/openapi.json", Description),
]

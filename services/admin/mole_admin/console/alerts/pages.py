"""The list of alerts, one alert's page, and its buttons."""

from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest
from typing import Any

from mole.database.alerts import read_alerts
from mole.errors import MoleError
from mole.runtime.concurrency import in_own_thread
from mole_admin.alerts.edit import delete_alert, find_alert
from mole_admin.alerts.feed import latest_events
from mole_admin.alerts.report import describe_alert, describe_timing, recent_deliveries
from mole_admin.alerts.sample import SampleResult, send_sample
from mole_admin.console.alerts.editor import AlertsPage, Edit, New
from mole_admin.console.alerts.feed import Feed
from mole_admin.console.alerts.form import AlertForm
from mole_notifier.messages.entries import entry_for
from mole_notifier.messages.markup import REMOVED_OR_ADDED

_IN_A_PAGE, _EVENTS_SHOWN = 50, 20
_KINDS = {"new": "new documents", "changed": "changes", "problem": "problems"}


class _Showing(AlertsPage):
    def get_template_namespace(self) -> dict[str, Any]:
        badges = {"ok": "ok", "retrying": "warn", "failing": "flagged"}
        helpers = {
            "timing": describe_timing,
            "told_of": _told_of,
            "diff_parts": _diff_parts,
            "in_runs": _in_runs,
        }
        return super().get_template_namespace() | helpers | {"badges": badges}


class Alerts(_Showing):
    async def get(self) -> None:
        offset = self.query_number("offset", 0)
        alerts = list(map(describe_alert, await self.storage.read(read_alerts)))
        alerts.sort(key=lambda each: each["state"] == "ok")
        self.render(
            "alerts/alerts.html",
            alerts=alerts[offset : offset + _IN_A_PAGE],
            earlier=self.earlier_url(offset, _IN_A_PAGE),
            later=self.same_url(offset=offset + _IN_A_PAGE) if len(alerts) > offset + _IN_A_PAGE else None,
        )


class OneAlert(_Showing):
    async def get(self) -> None:
        await self._show(self.query_value("name"), [])

    async def post(self) -> None:
        """Sends a test."""
        alert = (await self.storage.read(find_alert, self.query_value("name"))).alert
        await self._show(alert.name, await in_own_thread(lambda: send_sample(self.storage.settings, alert)))

    async def _show(self, name: str, tested: list[SampleResult]) -> None:
        stored = await self.storage.read(find_alert, name)
        try:
            events, problem = await self.storage.with_storage(latest_events, name, _EVENTS_SHOWN), ""
        except MoleError as error:  # the deliveries are still shown
            events, problem = [], str(error)
        self.render(
            "alerts/alert.html",
            alert=describe_alert(stored),
            deliveries=recent_deliveries(stored),
            events=await in_own_thread(lambda: [(each, entry_for(stored.alert, each)) for each in events]),
            last_week=None if events else problem or await self.last_week(AlertForm.of(stored.alert)),
            kinds=stored.alert.when,
            tested=tested,
        )


class Remove(AlertsPage):
    async def post(self) -> None:
        await self.storage.write(delete_alert, name := self.form_value("name"))
        self.redirect_to("/alerts", f"Removed {name}.")


def _told_of(alert: dict[str, Any]) -> str:
    *first, last = (_KINDS[each] for each in alert["when"])
    return " and ".join(filter(None, [", ".join(first), last])).capitalize()


def _in_runs(attempts: Iterable[dict[str, Any]]) -> list[tuple[dict[str, Any], int]]:
    """The latest of each run of failures for one reason, with its length. Each delivery stands alone."""
    runs = (list(run) for _, run in groupby(attempts, lambda each: each["error"] or object()))
    return [(run[0], len(run)) for run in runs]


def _diff_parts(line: str) -> Iterator[tuple[str | None, ...]]:
    """Each is text that has stayed, and then what was removed or added after it."""
    pieces = iter(REMOVED_OR_ADDED.split(line))
    return zip_longest(pieces, pieces, pieces)


ROUTES: list[Any] = [
    ("/alerts", Alerts),
    ("/alerts/new", New),
    ("/alert", OneAlert),
    ("/alert/edit", Edit),
    ("/alert/remove", Remove),
    (r"/feeds/([^/]+)\.atom", Feed),
]

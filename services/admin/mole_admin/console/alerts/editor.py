"""Making and editing an alert, beside what it would have matched."""

import re
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from mole.alerts.credentials import OWN_PLACEHOLDER
from mole.alerts.hiding import with_credentials_hidden
from mole.alerts.model import Alert
from mole.alerts.reader import WrittenAlert
from mole.database.engine import Connection
from mole.database.sources import check_ever_existed, read_sources
from mole.errors import Conflict, MoleError
from mole.keys import fingerprint
from mole.runtime.concurrency import in_own_thread
from mole_admin.alerts.edit import alert_warnings, find_alert, save_alerts
from mole_admin.alerts.last_week import Matches, matches_last_week
from mole_admin.alerts.sample import SampleResult, send_sample
from mole_admin.console.alerts.form import AlertForm, MailForm
from mole_admin.console.markup import to
from mole_admin.console.page import Page
from mole_admin.web.base_handler import status_of

_MOST_SUGGESTED_SOURCES = 500


class AlertsPage(Page):
    section = "Alerts"
    assets: tuple[str, ...] = ("alerts.css",)

    def get_template_namespace(self) -> dict[str, Any]:
        return super().get_template_namespace() | {"in_short": _in_short}

    async def last_week(self, form: AlertForm) -> list[Matches] | str:
        """Or why that cannot be told."""
        try:
            alert = (await in_own_thread(form.only_its_filter().read)).alert
            if alert.sources:
                await self.storage.read(check_ever_existed, *alert.sources)
            return await self.storage.with_storage(matches_last_week, alert, time.time())
        except MoleError as error:
            return str(error)


class _Editor(AlertsPage):
    assets = "alerts.css", "alerts.js"
    is_new: bool
    version = ""  # of the stored alert that the form began with

    def stored(self, connection: Connection, name: str) -> Alert | None:
        return None if self.is_new else find_alert(connection, name).alert

    async def post(self) -> None:
        form, action = self._posted(), self.form_value("action")
        self.version = self.form_value("version")
        if "X-Mole-Part" in self.request.headers:
            self.render("alerts/last_week.html", last_week=await self.last_week(form), kinds=form.when)
            return
        try:
            if action == "save":
                written = await in_own_thread(form.read)
                await self.storage.write(self._save, written)
                name, warnings = (
                    written.alert.name,
                    await in_own_thread(lambda: [*alert_warnings(written.alert)]),
                )
                self.redirect_to(to("/alert", name=name), "\n".join([f"Saved {name}.", *warnings]))
            else:
                await self.show(form, await self._test(form) if action == "test" else ())
        except MoleError as error:  # an outage too, which must not cost what was typed
            self.set_status(status_of(error))
            await self.show(
                form, problem=str(error), failed="Not saved." if action == "save" else "Not sent."
            )

    async def show(
        self, form: AlertForm, tested: Sequence[SampleResult] = (), problem: str = "", failed: str = ""
    ) -> None:
        try:
            sources = await self.storage.read(lambda each: read_sources(each, limit=_MOST_SUGGESTED_SOURCES))
        except MoleError:
            sources = []
        self.render(
            "alerts/editor.html",
            form=form,
            names=[each.name for each in sources],
            last_week=await self.last_week(form),
            kinds=form.when,
            tested=tested,
            problem=problem,
            failed=failed,
        )

    def _posted(self) -> AlertForm:
        def value(name: str, default: object) -> object:
            if isinstance(default, MailForm):
                return MailForm(*(self.form_value(f"mail_{each}") for each in MailForm._fields))
            if isinstance(default, tuple):
                return tuple(filter(None, self.get_body_arguments(name)))
            return self.form_value(name)

        return AlertForm._make(value(*pair) for pair in AlertForm._field_defaults.items())

    async def _test(self, form: AlertForm) -> list[SampleResult]:
        written = await in_own_thread(form.read)
        alert = with_credentials_hidden(written, await self.storage.read(self.stored, form.name))
        return await in_own_thread(lambda: send_sample(self.storage.settings, alert))

    def _save(self, connection: Connection, written: WrittenAlert) -> None:
        if stored := self.stored(connection, written.alert.name):
            began_with, self.version = self.version, _version_of(stored)
            if self.version != began_with:
                raise Conflict(
                    "The alert was changed elsewhere since you opened it. Save again to overwrite that."
                )
        save_alerts(connection, [written], "refuse" if self.is_new else "replace")


class New(_Editor):
    is_new = True

    async def get(self) -> None:
        """A link chooses what is watched, and never where it is sent."""
        query = self.query_value("query") or self.query_value("q")
        sources, where, when = map(self.query_values, ("source", "where", "when"))
        await self.show(AlertForm("", query, sources, where, when or ("new",)))


class Edit(_Editor):
    is_new = False

    async def get(self) -> None:
        alert = (await self.storage.read(find_alert, self.query_value("name"))).alert
        self.version = _version_of(alert)
        await self.show(AlertForm.of(alert))


def _in_short(destination: str) -> str:
    if mail := re.match(r"mailtos?://.*[?&]to=([^&]+)", destination):
        return f"mail to {unquote(mail[1])}"
    return OWN_PLACEHOLDER.sub("•••", destination)


def _version_of(alert: Alert) -> str:
    return str(fingerprint(repr(AlertForm.of(alert))))

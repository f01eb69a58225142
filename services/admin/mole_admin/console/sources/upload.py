"""Subscribing to all the sources in an uploaded file, as `mole apply` does."""

from collections import Counter
from functools import partial
from pathlib import Path, PureWindowsPath

from mole.errors import BadInput, MoleError
from mole.runtime.concurrency import in_own_thread
from mole.spec.files import SourceFiles
from mole.text import one_line
from mole_admin.console.page import Page
from mole_admin.sources.apply import Change, apply_sources
from mole_admin.web.base_handler import status_of


class Upload(Page):
    section = "Sources"

    def get(self) -> None:
        self._show([], [])

    async def post(self) -> None:
        uploaded = {
            Path(one_line(PureWindowsPath(each.filename).name) or "file"): each.body
            for each in self.request.files.get("file", [])
        }
        try:
            if not uploaded:
                raise BadInput("Choose a file.")
            given = await in_own_thread(lambda: SourceFiles(list(uploaded), uploaded=uploaded))
            if given.alerts:
                raise BadInput("The file holds alerts too. Use `mole apply` for it.")
            self._show(
                *await self.storage.write(partial(apply_sources, given=given, prune=False, dry_run=False))
            )
        except MoleError as error:
            self.set_status(status_of(error))
            self._show([], [], str(error))

    def _show(self, changes: list[Change], warnings: list[str], problem: str = "") -> None:
        counts = sorted(Counter(change.outcome for change in changes).items())
        self.render("sources/upload.html", changes=changes, counts=counts, warnings=warnings, problem=problem)

"""The buttons that act on a source. Each goes back to a page, with a notice of what it did."""

import time
from collections.abc import Awaitable, Callable

from msgspec import structs

from mole.database.commands import Retry, send_batch
from mole.database.engine import Connection
from mole.database.sources import dismiss_alarms, poll_now, read_sources, set_enabled, usable_source
from mole.errors import BadInput
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.units import count_of, parse_moment
from mole_admin.console.markup import to
from mole_admin.console.page import Page
from mole_admin.sources.edit import save_source, unsubscribe
from mole_admin.sources.repair import describe_repaired, repair_source
from mole_admin.tasks.requeue import refetch_pages, retry_failed
from mole_admin.tasks.reread import describe_reread, reread_source
from mole_processor.repairs.applying import edited_meanwhile


class SourceAction(Page):
    async def post(self, action: str) -> None:
        name = self.form_value("name")
        act: Callable[[str], Awaitable[str]] = getattr(self, f"_{action}")
        self.redirect_to(self.form_value("back") or to("/source", name=name), await act(name))

    async def _pause(self, name: str) -> str:
        await self.storage.write(set_enabled, name, False)
        return f"Paused {name}."

    async def _resume(self, name: str) -> str:
        await self.storage.write(set_enabled, name, True)
        return f"Resumed {name}."

    async def _poll(self, name: str) -> str:
        await self.storage.write(poll_now, name)
        return f"Asked for a poll of {name}."

    async def _dismiss(self, name: str) -> str:
        await self.storage.write(dismiss_alarms, name)
        return "Dismissed. What the rules match now counts as usual."

    async def _limit(self, name: str) -> str:
        given = {key: self.form_value(key) or None for key in ("every", "rate")}

        def save(connection: Connection) -> None:
            read = read_source(Node.of({"name": name, **given}))
            source = structs.replace(usable_source(connection, name), every=read.every, rate=read.rate)
            save_source(connection, source, "replace")

        await self.storage.write(save)
        return f"Saved the pace of {name}."

    async def _retry(self, name: str) -> str:
        """One task, or a source's, or with no name every source's."""
        if task := self.form_value("task"):
            try:
                batch = Retry([bytes.fromhex(task)])
            except ValueError:
                raise BadInput(f'"{task[:40]}" is not the id of a task.') from None
            await self.storage.write(
                lambda connection: send_batch(connection, usable_source(connection, name).name, batch)
            )
            return "Queued it again."
        stored = await self.storage.read(read_sources, [name] if name else None)
        names = [row.name for row in stored if row.source]
        counts = await self.storage.with_session(retry_failed, names)
        return f"Queued {count_of(sum(counts.values()), 'failed task')} again."

    async def _refetch(self, name: str) -> str:
        since = parse_moment(self.form_value("since"), time.time())
        source = await self.storage.read(usable_source, name)
        count = await self.storage.with_session(refetch_pages, source, None, since, None)
        return f"Queued {count_of(count, 'page')} again."

    async def _reread(self, name: str) -> str:
        since = parse_moment(text, time.time()) if (text := self.form_value("since")) else None
        source = await self.storage.read(usable_source, name)
        return describe_reread(name, await self.storage.with_storage(reread_source, source, since))

    async def _repair(self, name: str) -> str:
        outcome = await self.storage.with_storage(repair_source, name, True, self.form_value("id"))
        if not outcome.applied:
            raise edited_meanwhile(name)
        return f"{describe_repaired(outcome.applied)} If a file holds this source, copy them there from Edit."

    async def _remove(self, name: str) -> str:
        purge = bool(self.form_value("purge"))
        return await self.storage.with_storage(lambda storage: unsubscribe(storage, name, purge=purge))

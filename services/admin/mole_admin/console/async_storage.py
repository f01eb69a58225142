"""The database, the archive and the index, as a request uses them: in a thread, so that the loop goes on."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import Any, TypeVar, TypeVarTuple

from mole.archive.archive import Archive
from mole.database.engine import Connection, Database, Session
from mole.errors import MoleError
from mole.runtime.concurrency import in_own_thread
from mole.settings import Settings
from mole.storage.index_repair import finish_upgrade
from mole.storage.storage import LoggedProgress, Storage

T = TypeVar("T")
Args = TypeVarTuple("Args")  # those that `use` takes after the database or the index

_AT_ONCE = 6  # for the database and the index apart, so that pages still load while the index hangs


class AsyncStorage:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self._database_slots = asyncio.Semaphore(_AT_ONCE)
        self._index_slots = asyncio.Semaphore(_AT_ONCE)

    def problem(self) -> str | None:
        try:
            self.database.connect().close()
        except MoleError as error:
            return str(error)
        return None

    async def with_database(self, use: Callable[[Database], T]) -> T:
        async with self._database_slots:
            return await in_own_thread(lambda: use(self.database))

    async def with_session(self, use: Callable[[Session, *Args], T], *args: *Args) -> T:
        return await self.with_database(lambda database: _within(database.session(), use, *args))

    async def read(self, use: Callable[[Connection, *Args], T], *args: *Args) -> T:
        return await self.with_database(lambda db: _within(db.transaction(read_only=True), use, *args))

    async def write(self, use: Callable[[Connection, *Args], T], *args: *Args) -> T:
        return await self.with_database(lambda database: _within(database.transaction(), use, *args))

    async def with_storage(self, use: Callable[[Storage, *Args], T], *args: *Args) -> T:
        def run() -> T:
            with closing(Storage.of(self.settings)) as storage:
                finish_upgrade(storage, LoggedProgress())
                return use(storage, *args)

        async with self._index_slots:
            return await in_own_thread(run)

    async def with_settings(self, use: Callable[[Settings, *Args], T], *args: *Args) -> T:
        """For work that opens the stores by itself."""
        async with self._index_slots:
            return await in_own_thread(lambda: use(self.settings, *args))

    async def with_archive(self, use: Callable[[Session, Archive, *Args], T], *args: *Args) -> T:
        return await self.with_storage(
            lambda storage: _within(self.database.session(), use, storage.archive, *args)
        )


def _within(opened: AbstractContextManager[Any], use: Callable[..., T], *args: object) -> T:
    with opened as resource:
        return use(resource, *args)

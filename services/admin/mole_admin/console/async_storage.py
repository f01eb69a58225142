"""The database and the index, as a request uses them: in a thread, so that the loop goes on."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from mole.database.engine import Connection, Database, Session
from mole.errors import MoleError
from mole.index import Index, open_index
from mole.runtime.concurrency import in_own_thread
from mole.settings import Settings

T = TypeVar("T")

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

    async def with_session(self, use: Callable[[Session], T]) -> T:
        def call(database: Database) -> T:
            with database.session() as session:
                return use(session)

        return await self.with_database(call)

    async def read(self, use: Callable[[Connection], T]) -> T:
        return await self._in_transaction(use, read_only=True)

    async def write(self, use: Callable[[Connection], T]) -> T:
        return await self._in_transaction(use, read_only=False)

    async def with_index(self, use: Callable[[Index], T]) -> T:
        def call() -> T:
            with closing(open_index(self.settings)) as index:
                return use(index)

        async with self._index_slots:
            return await in_own_thread(call)

    async def with_both(self, use: Callable[[Session, Index], T]) -> T:
        def call(index: Index) -> T:
            with self.database.session() as session:
                return use(session, index)

        return await self.with_index(call)

    async def _in_transaction(self, use: Callable[[Connection], T], *, read_only: bool) -> T:
        def call(database: Database) -> T:
            with database.transaction(read_only=read_only) as connection:
                return use(connection)

        return await self.with_database(call)

"""Whose queues they are: those of the Mole whose scheduler is running. So nothing has to outlast the broker.

Each scheduler consumes from two empty queues, one for its installation and one for all. The numbers of their
consumers tell whether one of another is there.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from mole.broker.amqp_session import Session
from mole.errors import Conflict

_LOOKS, _BETWEEN_LOOKS = 3, 0.3  # a scheduler may come or go between the two counts


class Membership(NamedTuple):
    installation: Callable[[], Awaitable[int]]
    database: str  # its name, for messages
    has_scheduler: bool

    async def join(self, session: Session, prefix: str, server: str, *, stays: bool) -> None:
        """Raises Conflict if the queues are another Mole's."""
        everyone = f"{prefix}schedulers"
        own = f"{everyone}.{await self.installation():016x}"
        await self._check(session, everyone, own, server)
        if self.has_scheduler and stays:
            for queue in own, everyone:
                session.consume(queue, lambda *_: None, 1)
            await self._check(session, everyone, own, server)  # in case two have started together

    async def _check(self, session: Session, everyone: str, own: str, server: str) -> None:
        for _ in range(_LOOKS):
            schedulers, ours = await session.count_consumers(everyone), await session.count_consumers(own)
            if schedulers <= ours or (ours and not self.has_scheduler):
                return
            await asyncio.sleep(_BETWEEN_LOOKS)
        raise Conflict(
            f"the queues {everyone.rpartition('.')[0]}.* on {server} belong to a scheduler that has another"
            f" database than {self.database}. Check MOLE_DATABASE_URL, or give this Mole its own"
            " MOLE_NAMESPACE."
        )

"""Queues between the services. They may lose messages: the database is the truth."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from mole.errors import MessageTooLarge
from mole.messages import Message

M = TypeVar("M")


@dataclass(slots=True)
class Delivery(Generic[M]):
    message: M
    ack: Callable[[], None]  # to be called once
    redelivered: bool = False


Handler = Callable[[Delivery[Any]], None]


class Broker(Protocol):
    # True if messages outlive this process, and so may leases.
    shared: bool

    @property
    def problem(self) -> str | None:
        """Why messages cannot pass just now."""

    async def check(self) -> None:
        """Raises Outage unless it can be reached now, and Conflict if its queues are another Mole's."""

    async def run(self) -> None:
        """Keeps the connection up until cancelled."""

    async def publish(self, queue: str, messages: Sequence[Message], ttl: float | None = None) -> None:
        """Returns once the broker has the messages, and waits through an outage.

        A message that nobody has taken after `ttl` seconds is dropped.
        Raises MessageTooLarge, having sent none of them, if one is too large.
        """

    def consume(self, queue: str, handler: Handler, prefetch: int) -> None:
        """Calls the handler for each message, with at most `prefetch` not yet acknowledged.

        Messages that travel together count as one, and come again together. See `bundles`.
        """

    def cancel(self, queue: str) -> None:
        """Stops new deliveries. Those already made can still be acknowledged."""

    async def give_way(self, queue: str, stuck_for: float) -> bool:
        """To be called every second, with 0 while all is well. Says whether this consumer gives way.

        One that has been stuck for a while does, for as long as another is well. It hands back all that it
        has had, and gets no more.
        """


async def send_what_fits(
    items: Sequence[M], send: Callable[[Sequence[M]], Awaitable[None]]
) -> list[tuple[M, str]]:
    """Sends the items together, or in parts if that is too large. Gives those that cannot go, and why."""
    try:
        await send(items)
    except MessageTooLarge as error:
        if half := len(items) // 2:
            return await send_what_fits(items[:half], send) + await send_what_fits(items[half:], send)
        return [(items[0], str(error))]
    return []

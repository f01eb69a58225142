"""One connection to RabbitMQ, from opening to loss: pika's callbacks as futures."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import pika
from pika.adapters.asyncio_connection import AsyncioConnection
from pika.channel import Channel

from mole.errors import Outage
from mole.runtime.concurrency import wait_for_event


class _Properties(pika.BasicProperties):
    """Encoded once, for all the messages of a batch."""

    def __init__(self, ttl: float | None) -> None:
        super().__init__(expiration=None if ttl is None else str(int(ttl * 1000)))
        self._encoded = b"".join(super().encode())

    def encode(self) -> list[bytes]:
        return [self._encoded]


class Session:
    def __init__(self, parameters: pika.URLParameters) -> None:
        self._parameters = parameters
        self._loop = asyncio.get_running_loop()
        self._connection: AsyncioConnection | None = None
        self._channel: Channel
        self._closed = asyncio.Event()
        self._consumer_tags: dict[str, str] = {}
        self._unacked: dict[int, str] = {}  # each delivery tag's queue, until the broker is told of its end
        self._to_ack: set[int] = set()
        self._published = 0
        # Each publish call: the tags that the broker has yet to confirm, and who waits for them.
        self._unconfirmed: deque[tuple[set[int], asyncio.Future[bool]]] = deque()
        self.lost: asyncio.Future[str] = self._loop.create_future()
        self.blocked = False

    async def open(self, queues: Iterable[str]) -> None:
        connection = await self._step(self._connect)
        connection.add_on_connection_blocked_callback(partial(self._on_blocked, True))
        connection.add_on_connection_unblocked_callback(partial(self._on_blocked, False))
        channel = self._channel = await self._step(lambda done: connection.channel(on_open_callback=done))
        channel.add_on_close_callback(lambda _, error: self._lose(_describe(error)))
        # Both mean that a queue is gone. Connecting again declares it again.
        channel.add_on_return_callback(lambda *_: self._lose("a queue was deleted"))
        channel.add_on_cancel_callback(lambda *_: self._lose("a queue was deleted"))
        await self._step(lambda done: channel.confirm_delivery(self._on_confirm, done))
        for queue in queues:
            await self._step(
                lambda done, queue=queue: channel.queue_declare(queue, durable=True, callback=done)
            )

    async def count_consumers(self, queue: str) -> int:
        """It makes the queue, which goes again once it has had none for a minute."""
        declare = partial(self._channel.queue_declare, queue, durable=True, arguments={"x-expires": 60_000})
        return int((await self._step(lambda done: declare(callback=done))).method.consumer_count)

    async def close(self) -> None:
        self._send_acks()
        self._lose("the connection was closed")
        if self._connection and not self._connection.is_closed:
            if not self._connection.is_closing:
                self._connection.close()
            await wait_for_event(self._closed, 1)

    async def publish(self, queue: str, bodies: Sequence[bytes], ttl: float | None) -> bool:
        """Whether the broker confirmed every one of the messages."""
        if not self._usable:
            return False
        properties = _Properties(ttl)
        for body in bodies:
            # Without `mandatory`, a message for a missing queue is confirmed and dropped.
            self._channel.basic_publish("", queue, body, properties, mandatory=True)
        confirmed: asyncio.Future[bool] = self._loop.create_future()
        first, self._published = self._published + 1, self._published + len(bodies)
        self._unconfirmed.append((set(range(first, self._published + 1)), confirmed))
        return await confirmed

    def consume(
        self, queue: str, receive: Callable[[bytes, Callable[[], None], bool], None], room: int
    ) -> None:
        def on_message(_channel: Channel, method: Any, _properties: Any, body: bytes) -> None:
            self._unacked[method.delivery_tag] = queue
            receive(body, partial(self._ack, method.delivery_tag), method.redelivered)

        if self._usable:
            self._channel.basic_qos(prefetch_count=min(room, 65535))
            self._consumer_tags[queue] = self._channel.basic_consume(queue, on_message)

    def consumes(self, queue: str) -> bool:
        return queue in self._consumer_tags

    def cancel(self, queue: str) -> None:
        if self._usable and self.consumes(queue):
            self._channel.basic_cancel(self._consumer_tags.pop(queue))

    def requeue(self, queue: str) -> None:
        """Hands back all that it has had from there. To acknowledge them afterwards does nothing."""
        self._send_acks()
        for tag in [tag for tag, its_queue in self._unacked.items() if its_queue == queue]:
            del self._unacked[tag]
            if self._usable:
                self._channel.basic_nack(tag)

    @property
    def _usable(self) -> bool:
        return not self.lost.done() and self._channel.is_open

    def _ack(self, tag: int) -> None:
        if not self._to_ack:
            self._loop.call_soon(self._send_acks)
        self._to_ack.add(tag)

    def _send_acks(self) -> None:
        """One frame does for all that are older than the oldest message in hand."""
        tags, self._to_ack = {tag for tag in self._to_ack if self._unacked.pop(tag, None)}, set()
        # A tag dies with its channel, and the broker then delivers the message again.
        if tags and self._usable:
            oldest = min(self._unacked, default=math.inf)
            if older := [tag for tag in tags if tag < oldest]:
                self._channel.basic_ack(max(older), multiple=True)
            for tag in tags.difference(older):
                self._channel.basic_ack(tag)

    def _connect(self, done: Callable[[Any], None]) -> None:
        def on_closed(_connection: object, error: BaseException) -> None:
            self._lose(_describe(error))
            self._closed.set()

        self._connection = AsyncioConnection(self._parameters, done, on_closed, on_closed, self._loop)

    async def _step(self, start: Callable[..., object]) -> Any:
        reply: asyncio.Future[Any] = self._loop.create_future()
        if not self.lost.done():
            start(reply.set_result)
            await asyncio.wait([reply, self.lost], return_when=asyncio.FIRST_COMPLETED)
        if self.lost.done():
            raise Outage(self.lost.result())
        return reply.result()

    def _on_confirm(self, frame: Any) -> None:
        method = frame.method
        if not isinstance(method, pika.spec.Basic.Ack):
            self._lose("it refused a message")
            return
        # Confirms can come out of order when messages went to different queues.
        for tags, confirmed in self._unconfirmed:
            if method.multiple:
                tags.difference_update([tag for tag in tags if tag <= method.delivery_tag])
            else:
                tags.discard(method.delivery_tag)
            if not tags and not confirmed.done():
                confirmed.set_result(True)
        while self._unconfirmed and not self._unconfirmed[0][0]:
            self._unconfirmed.popleft()

    def _on_blocked(self, blocked: bool, *_: object) -> None:
        self.blocked = blocked

    def _lose(self, reason: str) -> None:
        if not self.lost.done():
            self.lost.set_result(reason)
        while self._unconfirmed:
            if not (confirmed := self._unconfirmed.popleft()[1]).done():
                confirmed.set_result(False)


def _describe(error: BaseException) -> str:
    """The cause that pika has wrapped in layers of its own exceptions."""
    inner = getattr(error, "exceptions", None) or [getattr(error, "exception", None), *error.args]
    for cause in inner:
        if isinstance(cause, BaseException):
            return _describe(cause)
    if "timed out" in str(error) or "Timeout" in type(error).__name__:
        return "it did not answer in time"
    if "ACCESS_REFUSED" in str(error):
        return "it refused the user name or password"
    if "NOT_ALLOWED" in str(error):
        return "its virtual host is missing, or closed to this user"
    return getattr(error, "reply_text", None) or getattr(error, "strerror", None) or str(error) or repr(error)

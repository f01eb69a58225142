"""Queues in RabbitMQ, across any number of lost connections."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import pika

from mole.broker import Delivery, Handler, serialization
from mole.broker.amqp_session import Session
from mole.broker.bundles import BUNDLED_QUEUES, BundleSize, bundles, shared_ack
from mole.broker.membership import Membership
from mole.certificates import tls_context
from mole.errors import BadInput, Outage
from mole.messages import QUEUES, Message, Order
from mole.runtime.concurrency import large_body_thread
from mole.runtime.outage_retry import OutageRetry
from mole.runtime.spool import LARGE_BODY
from mole.settings import Settings

log = logging.getLogger(__name__)

# With RabbitMQ's own 60 s, a worker that is cut off would be handed messages for two minutes.
_HEARTBEAT = 10
_GIVES_WAY_AFTER = 6  # by when the others have noticed an outage that is theirs too


class RabbitBroker:
    shared = True

    def __init__(
        self, url: str, settings: Settings, outage_retry: OutageRetry, membership: Membership | None = None
    ) -> None:
        self._membership = membership
        try:
            self._parameters = pika.URLParameters(url)
        except (ValueError, TypeError, SyntaxError, OSError) as error:  # it reads the files in ssl_options
            raise BadInput(f"MOLE_BROKER_URL: {error}") from None
        if self._parameters.ssl_options and "ssl_options=" not in url:
            self._parameters.ssl_options = pika.SSLOptions(tls_context())
        if self._parameters.heartbeat is None:
            self._parameters.heartbeat = _HEARTBEAT
        self._server = f"RabbitMQ at {self._parameters.host}:{self._parameters.port}"
        self._prefix = f"{settings.namespace}."
        self._max_message = settings.max_message
        self._bundle = BundleSize.of(settings)
        self._unsent: dict[tuple[str, float | None], tuple[list[bytes], asyncio.Task[None]]] = {}
        self._outage_retry = outage_retry
        self._session: Session | None = None
        self._connected = asyncio.Event()
        self._consumers: dict[str, tuple[Handler, int]] = {}

    @property
    def problem(self) -> str | None:
        if self._session and self._session.blocked:
            return f"{self._server} is short of memory or disk, and takes no messages"
        return self._outage_retry.problem

    async def check(self) -> None:
        await (await self._connect(stays=False)).close()

    async def run(self) -> None:
        while True:
            session = self._session = await self._outage_retry.call(self._connect)
            try:
                for queue in self._consumers:
                    self._subscribe(session, queue)
                self._connected.set()
                log.warning("lost %s: %s", self._server, await asyncio.shield(session.lost))
            finally:
                self._connected.clear()
                self._session = None
                await session.close()
            await asyncio.sleep(0.2)

    async def publish(self, queue: str, messages: Sequence[Message], ttl: float | None = None) -> None:
        packed = list(map(serialization.pack, messages))
        del messages  # they may be huge, so only their compressed form waits for the broker
        if queue in BUNDLED_QUEUES and max(map(len, packed), default=0) <= self._bundle.size:
            sending = self._send_in_bundles(queue, packed, ttl)
        else:  # whatever may be too large is refused here, where it fails no other caller
            sending = self._send(queue, [await self._encode_alone(each) for each in packed], ttl)
        del packed
        await sending

    def consume(self, queue: str, handler: Handler, prefetch: int) -> None:
        self._consumers[queue] = handler, prefetch
        if self._session:
            self._subscribe(self._session, queue)

    def cancel(self, queue: str) -> None:
        if self._consumers.pop(queue, None) and self._session:
            self._session.cancel(self._prefix + queue)

    async def give_way(self, queue: str, stuck_for: float) -> bool:
        if not (session := self._session):
            return False
        # Those that are well consume from an empty queue too, so that they can be counted.
        name, well = self._prefix + queue, f"{self._prefix}{queue}.well"
        with suppress(Outage):
            if stuck_for:
                session.cancel(well)
            elif not session.consumes(well):
                await session.count_consumers(well)  # which makes it
                session.consume(well, lambda *_: None, 1)
            if stuck_for >= _GIVES_WAY_AFTER and await session.count_consumers(well):
                session.cancel(name)
                session.requeue(name)
                return True
            if queue in self._consumers and not session.consumes(name):
                self._subscribe(session, queue)
        return False

    async def _encode_alone(self, packed: bytes) -> bytes:
        encode = partial(serialization.encode, [packed], self._max_message)
        return await large_body_thread().call(encode) if len(packed) > LARGE_BODY else encode()

    def _send_in_bundles(self, queue: str, packed: list[bytes], ttl: float | None) -> Awaitable[None]:
        if (queue, ttl) not in self._unsent:
            self._unsent[queue, ttl] = [], asyncio.create_task(self._send_unsent(queue, ttl))
        unsent, sent = self._unsent[queue, ttl]
        unsent += packed
        return asyncio.shield(sent)

    async def _send_unsent(self, queue: str, ttl: float | None) -> None:
        """All that was published in one pass of the event loop, so nothing waits for company."""
        unsent = bundles(self._unsent.pop((queue, ttl))[0], self._bundle)
        await self._send(queue, [serialization.encode(bundle, self._max_message) for bundle in unsent], ttl)

    async def _send(self, queue: str, bodies: Sequence[bytes], ttl: float | None) -> None:
        started = time.monotonic()
        while bodies:
            await self._connected.wait()
            left = None if ttl is None else ttl - (time.monotonic() - started)
            if left is not None and left <= 0:
                return
            if self._session and await self._session.publish(self._prefix + queue, bodies, left):
                return
            # An unconfirmed message may have arrived, and a second copy of an order would be
            # a second request. If it did not arrive, its lease brings the task back.
            if QUEUES[queue] is Order:
                return
            await asyncio.sleep(0.1)

    async def _connect(self, *, stays: bool = True) -> Session:
        session = Session(self._parameters)
        try:
            await session.open(self._prefix + queue for queue in QUEUES)
            if self._membership:
                await self._membership.join(session, self._prefix, self._server, stays=stays)
        except BaseException as error:
            is_its_fault = session.lost.done()  # and not the database's
            await session.close()
            if isinstance(error, Outage) and is_its_fault:
                raise Outage(f"cannot reach {self._server}: {error}") from None
            raise
        return session

    def _subscribe(self, session: Session, queue: str) -> None:
        handler, prefetch = self._consumers[queue]

        def receive(body: bytes, ack: Callable[[], None], redelivered: bool) -> None:
            messages = serialization.decode(body)
            if set(map(type, messages)) == {QUEUES[queue]}:
                ack_one = shared_ack(ack, len(messages))
                for message in messages:
                    handler(Delivery(message, ack_one, redelivered))
            else:
                log.warning("dropped a message in %s that is not Mole's", self._prefix + queue)
                ack()

        session.consume(self._prefix + queue, receive, prefetch)

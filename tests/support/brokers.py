"""Running a broker around a scenario."""

import asyncio

from mole.broker.rabbitmq import RabbitBroker
from mole.messages import HEARTBEAT_QUEUE
from mole.runtime.concurrency import until_first_ends
from mole.runtime.outage_retry import OutageRetry
from mole.settings import Settings


def rabbit(url, namespace, **settings):
    return RabbitBroker(url, Settings(namespace=namespace, **settings), OutageRetry())


def run(broker, scenario):
    asyncio.run(asyncio.wait_for(until_first_ends(broker.run(), scenario()), 30))


def listen(broker, queue=HEARTBEAT_QUEUE, prefetch=100):
    deliveries = asyncio.Queue()
    broker.consume(queue, deliveries.put_nowait, prefetch)
    return deliveries

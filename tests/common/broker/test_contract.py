"""What both brokers must do alike."""

import asyncio
import random
import threading
import tracemalloc

import pytest

from mole.broker import serialization
from mole.broker.memory import MemoryBroker
from mole.errors import MessageTooLarge
from mole.messages import HEARTBEAT_QUEUE, REPORT_QUEUE, Done, Failed, Heartbeat, Offer, Reports, Returned
from mole.runtime.concurrency import large_body_thread, until_first_ends
from mole.runtime.reporter import Reporter
from tests.support.brokers import listen, rabbit, run
from tests.support.namespaces import delete_queues


@pytest.fixture
def broker(request, size, namespace):
    return rabbit(request.getfixturevalue("broker_url"), namespace) if size == "cluster" else MemoryBroker()


def beats(*names):
    return [Heartbeat("fetcher", name) for name in names]


def test_messages_wait_for_a_consumer_and_come_in_order_within_its_prefetch(broker):
    async def scenario():
        await broker.publish(HEARTBEAT_QUEUE, beats("a", "b", "c" * 10_000))
        deliveries = listen(broker, prefetch=2)
        first, second = await deliveries.get(), await deliveries.get()
        await asyncio.sleep(0.2)
        assert deliveries.empty()
        first.ack()
        third = await deliveries.get()
        assert [first.message, second.message, third.message] == beats("a", "b", "c" * 10_000)

    run(broker, scenario)


def test_a_message_that_nobody_takes_in_time_is_dropped(broker):
    async def scenario():
        await broker.publish(HEARTBEAT_QUEUE, beats("connected"))
        await broker.publish(HEARTBEAT_QUEUE, beats("stale"), ttl=0.05)
        await broker.publish(HEARTBEAT_QUEUE, beats("fresh"), ttl=30)
        await asyncio.sleep(0.3)
        deliveries = listen(broker)
        assert [(await deliveries.get()).message.worker for _ in range(2)] == ["connected", "fresh"]

    run(broker, scenario)


def test_a_cancelled_consumer_leaves_messages_for_the_next(broker):
    async def scenario():
        first = listen(broker)
        await broker.publish(HEARTBEAT_QUEUE, beats("a"))
        (await first.get()).ack()
        broker.cancel(HEARTBEAT_QUEUE)
        await broker.publish(HEARTBEAT_QUEUE, beats("b"))
        assert (await listen(broker).get()).message.worker == "b" and first.empty()

    run(broker, scenario)


def test_a_huge_message_is_compressed_off_the_loop_and_only_that_form_waits(monkeypatch):
    threads, encode = [], serialization.encode
    monkeypatch.setattr(
        serialization, "encode", lambda *given: threads.append(threading.current_thread()) or encode(*given)
    )

    async def memory_while_waiting():
        never_connected = rabbit("amqp://127.0.0.1", "test")
        publishing = asyncio.create_task(never_connected.publish(HEARTBEAT_QUEUE, beats("x" * 2**24)))
        for _ in range(2):
            await asyncio.sleep(0)
            await large_body_thread().call(int)
        assert not publishing.done()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert asyncio.run(memory_while_waiting()) < 2**22
    finally:
        tracemalloc.stop()
    assert threads and threading.main_thread() not in threads


@pytest.mark.cluster
def test_acknowledgements_that_are_sent_together_skip_the_messages_still_in_hand(broker_url, namespace):
    first, second = rabbit(broker_url, namespace), rabbit(broker_url, namespace)

    async def acknowledge_some():
        await first.publish(HEARTBEAT_QUEUE, beats(*"abcdef"))
        deliveries = listen(first)
        for delivery in reversed([await deliveries.get() for _ in range(6)]):
            if delivery.message.worker not in "ce":
                delivery.ack()
        await asyncio.sleep(0)
        await first.publish(HEARTBEAT_QUEUE, beats("g"))  # whose confirmation follows the acknowledgements

    async def take_the_rest():
        deliveries = listen(second)
        assert [(await deliveries.get()).message.worker for _ in range(3)] == ["c", "e", "g"]

    run(first, acknowledge_some)
    run(second, take_the_rest)


@pytest.mark.cluster
def test_what_a_lost_consumer_had_not_acknowledged_comes_again_marked(broker_url, namespace):
    first, second = rabbit(broker_url, namespace), rabbit(broker_url, namespace)

    async def take_without_acknowledging():
        await first.publish(HEARTBEAT_QUEUE, beats("a"))
        assert not (await listen(first).get()).redelivered

    async def take_again():
        assert (await listen(second).get()).redelivered

    run(first, take_without_acknowledging)
    run(second, take_again)


@pytest.mark.cluster
def test_deleted_queues_are_declared_again_and_the_message_is_not_lost(broker_url, namespace):
    broker = rabbit(broker_url, namespace)

    async def scenario():
        await broker.publish(HEARTBEAT_QUEUE, beats("wiped"))
        await delete_queues(broker_url, namespace)
        await broker.publish(HEARTBEAT_QUEUE, beats("after"))
        assert (await listen(broker).get()).message.worker == "after"

    run(broker, scenario)


@pytest.mark.cluster
def test_a_report_that_is_too_large_fails_its_task_alone(broker_url, namespace):
    broker = rabbit(broker_url, namespace, max_message=5000)
    huge = Done(2, 2, offers=(Offer(b"key", "kind", None, row=random.Random(1).randbytes(9000)),))

    async def scenario():
        with pytest.raises(MessageTooLarge):
            await broker.publish(REPORT_QUEUE, [Reports([huge])])
        await broker.publish(HEARTBEAT_QUEUE, beats("a", "b", "c"))
        reporter, answered, deliveries = (
            Reporter(broker, "processor"),
            listen(broker),
            listen(broker, REPORT_QUEUE),
        )
        for report in Returned(1, 1), huge, Returned(3, 3):
            reporter.report(report, (await answered.get()).ack)
        await until_first_ends(reporter.run(), reporter.leave())
        reports = [report for _ in range(3) for report in (await deliveries.get()).message.reports]
        assert [type(report) for report in reports] == [Returned, Returned, Failed]
        assert "MOLE_MAX_MESSAGE" in reports[2].reason and reports[2].task == 2

    run(broker, scenario)

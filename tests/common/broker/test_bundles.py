"""Several messages in one of RabbitMQ's."""

import asyncio
import random
import tracemalloc
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.broker.bundles import BundleSize, bundles
from mole.errors import MessageTooLarge
from mole.messages import FETCH_QUEUES, PROCESS_QUEUE, Body, Job, Order, Page
from mole.settings import Settings
from tests.support.brokers import listen, rabbit, run
from tests.support.namespaces import queue_depths


def job(task):
    return Job(task, 1, b"key", b"rules", "kind", None, None, (), (), 0)


def page(task, size=0):
    return Page(job(task), Body("https://example.com/", random.Random(task).randbytes(size)))


def order(task):
    return Order(job(task), "https://example.com/", 0, 0)


async def take(deliveries, count):
    return [await deliveries.get() for _ in range(count)]


@given(st.lists(st.binary(min_size=1, max_size=12)), st.integers(1, 4), st.integers(1, 20))
def test_bundles_keep_the_order_and_are_as_full_as_their_limits_allow(packed, messages, size):
    def fits(bundle):
        return len(bundle) <= messages and sum(map(len, bundle)) <= size

    made = list(bundles(packed, BundleSize(messages, size)))
    assert list(chain(*made)) == packed and all(made)
    assert all(fits(bundle) or len(bundle) == 1 for bundle in made)
    assert not any(fits([*bundle, following[0]]) for bundle, following in pairwise(made))


def test_a_small_window_or_message_limit_makes_smaller_bundles():
    assert BundleSize.of(Settings(window=4096)) == (16, 512 * 1024)
    assert BundleSize.of(Settings(window=128, max_message=5000)) == (4, 2500)
    assert BundleSize.of(Settings(window=16)).messages == 1


@pytest.mark.parametrize("size", [400_000, 800_000])
def test_pages_that_wait_for_the_broker_are_kept_only_in_compressed_form(size):
    broker = rabbit("amqp://localhost", "never-connected")
    pages = [Page(job(task), Body("https://example.com/", b"a" * size)) for task in range(10)]

    async def held_while_waiting():
        tracemalloc.start()
        try:
            calls = [asyncio.create_task(broker.publish(PROCESS_QUEUE, [each])) for each in pages]
            assert not (await asyncio.wait(calls, timeout=0.05))[0]
            return tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    assert asyncio.run(held_while_waiting()) < 3 * size


@pytest.mark.cluster
@pytest.mark.parametrize(("queue", "make"), [(PROCESS_QUEUE, page), (FETCH_QUEUES["http"], order)])
def test_what_is_published_at_one_moment_travels_together(broker_url, namespace, queue, make):
    broker = rabbit(broker_url, namespace)
    messages = list(map(make, range(20)))

    async def scenario():
        await asyncio.gather(*(broker.publish(queue, [each]) for each in messages))
        assert (await asyncio.to_thread(queue_depths, broker_url, namespace))[queue] == 2
        assert [each.message for each in await take(listen(broker, queue), 20)] == messages

    run(broker, scenario)


@pytest.mark.cluster
def test_a_bundle_comes_again_unless_all_of_it_was_acknowledged(broker_url, namespace):
    first, second = rabbit(broker_url, namespace), rabbit(broker_url, namespace)

    async def finish_all_but_one():
        await first.publish(PROCESS_QUEUE, [page(1), page(2)])
        await first.publish(PROCESS_QUEUE, [page(3), page(4)])
        for delivery in (await take(listen(first, PROCESS_QUEUE), 4))[:3]:
            delivery.ack()
        await first.publish(PROCESS_QUEUE, [page(5)])  # whose confirmation follows the acknowledgements

    async def take_the_rest():
        again = await take(listen(second, PROCESS_QUEUE), 3)
        assert [each.message.job.task for each in again] == [3, 4, 5]
        assert again[0].redelivered and again[1].redelivered

    run(first, finish_all_but_one)
    run(second, take_the_rest)


@pytest.mark.cluster
def test_a_page_that_is_too_large_or_is_given_up_on_takes_no_other_with_it(broker_url, namespace):
    broker = rabbit(broker_url, namespace, max_message=5000)
    pages = [page(1, 2000), page(2, 9000), page(3, 2000), page(4, 4000), page(5, 2000)]

    async def scenario():
        calls = [asyncio.create_task(broker.publish(PROCESS_QUEUE, [each])) for each in pages]
        asyncio.get_running_loop().call_soon(calls[0].cancel)
        _, refused, *others = await asyncio.gather(*calls, return_exceptions=True)
        assert isinstance(refused, MessageTooLarge) and others == [None] * 3
        arrived = await take(listen(broker, PROCESS_QUEUE), 4)
        assert sorted(each.message.job.task for each in arrived) == [1, 3, 4, 5]

    run(broker, scenario)


@pytest.mark.cluster
def test_a_browser_is_handed_no_more_orders_than_it_has_slots(broker_url, namespace):
    broker, queue = rabbit(broker_url, namespace), FETCH_QUEUES["browser"]

    async def scenario():
        await broker.publish(queue, list(map(order, range(5))))
        await take(deliveries := listen(broker, queue, prefetch=2), 2)
        await asyncio.sleep(0.2)
        assert deliveries.empty()

    run(broker, scenario)

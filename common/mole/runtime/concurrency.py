"""Small asyncio helpers that every service needs."""

import asyncio
import queue
import signal
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
_Call = tuple[Callable[[], Any], asyncio.Future[Any]]


class WorkerThread:
    """One thread for a service's blocking calls, which would starve the broker's heartbeats on the loop.

    Unlike an executor's threads it is a daemon, so a server that never answers cannot hold up exit.
    """

    def __init__(self, name: str) -> None:
        self._calls: queue.SimpleQueue[_Call | None] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    async def call(self, function: Callable[[], T]) -> T:
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._calls.put((function, future))
        return await future

    async def close(self, last: Callable[[], object]) -> None:
        """Runs `last` after the calls before it, and waits for that only briefly."""
        finished = asyncio.ensure_future(self.call(last))
        await asyncio.wait([finished], timeout=1)
        finished.cancel()
        self.stop()

    def stop(self) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        while call := self._calls.get():
            function, future = call
            if not future.cancelled():
                try:
                    _resolve(future, future.set_result, function())
                except BaseException as error:
                    _resolve(future, future.set_exception, error)
            del call, function, future  # or the result would stay in memory until the next call


def _resolve(future: asyncio.Future[Any], setter: Callable[[Any], None], outcome: object) -> None:
    """From another thread, in fewer steps than `asyncio.wrap_future` takes."""

    def unless_cancelled() -> None:
        if not future.cancelled():
            setter(outcome)

    with suppress(RuntimeError):  # the loop has closed
        future.get_loop().call_soon_threadsafe(unless_cancelled)


@cache
def large_body_thread() -> WorkerThread:
    """Compresses and decompresses large bodies. With one for both, no step can run ahead and fill memory."""
    return WorkerThread("large bodies")


async def in_own_thread(function: Callable[[], T]) -> T:
    """For a single call that may hang."""
    thread = WorkerThread("call")
    try:
        return await thread.call(function)
    finally:
        thread.stop()


def stop_signal() -> asyncio.Event:
    """Set by Ctrl-C or SIGTERM."""
    stop = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


async def wait_for_event(event: asyncio.Event, timeout: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await event.wait()


async def until_first_ends(*coroutines: Coroutine[Any, Any, T]) -> T:
    """Runs the coroutines together until one returns or raises, cancels the others, and gives its result."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    results = [task.result() for task in ended]  # of several that end together, any may have raised
    return results[0]

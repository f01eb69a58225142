"""Several of Mole's messages in one of RabbitMQ's, since each of those costs a tenth of a page. No I/O."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mole.messages import FETCH_QUEUES, PROCESS_QUEUE
from mole.settings import Settings

# RabbitMQ's prefetch counts bundles. So these are the queues where the scheduler's window is the real
# bound, as one worker can carry it all. A browser or a device must be handed no more than its few slots.
BUNDLED_QUEUES = frozenset({FETCH_QUEUES["http"], PROCESS_QUEUE})

_MOST_MESSAGES = 16
_MOST_BYTES = 512 * 1024
_LEAST_IN_A_WINDOW = 32  # so that there are enough to go round the workers


class BundleSize(NamedTuple):
    messages: int
    size: int  # in bytes

    @classmethod
    def of(cls, settings: Settings) -> "BundleSize":
        messages = min(_MOST_MESSAGES, max(1, settings.window // _LEAST_IN_A_WINDOW))
        return cls(messages, min(_MOST_BYTES, settings.max_message // 2))


def bundles(packed: Iterable[bytes], most: BundleSize) -> Iterator[list[bytes]]:
    """Keeps their order. One that is over the size goes alone."""
    bundle: list[bytes] = []
    size = 0
    for message in packed:
        size += len(message)
        if bundle and (len(bundle) == most.messages or size > most.size):
            yield bundle
            bundle, size = [], len(message)
        bundle.append(message)
    if bundle:
        yield bundle


def shared_ack(ack: Callable[[], None], messages: int) -> Callable[[], None]:
    """To be called once for each message of a bundle. The last call acknowledges it."""

    def ack_one() -> None:
        nonlocal messages
        messages -= 1
        if not messages:
            ack()

    return ack_one

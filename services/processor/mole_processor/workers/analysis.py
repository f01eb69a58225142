"""Running an analysis of untrusted pages in a child process, under the limits of reading them."""

from typing import TypeVar, get_type_hints

import msgspec
from msgspec import structs

from mole.errors import PageError
from mole.settings import Settings
from mole_processor.workers.protocol import Analysis, Answer, Call, Limits, Unreadable
from mole_processor.workers.supervision import Child, Overrun

T = TypeVar("T")

_decode = msgspec.msgpack.Decoder(Answer | Unreadable).decode


async def analyze(analysis: Analysis[T], settings: Settings) -> T:
    """Raises PageError if it fails or passes a limit. It has a child of its own, so no page waits for it."""
    limits, sort = Limits.of(settings), type(analysis)
    limits = structs.replace(limits, seconds=limits.seconds * analysis.readings)
    child: Child[Answer | Unreadable] = Child(limits, settings.extract_memory, _decode)
    try:
        await child.send([Call(sort.__module__, sort.__name__, msgspec.msgpack.encode(analysis))])
        _, result = await child.receive()
    finally:
        await child.stop()
    if isinstance(result, Answer):
        answer: T = msgspec.msgpack.decode(result.packed, type=get_type_hints(sort.run)["return"])
        return answer
    raise PageError(result.reason, retry=not isinstance(result, Overrun) and result.retry)

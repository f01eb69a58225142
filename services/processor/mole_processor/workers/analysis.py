"""Running an analysis of untrusted pages in a child process, under the limits of reading them."""

from contextlib import aclosing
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
    limits = Limits.of(settings)
    limits = structs.replace(limits, seconds=limits.seconds * analysis.readings)
    async with aclosing(Analyzer(settings, limits)) as analyzer:
        return await analyzer.run(analysis)


class Analyzer:
    """One child for a series of analyses, by default each with the limits of one page."""

    def __init__(self, settings: Settings, limits: Limits | None = None) -> None:
        self._child = Child[Answer | Unreadable](
            limits or Limits.of(settings), settings.extract_memory, _decode
        )

    async def run(self, analysis: Analysis[T]) -> T:
        sort = type(analysis)
        await self._child.send([Call(sort.__module__, sort.__name__, msgspec.msgpack.encode(analysis))])
        _, result = await self._child.receive()
        if isinstance(result, Answer):
            answer: T = msgspec.msgpack.decode(result.packed, type=get_type_hints(sort.run)["return"])
            return answer
        raise PageError(result.reason, retry=not isinstance(result, Overrun) and result.retry)

    async def aclose(self) -> None:
        await self._child.stop()

"""A site's rate, burst and concurrency: the strictest that any of its sources states. No I/O."""

from collections.abc import Collection
from typing import NamedTuple

from mole.spec.model import DEFAULT_BURST, DEFAULT_CONCURRENCY, DEFAULT_RATE, Source


class Limits(NamedTuple):
    rate: float  # in one source's limits, each of these three is 0 unless it is stated
    burst: int
    concurrency: int
    has_plain_pages: bool
    obeys_robots: bool
    has_a_topic: bool

    @classmethod
    def of(cls, source: Source) -> "Limits":
        stated = source.rate or 0, source.burst or 0, source.concurrency or 0
        return cls(
            *stated, bool(source.enabled) and "http" in source.backends, source.robots, bool(source.topic)
        )

    @classmethod
    def strictest(cls, stated: Collection["Limits"]) -> "Limits":
        return cls(
            min((each.rate for each in stated if each.rate), default=DEFAULT_RATE),
            min((each.burst for each in stated if each.burst), default=DEFAULT_BURST),
            min((each.concurrency for each in stated if each.concurrency), default=DEFAULT_CONCURRENCY),
            any(each.has_plain_pages for each in stated),
            any(each.obeys_robots for each in stated),
            any(each.has_a_topic for each in stated),
        )


DEFAULT_LIMITS = Limits.strictest(())

"""What a source's polls have taught, and when the next is due. No I/O."""

import math
from typing import Literal

from msgspec import Struct, field

from mole.keys import fingerprint
from mole.source_history.adaptive_interval import AdaptiveInterval
from mole.source_history.list_record import ListRecord, reading_of
from mole.spec.model import AUTO, Source

_ROUNDING = 1e-3
_LONGEST_TICK = 1
_FAILURES_FORGIVEN = 2
_MOST_DOUBLINGS = 5
_CHECK_A_MOVE_EVERY = 16  # polls
_LONGEST_BACK_OFF = 86_400
_SPREAD, _FIRST_SPREAD = 0.15, 0.5  # the share by which a learnt wait may be shorter or longer


class Move(Struct, frozen=True, array_like=True):
    old: str
    new: str


class PageShape(Struct, frozen=True, array_like=True):
    """What a source's URL gave when it last worked."""

    url: str
    name: Literal["feed", "web page", "front page"]


class PollRecord(Struct, omit_defaults=True):
    failures: int = 0  # polls in a row
    move: Move | None = None
    gone: str | None = None  # why Mole has paused the source
    times_gone: int = 0  # in a row
    max_age: float = 0
    ttl: float = 0
    adaptive_interval: AdaptiveInterval | None = field(default=None, name="rhythm")
    polls_since_move: int = 0
    first_poll: int | None = None  # its number, or 0 if the source had documents before
    shape: PageShape | None = None
    successor: str | None = None  # that its feed names
    turned_over_at: float | None = None  # when a poll last found none of the items that it knew
    list_record: ListRecord | None = None

    def list_of(self, source: Source) -> ListRecord | None:
        record = self.list_record
        return record if record and record.reading == reading_of(source) and not source.pages else None

    def moved_to(self, source: Source) -> str | None:
        return self.move.new if self.move and self.move.old == source.url else None

    def url_to_poll(self, source: Source) -> str | None:
        """A move can be a mistake, so the old URL is asked now and then: often, while the new fails."""
        polls = self.polls_since_move
        is_checked = polls in (2, 4, 8) or (polls and not polls % _CHECK_A_MOVE_EVERY)
        return source.url if self.failures % 2 or is_checked else self.moved_to(source) or source.url

    def note_answer(self, source: Source, now: float) -> None:
        self.failures = self.times_gone = 0
        if source.every == AUTO:
            self.adaptive_interval = self.adaptive_interval or AdaptiveInterval()
            self.adaptive_interval.note_poll(now, source.auto_range[0])
        else:
            self.adaptive_interval = None

    def note_news(self, count: int) -> None:
        if self.adaptive_interval:
            self.adaptive_interval.note_items(count)

    @property
    def is_backing_off(self) -> bool:
        return self.failures > _FAILURES_FORGIVEN

    def next_tick(self, source: Source, last: float) -> float:
        """Polls cost less if they share a turn. Ticks are powers of two, so those of all sources coincide."""
        shortest_wait = source.auto_range[0] if source.every == AUTO else source.interval
        tick = math.ldexp(1, math.floor(math.log2(min(_LONGEST_TICK, shortest_wait / 4))))
        return math.ceil(self.next_at(source, last) / tick) * tick

    def next_at(self, source: Source, last: float) -> float:
        wait = self._learnt_wait(source, last) if source.every == AUTO else _wait_for_its_slot(source, last)
        if self.is_backing_off:
            usual = wait if source.every == AUTO else source.interval
            longer = usual * 2 ** min(self.failures - _FAILURES_FORGIVEN, _MOST_DOUBLINGS)
            longest = source.interval if source.every == AUTO else _LONGEST_BACK_OFF
            wait = max(wait, min(longer, longest) * (1 - _SPREAD * _chance(source.name, last)))
        return last + wait

    def _learnt_wait(self, source: Source, last: float) -> float:
        least, most = source.auto_range
        learnt = self.adaptive_interval or AdaptiveInterval()
        wait = learnt.wait(last, least, most)
        fresh_for = max(self.max_age, self.ttl)
        least = max(least, fresh_for if fresh_for < most else most * (1 - _SPREAD))
        wait, spread = max(wait, least), _SPREAD if learnt.looked_before else _FIRST_SPREAD
        earliest, latest = max(least, wait * (1 - spread)), min(most, wait * (1 + spread))
        return earliest + (latest - earliest) * _chance(source.name, last)


def _wait_for_its_slot(source: Source, last: float) -> float:
    """Each source has its own place in the interval, by its name, so those added together drift apart.

    It gets there in one or two waits, none longer than the interval or shorter than half of it.
    """
    interval = source.interval
    late = (last - _chance(source.name) * interval + _ROUNDING) % interval - _ROUNDING
    return interval - max(late, 0) / (1 if late <= interval / 2 + _ROUNDING else 2)


def _chance(name: str, at: float = 0) -> float:
    """From 0 to 1. It is the same in every process, so a restart or `mole status` comes to the same time."""
    return fingerprint(f"{name} {at:.3f}") % 2**32 / 2**32

"""`every: auto` beside one fixed interval, on a fake clock: `python -m benchmarks.revisits`.

It drives the scheduler's own policy. The fixed interval is chosen afterwards, to make as many requests.
"""

import argparse
import math
import random
from bisect import bisect_left
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

from mole.source_history.poll_record import PollRecord
from mole.spec.model import AUTO, Source

HOUR, DAY = 3600, 86_400
SIGMA = 2
BURST_ITEMS, BURST_LASTS = 8, HOUR  # on average
WORKING_DAY = 8 * HOUR


class Comparison(NamedTuple):
    requests: int
    fixed_interval: float
    auto_delay: float
    fixed_delay: float

    @property
    def ratio(self) -> float:
        return self.auto_delay / self.fixed_delay


def steady(rate: float, end: float, chance: random.Random) -> Iterator[float]:
    at = 0.0
    while (at := at + chance.expovariate(rate)) < end:
        yield at


def bursty(rate: float, end: float, chance: random.Random) -> Iterator[float]:
    for start in steady(rate / BURST_ITEMS, end, chance):
        lasts = chance.expovariate(1 / BURST_LASTS)
        yield from (start + at for at in steady(BURST_ITEMS / BURST_LASTS, lasts, chance))


def daily(rate: float, end: float, chance: random.Random) -> Iterator[float]:
    """Only within its own eight hours of each day."""
    opens = chance.uniform(0, DAY)
    return (at for at in steady(rate * DAY / WORKING_DAY, end, chance) if (at - opens) % DAY < WORKING_DAY)


def dead(rate: float, end: float, chance: random.Random) -> Iterator[float]:
    return iter(())


Habit = Callable[[float, float, random.Random], Iterator[float]]
HABITS: list[Habit] = [dead, *[steady, bursty, daily] * 3]


def auto_polls(name: str, items: list[float], end: float) -> list[float]:
    """The last is past the end."""
    source, record, polls, seen = Source(name, every=AUTO), PollRecord(), [0.0], 0
    while (now := polls[-1]) < end:
        found = bisect_left(items, now) - seen
        record.note_answer(source, now)
        record.note_news(found)
        seen += found
        polls.append(record.next_at(source, now))
    return polls


def compare(sources: int, days: float, items_a_day: float, seed: int) -> Comparison:
    """`items_a_day` is the median source's. All start unknown, and the time spent learning counts."""
    chance, end = random.Random(seed), days * DAY
    rates = [chance.lognormvariate(math.log(items_a_day / DAY), SIGMA) for _ in range(sources)]
    timelines = [
        sorted(at for at in HABITS[number % len(HABITS)](rate, end, chance) if at < end)
        for number, rate in enumerate(rates)
    ]
    requests, delays = 0, []
    for number, items in enumerate(timelines):
        polls = auto_polls(f"source {number}", items, end)
        requests += len(polls) - 1
        delays += [polls[bisect_left(polls, at)] - at for at in items]
    interval = sources * end / requests
    phases = [chance.uniform(0, interval) for _ in timelines]
    fixed = fmean(
        (phase - at) % interval for phase, items in zip(phases, timelines, strict=True) for at in items
    )
    return Comparison(requests, interval, fmean(delays), fixed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=1000)
    parser.add_argument("--days", type=float, default=30)
    parser.add_argument(
        "--items-a-day", type=float, nargs="+", default=[0.2, 1, 5], help="of the median source"
    )
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("items a day  seed   requests  fixed interval  its delay  auto's delay  ratio")
    for items_a_day in options.items_a_day:
        for seed in range(options.seeds):
            found = compare(options.sources, options.days, items_a_day, seed)
            print(
                f"{items_a_day:11g} {seed:5} {found.requests:10,} {found.fixed_interval / 60:11.1f} min"
                f" {found.fixed_delay / 60:6.1f} min {found.auto_delay / 60:9.1f} min {found.ratio:6.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""The pages that wait to be read, in two lanes, so that heavy ones hold up no others. No I/O."""

from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mole.messages import Body, Job
from mole.runtime.spool import Spool
from mole.urls import origin_of
from mole_processor.workers.protocol import Result

_BATCH_PAGES = 32
_BATCH_BYTES = 2**20
_LARGE = 2 * 2**20
_MOST_REMEMBERED = 1000

Family = tuple[str, str]  # a site and a kind: their pages tend to be alike


@dataclass(slots=True, eq=False)
class Work:
    job: Job
    body: Body  # without its content
    content: Spool
    done: Callable[[Result], None]
    came_at: float = 0

    @property
    def family(self) -> Family:
        return origin_of(self.body.url).site, self.job.kind


class WorkQueues:
    def __init__(self) -> None:
        self.light: deque[Work] = deque()
        self.heavy: dict[Family, deque[Work]] = {}
        self._heavy_families: OrderedDict[Family, None] = OrderedDict()

    def next_light(self) -> list[Work]:
        """A batch, which may be empty: what is known to be heavy changes lanes on the way."""
        batch: list[Work] = []
        size = 0
        while self.light and len(batch) < _BATCH_PAGES and size < _BATCH_BYTES:
            work = self.light.popleft()
            if work.content.size > _LARGE or (self._heavy_families and work.family in self._heavy_families):
                self.heavy.setdefault(work.family, deque()).append(work)
            else:
                batch.append(work)
                size += work.content.size
        return batch

    def next_heavy(self) -> Work:
        """The families take turns."""
        family = next(iter(self.heavy))
        waiting = self.heavy.pop(family)
        work = waiting.popleft()
        if waiting:
            self.heavy[family] = waiting
        return work

    def put_back(self, batch: Sequence[Work]) -> None:
        self.light.extendleft(reversed(batch))

    def found_heavy(self, work: Work) -> None:
        """Its family follows it, or each of them would cost the light lane a child."""
        self._heavy_families[work.family] = None
        if len(self._heavy_families) > _MOST_REMEMBERED:
            self._heavy_families.popitem(last=False)
        self.heavy.setdefault(work.family, deque()).append(work)

    def found_light(self, work: Work) -> None:
        if work.family in self._heavy_families:
            del self._heavy_families[work.family]
            self.light += self.heavy.pop(work.family, ())

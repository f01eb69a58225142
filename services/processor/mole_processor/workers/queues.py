"""The pages that wait to be read, in two queues, so that heavy ones hold up no others. No I/O."""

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

SiteAndKind = tuple[str, str]  # such pages tend to be alike


@dataclass(slots=True, eq=False)
class QueuedPage:
    job: Job
    body: Body  # without its content
    content: Spool
    done: Callable[[Result, Spool], None]
    queued_at: float = 0

    @property
    def size(self) -> int:
        return self.body.plain_size or self.content.size

    @property
    def site_and_kind(self) -> SiteAndKind:
        return origin_of(self.body.url).site, self.job.kind


class PageQueues:
    def __init__(self) -> None:
        self.light: deque[QueuedPage] = deque()
        self.heavy: dict[SiteAndKind, deque[QueuedPage]] = {}
        self._known_heavy: OrderedDict[SiteAndKind, None] = OrderedDict()

    def next_light(self) -> list[QueuedPage]:
        """A batch, which may be empty: what is known to be heavy moves to the other queue on the way."""
        batch: list[QueuedPage] = []
        size = 0
        while self.light and len(batch) < _BATCH_PAGES and size < _BATCH_BYTES:
            page = self.light.popleft()
            if page.size > _LARGE or (self._known_heavy and page.site_and_kind in self._known_heavy):
                self.heavy.setdefault(page.site_and_kind, deque()).append(page)
            else:
                batch.append(page)
                size += page.size
        return batch

    def next_heavy(self) -> QueuedPage:
        """Each site and kind takes its turn."""
        site_and_kind = next(iter(self.heavy))
        waiting = self.heavy.pop(site_and_kind)
        page = waiting.popleft()
        if waiting:
            self.heavy[site_and_kind] = waiting
        return page

    def put_back(self, batch: Sequence[QueuedPage]) -> None:
        self.light.extendleft(reversed(batch))

    def found_heavy(self, page: QueuedPage) -> None:
        """Pages of its site and kind follow it, or each would kill a light child."""
        self._known_heavy[page.site_and_kind] = None
        if len(self._known_heavy) > _MOST_REMEMBERED:
            self._known_heavy.popitem(last=False)
        self.heavy.setdefault(page.site_and_kind, deque()).append(page)

    def found_light(self, page: QueuedPage) -> None:
        if page.site_and_kind in self._known_heavy:
            del self._known_heavy[page.site_and_kind]
            self.light += self.heavy.pop(page.site_and_kind, ())

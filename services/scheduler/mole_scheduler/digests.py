"""Pages that several URLs have given alike: copies of one item, and error pages that no item should keep."""

import re
from collections.abc import Iterable

from mole.messages import Digest
from mole.spec.model import AUTO_ARTICLE
from mole.url_spellings import bare_address
from mole_scheduler.catalogue import Catalogue
from mole_scheduler.dedup import add_source
from mole_scheduler.stats import Stats
from mole_scheduler.task import Task
from mole_scheduler.task_store import TaskStore

_MOST_COMPARED = 20
_MOST_REMEMBERED = 20  # error pages, for each source


class Digests:
    def __init__(self, store: TaskStore, catalogue: Catalogue, stats: Stats) -> None:
        self._store = store
        self._catalogue = catalogue
        self._stats = stats

    def compare(self, task: Task, digest: Digest | None, now: float) -> list[Task]:
        """Takes what a task's fetch has given, and gives the tasks that have stored an error page."""
        task.digest = digest
        if not (digest and digest.text) or task.is_poll or task.deleted:
            return []
        alike = {
            other: other.digest
            for other in self._store.with_text(task, digest.text, _MOST_COMPARED)
            if other.digest
            and not other.deleted
            and other.kind == task.kind
            and self._share_a_scope(task, other)
        }
        if original := next((other for other in alike if _are_copies(task, other)), None):
            self._keep_one(task, original, now)
            return []
        # With no title, the digest is of a page that would replace other text.
        alike = {
            other: its
            for other, its in alike.items()
            if None in (its.title, digest.title) or its.title == digest.title
        } | {task: digest}
        if not _is_an_error_page(alike):
            return []
        has_one_title = len({each.title for each in alike.values()}) == 1
        self._remember(alike, digest.whole if has_one_title else digest.text)
        return [other for other, its in alike.items() if its.verdict == "stored"]

    def _share_a_scope(self, task: Task, other: Task) -> bool:
        subscriptions = map(self._catalogue.get, (task.source, other.source))
        is_shared = all(each and not each.source.scope(AUTO_ARTICLE) for each in subscriptions)
        return bool(other.sources) and (task.source == other.source or is_shared)

    def _keep_one(self, task: Task, earlier: Task, now: float) -> None:
        """The earlier document keeps its id, unless the same poll has found the canonical page."""
        assert task.digest and earlier.digest
        takes_over = task.digest.is_canonical and task.poll == earlier.poll and not earlier.leased
        kept, copy = (task, earlier) if takes_over else (earlier, task)
        for source in copy.sources:
            add_source(kept, source)
        copy.undo_page("copy")
        self._store.settle(earlier, now)

    def _remember(self, alike: dict[Task, Digest], page: int) -> None:
        for source in {task.source for task in alike}:
            history = self._stats.edit(source).history
            if page not in history.error_pages:
                history.error_pages = [*history.error_pages, page][-_MOST_REMEMBERED:]


def _are_copies(task: Task, other: Task) -> bool:
    one, two = task.digest, other.digest
    assert one and two
    are_stored = one.verdict == two.verdict == "stored" and other.has_document
    names_the_other = one.canonical is not None and one.canonical == two.canonical
    return are_stored and names_the_other and not (one.is_canonical and two.is_canonical)


def _is_an_error_page(alike: dict[Task, Digest]) -> bool:
    suspects = {task: digest for task, digest in alike.items() if digest.verdict != "copy"}
    limits = [2 if each.verdict == "refused" else each.limit for each in suspects.values()]
    # A page that has shown that it is its item has only been reached in other ways too.
    if not all(limits) and all(each.title is not None for each in suspects.values()):
        return False
    return _count_pages(task.url or "" for task in suspects) >= min(filter(None, limits))


def _count_pages(urls: Iterable[str]) -> int:
    """A URL that only adds to another, as `/en/news/7?print=1` does to `/news/7`, is the same page."""
    parts = {frozenset(re.findall("[^/?&]+", bare_address(url))) for url in urls}
    return sum(not any(other and other < each for other in parts) for each in parts)

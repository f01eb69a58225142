"""Pages that several URLs have given alike: copies of one item, and error pages that no item should keep.

The processor judges a page beside its row and its stored document. Only here can pages be compared with
each other, by their digests. A source's error pages are remembered, and sent with each of its jobs.
"""

import re
from collections.abc import Iterable

from mole.clock import is_recent
from mole.database.tables import State
from mole.messages import Digest
from mole.spec.model import AUTO_ARTICLE
from mole.url_variants import bare_host, bare_path, split_address
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_MOST_COMPARED, _LEAST_TEXTS = 20, 3
_MOST_REMEMBERED = 20  # error pages, for each source
_MEANWHILE, _CONTROL_EVERY = 3600, 60


class ErrorPages:
    def __init__(self, stores: Stores) -> None:
        self._tasks, self._sources, self._stats = stores.tasks, stores.sources, stores.stats
        self._controlled_at: dict[str, float] = {}

    def compare(self, task: Task, digest: Digest | None, now: float) -> list[Task]:
        """Takes what a task's fetch has given, and gives the tasks that have stored an error page."""
        task.digest = digest
        if not (digest and digest.text) or task.is_poll or task.deleted:
            return []
        if digest.outline:
            self._learn_site_title(task, digest)
        elif not digest.limit and self._stats.get(task.source).history.site_title not in (None, digest.title):
            self._stats.edit(task.source).history.site_title = None  # items do have titles of their own
        alike = {
            other: other.digest
            for other in self._tasks.with_text(task, digest.text, _MOST_COMPARED)
            if other.digest
            and not other.deleted
            and other.kind == task.kind
            and self._share_a_scope(task, other)
        }
        if original := next((other for other in alike if _are_copies(task, other)), None):
            self._keep_one(task, original, now)
            return []
        alike = {
            other: its
            for other, its in alike.items()
            if its.verdict != "copy" and (None in (its.title, digest.title) or its.title == digest.title)
        } | {task: digest}
        if not _is_an_error_page(alike):
            return []
        has_one_title = len({each.title for each in alike.values()}) == 1
        self._remember(alike, digest.whole if has_one_title else digest.text)
        # A page with its own title had the notice under it only if it was first read meanwhile.
        return [
            other
            for other, its in alike.items()
            if its.verdict == "stored" and (its.limit or is_recent(other.first_seen, _MEANWHILE, now))
        ]

    def fetch_controls(self, task: Task, digest: Digest, now: float) -> None:
        """Other stored pages show whether the site sends this one's new text for all. They go before it."""
        if (
            task.is_poll
            or not digest.limit
            or is_recent(self._controlled_at.get(task.source, 0), _CONTROL_EVERY, now)
        ):
            return
        self._controlled_at[task.source], site = now, bare_host(task.request_url)
        others = [
            other
            for other in self._tasks.track(self._tasks.rows.latest_of_source(task.source, _MOST_COMPARED))
            if other.kind == task.kind and other is not task and other.url and bare_host(other.url) == site
            if other.has_page and not (other.is_poll or other.deleted)
        ]
        is_on_its_way = [other.state != State.DONE or other.verdict == "doubted" for other in others]
        idle = [other for other, is_busy in zip(others, is_on_its_way, strict=True) if not is_busy]
        for other in idle[: max(0, digest.limit - 1 - sum(is_on_its_way))]:
            other.refetch()
            other.priority = task.priority
            self._tasks.save(other, now)

    def _learn_site_title(self, task: Task, digest: Digest) -> None:
        """Different texts under one title are items, on a site whose pages never repeat their rows."""
        latest = self._tasks.track(self._tasks.rows.latest_of_source(task.source, _MOST_COMPARED))
        digests = [each.digest for each in (task, *latest) if each.digest and each.kind == task.kind]
        outlines = {each.outline for each in digests if each.outline and each.title == digest.title}
        if len(outlines) >= _LEAST_TEXTS and all(each.limit for each in digests):
            self._stats.edit(task.source).history.site_title = digest.title

    def _share_a_scope(self, task: Task, other: Task) -> bool:
        subscriptions = map(self._sources.get, (task.source, other.source))
        is_shared = all(each and not each.source.scope(AUTO_ARTICLE) for each in subscriptions)
        return not other.is_dropped and (task.source == other.source or is_shared)

    def _keep_one(self, task: Task, earlier: Task, now: float) -> None:
        """The earlier document keeps its id, unless the same poll has found the canonical page."""
        assert task.digest and earlier.digest
        takes_over = task.digest.is_canonical and task.poll == earlier.poll and not earlier.leased
        kept, copy = (task, earlier) if takes_over else (earlier, task)
        for source in copy.sources:
            self._tasks.note_further_source(kept, source, copy.cause, now)
            kept.add_source(source)
        copy.undo_page("copy")
        self._tasks.save(earlier, now)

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
    limits = {task: 2 if each.verdict == "refused" else each.limit for task, each in alike.items()}
    # A page that has shown that it is its item has only been reached in other ways too.
    if not all(limits.values()) and all(each.title is not None for each in alike.values()):
        return False
    suspects = {task: limit for task, limit in limits.items() if limit}
    return _count_pages(task.url or "" for task in suspects) >= min(suspects.values())


def _count_pages(urls: Iterable[str]) -> int:
    """One page may stand in several folders, and under a URL that adds to its own, such as `?print=1`."""
    names = {_name_in(url) for url in urls}
    return sum(not any(other and other < each for other in names) for each in names)


def _name_in(url: str) -> frozenset[str]:
    folders = bare_path(url).split("/")[1:]
    is_a_name = folders and re.search(r"[\d-]", folders[-1]) and not any(map(str.isdigit, folders[-2:-1]))
    return frozenset(
        (*(folders[-1:] if is_a_name else folders), *re.findall("[^?&]+", split_address(url)[1]))
    )

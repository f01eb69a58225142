"""Crawled pages that leave their document to another, and get it back if that comes to nothing."""

from msgspec import structs

from mole.keys import url_hash
from mole.messages import CrawlState
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


class Canonicals:
    def __init__(self, store: TaskStore) -> None:
        self._store = store

    def defer(self, page: Task, canonical: Task, now: float) -> None:
        """The caller settles the page."""
        crawl_state = page.crawl_state = structs.replace(page.crawl_state or CrawlState(), defers=True)
        page.link_hash = url_hash(canonical.url or "")
        is_barren = canonical.crawl_state and canonical.crawl_state.is_barren and not canonical.has_document
        if crawl_state.must_store:  # as was decided while it was out
            _fetch_again(page)
        elif canonical is page or is_barren:
            self._insist_on_a_document(page, now)
        else:
            self._insist_on_a_document(canonical, now)  # so that two pages cannot leave it to each other

    def came_to_nothing(self, task: Task, now: float) -> None:
        """It has failed for good, or gives no document and names no other page. The caller settles it."""
        task.crawl_state = structs.replace(task.crawl_state or CrawlState(), is_barren=True)
        for page in self._store.with_link(url_hash(task.url or "")) if task.crawl_state.must_store else ():
            if page.source == task.source and page.crawl_state and page.crawl_state.defers:
                self._insist_on_a_document(page, now)

    def _insist_on_a_document(self, task: Task, now: float) -> None:
        crawl_state = task.crawl_state or CrawlState()
        if task.has_document or task.deleted or crawl_state.must_store:
            return
        task.crawl_state = structs.replace(crawl_state, must_store=True)
        if crawl_state.defers and not task.leased:
            _fetch_again(task)
        self._store.save(task, now)


def _fetch_again(task: Task) -> None:
    task.validators = None
    task.refetch()

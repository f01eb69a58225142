"""`rel=canonical` in a crawl: a page leaves its document to another, and gets it back if that gives none."""

from msgspec import structs

from mole.keys import url_hash
from mole.messages import CrawlState
from mole_scheduler.stores.tasks import TaskStore
from mole_scheduler.task import Task


def defer_to_canonical(store: TaskStore, page: Task, canonical: Task, now: float) -> None:
    page.crawl_state = structs.replace(page.crawl_state or CrawlState(), defers=True)
    page.link_hash = url_hash(canonical.url or "")
    gave_none = (
        canonical.crawl_state and canonical.crawl_state.gave_no_document and not canonical.has_document
    )
    if page.crawl_state.must_store:  # as was decided while it was leased
        page.refetch(unconditional=True)
    elif canonical is page or gave_none:
        _require_document(store, page, now)
    else:
        _require_document(store, canonical, now)  # so that two pages cannot leave it to each other
    store.save_in_place(page)


def note_no_document(store: TaskStore, task: Task, now: float) -> None:
    """It has failed for good, or gives no document and names no other page."""
    task.crawl_state = structs.replace(task.crawl_state or CrawlState(), gave_no_document=True)
    store.save_in_place(task)
    for page in store.with_link(url_hash(task.url or "")) if task.crawl_state.must_store else ():
        if page.source == task.source and page.crawl_state and page.crawl_state.defers:
            _require_document(store, page, now)


def _require_document(store: TaskStore, task: Task, now: float) -> None:
    crawl_state = task.crawl_state or CrawlState()
    if task.has_document or task.deleted or crawl_state.must_store:
        return
    task.crawl_state = structs.replace(crawl_state, must_store=True)
    if crawl_state.defers and not task.leased:
        task.refetch(unconditional=True)
    store.save(task, now)

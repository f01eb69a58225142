"""What an offer means for a task that already exists. No I/O."""

import math

from msgspec import structs

from mole.clock import is_recent
from mole.keys import url_hash
from mole.messages import Offer
from mole.urls import canonical
from mole_scheduler.offers.direct_links import note_further_link, with_known_redirects
from mole_scheduler.offers.row_recognition import is_list_row
from mole_scheduler.task import Task


def set_row(task: Task, offer: Offer, parent: Task) -> None:
    row = offer.row
    if row and task.row and task.url and offer.url and not _are_two_pages(task.url, offer.url):
        row = with_known_redirects(row, task.row)
    task.listed_in = parent.lease if row else None
    task.row, task.row_hash, task.watch_hash = row, offer.row_hash, offer.watch_hash
    task.modified, task.link_hash = task.modified or offer.modified, offer.link_hash


def is_news(task: Task | None, offer: Offer, parent: Task) -> bool:
    """Whether the offer is a reason to read the next page of its list too."""
    if task is None or parent.source not in task.sources:
        return True
    if task.deleted or not _has_another_row(task, offer):
        return False
    # A count of views changes all the time. But what the items inherit has changed on every page.
    return offer.watch_hash != task.watch_hash or parent.row is not None


def note_found(task: Task, parent: Task) -> bool:
    """A submitted page that a link leads to as well is not the list's to drop. Says whether it is such."""
    if is_submitted := task.is_unfetched_submission and task.source == parent.source:
        task.parent = parent.as_parent
    return is_submitted


def without_page(offer: Offer) -> Offer:
    link_hash = offer.link_hash or (url_hash(offer.url) if offer.url else None)
    return structs.replace(offer, url=None, link_hash=link_hash)


def apply_offer(task: Task, offer: Offer, parent: Task, now: float) -> bool:
    """Changes the task as the parent's offer calls for, and says whether it did."""
    if task.is_dropped:
        task.revive(parent.source, offer.url)
        set_row(task, offer, parent)
        task.variables = offer.variables
        return True
    if parent.source != task.source:
        return _add_source(task, offer, parent)
    # Once for each poll at most, so that a loop of links ends. The page that first offered
    # the task cannot be part of a loop, so its latest row is always taken.
    fresh_poll = parent.poll > task.poll
    may_change = fresh_poll or task.row is None or task.parent == parent.as_parent
    modified = _note_modification(task, offer, fresh_poll)
    if changed := may_change and not task.deleted and _has_another_row(task, offer):
        _change_row(task, offer, parent)
    changed |= may_change and _follow_edited_rules(task, offer)
    changed |= modified | note_found(task, parent)
    if fresh_poll and _is_stale(task, offer, now):
        task.refetch(unconditional=offer.force)
        changed = True
    if changed:
        task.poll = max(task.poll, parent.poll)
        task.priority = min(task.priority, parent.priority_of_offers)
    return changed


def has_a_later_row(task: Task, parent: Task) -> bool:
    return parent.is_rereading and (task.listed_in or 0) > parent.lease


def apply_reread_offer(task: Task, offer: Offer, parent: Task) -> bool:
    """Likewise for a kept list. It leads to no fetch of a page that the task has had."""
    if task.is_dropped or task.deleted or has_a_later_row(task, parent):
        return False
    if parent.source != task.source:
        return _add_source(task, offer, parent)
    # As in a poll, so that lists which offer each other come to an end.
    if not offer.row or (task.listed_in == parent.lease and task.parent != parent.as_parent):
        return False
    task.listed_in = parent.lease
    if _has_another_row(task, offer):
        task.watch_hash = offer.watch_hash
        _change_row(task, offer, parent)
        if task.url and task.fetched_at and parent.reread:  # what it inherits has changed
            task.request_reread(structs.replace(parent.reread, asked=parent.lease, before=None))
    _follow_edited_rules(task, offer)
    return True


def _add_source(task: Task, offer: Offer, parent: Task) -> bool:
    if is_new := task.add_source(parent.source):
        note_further_link(task, offer.key, offer.url)
    return is_new


def _has_another_row(task: Task, offer: Offer) -> bool:
    return offer.row_hash not in (None, task.row_hash)


def switch_url(task: Task, offer: Offer) -> None:
    """Its page is the same one, so it is fetched again only if it has failed."""
    if task.url and offer.url and task.url != offer.url:
        task.url = offer.url
        if task.error:
            task.refetch()


def _are_two_pages(url: str, other: str) -> bool:
    return url != other and canonical(url) != canonical(other)


def _change_row(task: Task, offer: Offer, parent: Task) -> None:
    watched = task.row is not None and task.watch_hash != offer.watch_hash
    was_a_link = task.row is None and task.has_document
    set_row(task, offer, parent)
    if was_a_link and not parent.is_rereading and is_list_row(offer.row):
        return  # its own page has said all that the row does
    if task.url and offer.url and (watched or _are_two_pages(task.url, offer.url)):
        task.url = offer.url
        task.refetch()
    else:
        task.rewrite()


def _note_modification(task: Task, offer: Offer, fresh_poll: bool) -> bool:
    """Only a later time counts, since two sitemaps may give one page different ones."""
    known = task.modified
    if offer.modified is None or (known is not None and offer.modified <= known):
        return False
    task.modified = offer.modified
    is_later = known is not None or offer.modified > (task.fetched_at or math.inf)
    if is_later and fresh_poll and task.url:
        task.refetch()
    return True


def _follow_edited_rules(task: Task, offer: Offer) -> bool:
    """An item stays the same task when it gains a page, or when the way to its page is edited."""
    if not offer.url:
        return False
    # A link may name the task by an alias, which is not the URL that it was found under.
    moved = not task.url or (offer.row is not None and _are_two_pages(task.url, offer.url))
    if not moved and (task.kind, task.variables) == (offer.kind, offer.variables):
        return False
    if not task.url or task.error or (moved and task.leased):
        task.refetch()
    task.url, task.kind, task.variables = offer.url if moved else task.url, offer.kind, offer.variables
    return True


def _is_stale(task: Task, offer: Offer, now: float) -> bool:
    being_deleted = task.needs_write and task.must_have_no_document
    if not (task.url and offer.url) or task.leased or being_deleted:
        return False
    if task.needs_fetch:
        # A new poll does not leave a list that it needs waiting out a long back-off.
        return task.due > now and (offer.force or offer.age == 0)
    return offer.force or (offer.age is not None and not is_recent(task.fetched_at or 0, offer.age, now))

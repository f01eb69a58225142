"""When a failed task is tried again: the delays between its attempts, and how long it is then set aside."""

from mole.messages import Failed
from mole_scheduler.politeness.throttle import LONGEST_PAUSE
from mole_scheduler.task import Task

DELAYS = (2, 8, 60, 600, 3600)
_FIRST_SET_ASIDE, _LONGEST_SET_ASIDE = 3600, 30 * 86_400


def retry_delay(failure: Failed, attempts: int, *, is_item: bool, same_again: bool) -> float | None:
    """Seconds until the next attempt after `attempts` failed ones, or None to give up."""
    if failure.may_last and same_again:
        return None  # once may be a busy line; twice is a stream or a tar pit
    # Feeds often announce an item before its page can be read, and a user can lift a refusal.
    may_pass = failure.refused or failure.status not in (None, 410)
    if not (failure.retry or (is_item and may_pass)) or attempts > len(DELAYS):
        return None
    return max(DELAYS[attempts - 1], min(failure.retry_after, LONGEST_PAUSE))


def set_aside_until(failed_at: float | None, times: int) -> float:
    """After that, a page that still lists it has it tried once more."""
    doublings = min(max(times, 1) - 1, 16)
    return (failed_at or 0) + min(_FIRST_SET_ASIDE << doublings, _LONGEST_SET_ASIDE)


def next_try_at(task: Task) -> float | None:
    """When a page that still lists the task has it fetched again, since it has failed or may have."""
    if task.needs_fetch or task.leased or not task.url or task.is_poll or task.fetched_at is None:
        return None
    if task.error:
        return set_aside_until(task.fetched_at, task.times_set_aside)
    # Nothing tells a brief page that is alone of its kind from a notice, but that a notice passes.
    may_be_a_notice = task.digest and task.digest.is_unproven and task.verdict == "stored"
    return (
        task.first_seen + _FIRST_SET_ASIDE
        if may_be_a_notice and task.fetched_at < task.first_seen + _FIRST_SET_ASIDE
        else None
    )


def retry_if_due(task: Task, page: Task, now: float) -> bool:
    """The page lists the task. Says whether that is now to be tried again."""
    if (due := next_try_at(task)) is None:
        return False
    if (task.fetched_at or 0) <= now < due:
        page.distrust_validators(due)
        return False
    task.retry_at(0)
    return True

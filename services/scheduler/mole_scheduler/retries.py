"""When a failed task is tried again."""

from mole.messages import Failed
from mole_scheduler.manners import LONGEST_PAUSE

DELAYS = (2, 8, 60, 600, 3600)


def retry_delay(failure: Failed, attempts: int, *, is_item: bool, same_again: bool) -> float | None:
    """Seconds until the next attempt after `attempts` failed ones, or None to give up."""
    if failure.may_last and same_again:
        return None  # once may be a busy line; twice is a stream or a tar pit
    # Feeds often announce an item before its page can be read, and a user can lift a refusal.
    may_pass = failure.refused or failure.status not in (None, 410)
    if not (failure.retry or (is_item and may_pass)) or attempts > len(DELAYS):
        return None
    return max(DELAYS[attempts - 1], min(failure.retry_after, LONGEST_PAUSE))

"""Sending to each recipient of a URL apart, so that one which fails brings the others no repeats."""

from collections.abc import Callable, Collection, Sequence

from apprise import NotifyBase
from xxhash import xxh3_64_intdigest

from mole.alerts.chat_and_mail import is_one_of
from mole.errors import MoleError
from mole_notifier.delivery.failure import DeliveryFailed

# These send a message to each recipient anyway. Some others make one ticket or one group of them all.
_ONE_BY_ONE = ("mailto", "slack", "tgram", "mmost", "matrix", "ntfy", "rocket", "zulip", "revolt", "nctalk")
_LISTS = ("targets", "channels", "rooms", "users", "topics")  # where they keep their recipients


def notify_each(
    service: NotifyBase, notify: Callable[[], None], event_ids: Sequence[str], receipts: Collection[int]
) -> None:
    """A receipt says that one recipient has had these events. A failure holds all that there are."""
    lists = {name: own for name in _LISTS if (own := getattr(service, name, None))}
    if not is_one_of(service, _ONE_BY_ONE) or sum(map(len, lists.values())) < 2:
        notify()
        return
    reached, failures = [], []
    for name, recipient in [(name, each) for name, own in lists.items() for each in own]:
        receipt = xxh3_64_intdigest(repr((name, recipient, event_ids)).encode())
        vars(service).update({other: [recipient] if other == name else [] for other in lists})
        try:
            if receipt not in receipts:
                notify()
            reached.append(receipt)
        except MoleError as failure:
            failures.append(failure)
    vars(service).update(lists)
    if failures:
        pause = getattr(failures[0], "retry_after", None)
        raise DeliveryFailed(str(failures[0]), retry_after=pause, receipts=reached)

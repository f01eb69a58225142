"""Why events did not arrive."""

from collections.abc import Sequence

from mole.errors import MoleError


class DeliveryFailed(MoleError):
    def __init__(
        self, reason: str, *, retry_after: float | None = None, sent: int = 0, receipts: Sequence[int] = ()
    ) -> None:
        """`retry_after` is in seconds, and `sent` counts the first events, which did arrive.

        The next attempt is to be given the `receipts` of the recipients that have had the next message.
        """
        super().__init__(reason)
        self.retry_after = retry_after
        self.sent = sent
        self.receipts = receipts

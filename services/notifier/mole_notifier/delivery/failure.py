"""Why events did not arrive."""

from mole.errors import MoleError


class DeliveryFailed(MoleError):
    def __init__(self, reason: str, *, retry_after: float | None = None, sent: int = 0) -> None:
        """`retry_after` is in seconds, and `sent` counts the first events, which did arrive."""
        super().__init__(reason)
        self.retry_after = retry_after
        self.sent = sent

"""Telling when the app has loaded what an action set off. It is handed the time."""

from mole_fetcher.app.mitmdump import Event

QUIET_FOR = 1.0
# Apps make background requests and hold requests open for good, so every wait has an end.
_OTHERS_HOLD_FOR, _MATCHES_HOLD_FOR = 5, 20


class Activity:
    def __init__(self) -> None:
        self._open: dict[str, tuple[float, bool]] = {}  # when each request began, and whether it matches
        self._last_at = {True: 0.0, False: 0.0}

    def record(self, event: Event, now: float) -> None:
        self._last_at[bool(event.matches)] = now
        if event.what == "began":
            self._open[event.id] = now, bool(event.matches)
        else:
            self._open.pop(event.id, None)

    def has_settled(self, acted_at: float, now: float) -> bool:
        return now >= acted_at + QUIET_FOR and not (
            self._is_busy(True, _MATCHES_HOLD_FOR, acted_at, now)
            or self._is_busy(False, _OTHERS_HOLD_FOR, acted_at, now)
        )

    def _is_busy(self, matching: bool, holds_for: float, acted_at: float, now: float) -> bool:
        is_open = any(each == matching and now < began + holds_for for began, each in self._open.values())
        return now < acted_at + holds_for and (is_open or now < self._last_at[matching] + QUIET_FOR)

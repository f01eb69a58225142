"""Slowing down for a site: after a 429, a 503, errors, Retry-After or a Crawl-delay. No I/O."""

from dataclasses import dataclass, field

from mole.messages import AnyReport, Failed, Redirected

LONGEST_PAUSE = 86_400
_SLOWEST = 32
_DOWN_AFTER = 15
_LONGEST_GUESSED_PAUSE = 900
_AFTER_AN_ERROR, _AFTER_A_429, _AFTER_A_SUCCESS = 1.5, 2, 0.5


@dataclass(slots=True)
class Throttle:
    slowdown: float = 1  # the rate is divided by this
    crawl_delay: float = 0
    answers: bool = False  # it has been asked, and its last request did not time out
    errors_in_a_row: int = 0
    _delays: dict[tuple[str, str], float] = field(default_factory=dict)

    def record_response(self, report: AnyReport, *, is_plain: bool, is_paused: bool) -> float:
        """Takes the end of a request, and gives the seconds for which the site asks to be left alone."""
        if type(report) is not Failed:
            self.answers = True
            # A redirect may yet end in an error, and what was in flight as a pause began is old news.
            if not (is_paused or type(report) is Redirected):
                self._change(_AFTER_A_SUCCESS)
            return 0
        # In a browser or an app, a failure with no status may be a script's, which says nothing of the site.
        if report.refused or not (report.status or is_plain):
            return 0
        self.answers = not report.timed_out
        if not is_paused:
            after_an_error = _AFTER_A_429 if report.status == 429 else _AFTER_AN_ERROR
            self._change(after_an_error if report.retry or report.status == 429 else _AFTER_A_SUCCESS)
        if report.status in (429, 503) and report.retry_after > 0:
            return min(report.retry_after, LONGEST_PAUSE)
        return min(self.slowdown**2, _LONGEST_GUESSED_PAUSE) if report.status == 429 and not is_paused else 0

    def set_crawl_delay(self, origin: str, source: str, delay: float) -> bool:
        """Takes one source's Crawl-delay. The longest counts. Says whether that has changed."""
        before = self.crawl_delay
        if delay or before:
            self._delays[origin, source] = delay
            self.crawl_delay = max(self._delays.values())
        return self.crawl_delay != before

    @property
    def seems_down(self) -> bool:
        return self.errors_in_a_row >= _DOWN_AFTER

    def _change(self, factor: float) -> None:
        self.errors_in_a_row = self.errors_in_a_row + 1 if factor > 1 else 0
        if factor > 1 or self.slowdown > 1:
            self.slowdown = min(max(1, self.slowdown * factor), _SLOWEST)

"""An element's path from the body, which is the same for the elements that one template has made."""

import re

# Left open, these nest without end. They also set off single rows.
_STYLING = frozenset({"b", "strong", "i", "em", "u", "font", "small", "big", "nobr", "center", "mark"})
# Their classes tell the state of a row, such as odd, sticky or unread.
_ROWS = frozenset({"tr", "li", "article", "tbody", "td", "dt", "dd", "p"})
_STATE = re.compile(
    r"odd|even|first|last|active|current|selected|sticky|pinned|featured|unread|visited|highlight"
    r"|^(?:is|has)-|^(?:alt|new|hot|clearfix)$"
)
_VARIANT = re.compile(r"--.*|[0-9]+")

Step = tuple[str, str, int]


class Paths:
    """Numbers the paths of one page. The body's is 0."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, str, str, int], int] = {}
        self._by_step: dict[tuple[int, Step], int] = {}
        self._last_steps: list[tuple[int, Step]] = [(0, ("body", "", 0))]

    def of(self, parent: int, tag: str, classes: str, column: int) -> int:
        key = parent, tag, classes, column
        if (path := self._numbers.get(key)) is None:
            path = self._numbers[key] = self._extend(parent, tag, classes, column)
        return path

    def _extend(self, parent: int, tag: str, classes: str, column: int) -> int:
        if tag in _STYLING:
            return parent
        step = tag, _kind(classes) if classes and tag not in _ROWS else "", column
        above, last = self._last_steps[parent]
        if step == last:  # a row that is not closed holds the next
            return parent
        if step[1] and step == self._last_steps[above][1]:
            return above
        if (parent, step) not in self._by_step:
            self._by_step[parent, step] = len(self._last_steps)
            self._last_steps.append((parent, step))
        return self._by_step[parent, step]


def _kind(classes: str) -> str:
    for name in classes.lower().split():
        if not _STATE.search(kind := _VARIANT.sub("", name)):
            return kind
    return ""

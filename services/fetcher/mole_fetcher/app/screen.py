"""What is on a device's screen, by `uiautomator dump`. No I/O."""

import re
from html.parser import HTMLParser
from typing import NamedTuple

# It reports success even when it has written nothing, so only the file counts.
DUMP = """
dump="${TMPDIR:-/data/local/tmp}/mole-screen.xml"
rm -f "$dump"; uiautomator dump "$dump"; cat "$dump"; rm -f "$dump"
"""


class Element(NamedTuple):
    text: str
    names: tuple[str, ...]  # its description, hint and resource id
    centre: tuple[int, int]
    is_a_field: bool


class Screen(HTMLParser):
    """An XML parser would refuse the dump for one emoji, which Android escapes as two surrogates."""

    def __init__(self, dump: str) -> None:
        super().__init__()
        self.elements: list[Element] = []
        self.feed(dump)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: " ".join((value or "").split()) for name, value in attrs}
        if not (bounds := re.fullmatch(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]", values.get("bounds", ""))):
            return
        left, top, right, bottom = map(int, bounds.groups())
        description, hint, resource = (values.get(key, "") for key in ("content-desc", "hint", "resource-id"))
        names = tuple(filter(None, (description, hint, resource.rpartition("/")[2], resource)))
        is_a_field = bool(re.search("EditText|AutoComplete", values.get("class", "")))
        if left < right and top < bottom:
            centre = (left + right) // 2, (top + bottom) // 2
            self.elements.append(Element(values.get("text", ""), names, centre, is_a_field))

    def find(self, label: str, *, field: bool) -> Element | None:
        """A field and its caption or button often share a label, so `field` says which is preferred."""
        label = " ".join(label.split())
        found = [each for each in self.elements if label.lower() in map(str.lower, (each.text, *each.names))]
        return min(
            found,
            key=lambda each: (each.is_a_field != field, label not in (each.text, *each.names)),
            default=None,
        )

    def labels(self) -> list[str]:
        """One for each element, and never what has been typed."""
        choices = (each.names if each.is_a_field else (each.text, *each.names) for each in self.elements)
        return list(dict.fromkeys(label for each in choices if (label := next(filter(None, each), None))))

"""Readers for the values of an app's actions."""

import re

from mole.spec.common_keys import read_duration
from mole.spec.node import Node, Readers
from mole.spec.template_check import read_template

DIRECTIONS = ("up", "down", "left", "right")
_PACKAGE = r"(?a)[A-Za-z]\w*(\.\w+)+(/\.?[\w$]+(\.[\w$]+)*)?"


def pixels_in(text: str, count: int) -> tuple[int, ...] | None:
    """The numbers in "540,1200" or "540 1200", if there are so many and nothing else."""
    parts = re.split(" *, *| +", text)
    are_pixels = len(parts) == count and all(re.fullmatch("[0-9]{1,5}", part) for part in parts)
    return tuple(map(int, parts)) if are_pixels else None


def _pixels(node: Node, count: int, example: str) -> tuple[int, ...] | None:
    if not isinstance(node.value, list):
        return pixels_in(node.text(), count)
    numbers = tuple(int(each.matching("[0-9]{1,5}", f"pixels, such as {example}")) for each in node.items())
    if len(numbers) != count:
        node.refuse(f'"{node.name}" takes {count} numbers, such as {example}.')
    return numbers


def _tap(node: Node) -> str | tuple[int, ...]:
    return _pixels(node, 2, "[540, 1200]") or node.exact_text()


def _fill(node: Node) -> str:
    """A point becomes text, since the browser's `fill` shares the field."""
    return target if isinstance(target := _tap(node), str) else ",".join(map(str, target))


def _swipe(node: Node) -> str | int | tuple[int, ...]:
    if points := _pixels(node, 4, "[540, 1600, 540, 400]"):
        return points
    return node.whole_number() if node.text().isdigit() else node.choice(DIRECTIONS)


def _link(node: Node) -> str:
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|\$\{(?!MOLE_SECRET_)", link := read_template(node)):
        node.refuse('"open" takes a link with its scheme, such as https://example.com/ or myapp://home.')
    return link


READERS: Readers = {
    "launch": lambda node: node.matching(
        _PACKAGE, "a package or an activity, such as com.example.news or com.example.news/.Main"
    ),
    "open": _link,
    "tap": _tap,
    "swipe": _swipe,
    "fill": _fill,
    "pause": read_duration,
}

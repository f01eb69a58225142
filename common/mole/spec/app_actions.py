"""Readers for the values of an app's actions."""

import re
from collections.abc import Callable
from typing import Any

from mole.spec.common_keys import read_duration
from mole.spec.node import Node
from mole.spec.template_check import read_template

DIRECTIONS = ("up", "down", "left", "right")


def _numbers(node: Node, count: int, example: str) -> tuple[int, ...]:
    numbers = tuple(int(each.matching("[0-9]{1,5}", f"pixels, such as {example}")) for each in node.items())
    if len(numbers) != count:
        node.refuse(f'"{node.name}" takes {count} numbers, such as {example}.')
    return numbers


def _tap(node: Node) -> str | tuple[int, ...]:
    return _numbers(node, 2, "[540, 1200]") if isinstance(node.value, list) else node.exact_text()


def _swipe(node: Node) -> str | tuple[int, ...]:
    return (
        _numbers(node, 4, "[540, 1600, 540, 400]")
        if isinstance(node.value, list)
        else node.choice(DIRECTIONS)
    )


def _link(node: Node) -> str:
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|\$\{", link := read_template(node)):
        node.refuse('"open" takes a link with its scheme, such as https://example.com/ or myapp://home.')
    return link


READERS: dict[str, Callable[[Node], Any]] = {
    "launch": lambda node: node.matching(r"[A-Za-z]\w*(\.\w+)+", "a package, such as com.example.news"),
    "open": _link,
    "tap": _tap,
    "swipe": _swipe,
    "fill": Node.exact_text,
    "pause": read_duration,
}

"""Readers for the values of the browser's actions."""

import re

from mole.errors import did_you_mean
from mole.spec.node import Node, Readers
from mole.spec.selector_check import read_element_selector
from mole.urls import SECRET

KEYS = (
    *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Home", "End", "PageUp", "PageDown"),
    *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
)
_KEYS_BY_NAME = {key.lower(): key for key in KEYS} | {"return": "Enter", "esc": "Escape"}


def _key(node: Node) -> str:
    text = node.text()
    if len(text) == 1 and text.isascii():
        return text
    if not (key := _KEYS_BY_NAME.get(text.lower().replace(" ", ""))):
        hint = did_you_mean(text, _KEYS_BY_NAME) or f" The keys are {', '.join(KEYS)}, and ASCII characters."
        node.refuse(f'"{text[:80]}" is not a key.{hint}')
    return key


def _awaited(node: Node) -> str:
    if re.fullmatch(r"\.?\d[\d.]* ?[a-z]*", node.text()):
        node.refuse(
            '"wait" takes a selector for what is to appear, and no time.'
            ' To wait 2 s: {script: "await new Promise(go => setTimeout(go, 2000))"}.'
        )
    return read_element_selector(node)


def _script(node: Node) -> str:
    if SECRET.search(script := node.exact_text()):
        node.refuse('a script cannot hold a secret. Type it with {fill: CSS, with: "${MOLE_SECRET_NAME}"}.')
    return script


READERS: Readers = {
    "wait": _awaited,
    "click": read_element_selector,
    "scroll": Node.whole_number,
    "fill": read_element_selector,
    "press": _key,
    "script": _script,
}

"""A piece of a source as it was written, which knows its place and reads itself as a type."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from mole.errors import BadInput, did_you_mean
from mole.text import printable

T = TypeVar("T")
Readers = Mapping[str, Callable[["Node"], Any]]  # by the key that each reads

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_JSON_SCALAR = re.compile(r"(?i:true|false)|-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_LARGEST = 2**31 - 1  # of an integer column


@dataclass(frozen=True, slots=True)
class Node:
    value: "dict[str, Node] | list[Node] | str | float | bool | None"
    name: str  # its key, or the key of the list that it is in
    place: str = ""  # such as `news.yaml:14` or `--rate`
    swallowed: str = ""  # a YAML comment right after it that looks like part of a selector
    unquoted: bool = False  # then its text may stand for a number or a flag

    @classmethod
    def of(cls, data: Any, name: str = "source", place: str = "") -> "Node":
        if isinstance(data, Mapping):
            data = {str(key): cls.of(item, str(key), place) for key, item in data.items()}
        elif isinstance(data, list | tuple):
            data = [cls.of(item, name, place) for item in data]
        elif not isinstance(data, str | int | float | None):
            data = repr(data)
        return cls(data, name, place)

    def refuse(self, problem: str) -> NoReturn:
        raise BadInput(printable(f"{self.place}: {problem}" if self.place else problem)) from None

    def entries(self) -> dict[str, "Node"]:
        if not isinstance(self.value, dict):
            self._expect('keys with values ("key: value")')
        for key, node in self.value.items():
            if not key or not key.isprintable():
                node.refuse(f"{key!r} cannot be a key.")
        return self.value

    def read_keys(self, readers: Readers, within: str) -> dict[str, Any]:
        """Reads each key with its reader."""
        for key, node in self.entries().items():
            if key not in readers:
                hint = did_you_mean(key, readers) or f" The keys are: {', '.join(readers)}."
                if node.value is None and ":" in key:
                    hint = " Put a space after the colon that ends a key."
                elif node.value is None and "as" not in readers and "select" in readers:
                    hint += ' Within { }, quote a selector or a regex that holds a comma: "a, b".'
                node.refuse(f'unknown key "{key}" in {within}.{hint}')
        return {key: readers[key](node) for key, node in self.entries().items()}

    def items(self) -> list["Node"]:
        """One value may stand for a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    def text(self) -> str:
        if isinstance(self.value, list):
            self.refuse(f'"{self.name}" must be text, not a list. If the text starts with "[", quote it.')
        if isinstance(self.value, dict | bool | None):
            self._expect("text")
        text = str(self.value).strip()
        if not text:
            self.refuse(f'"{self.name}" is empty.')
        if printable(text) != text:
            self.refuse(f'"{self.name}" holds a control character. In YAML, use single quotes around "\\".')
        return text

    def exact_text(self) -> str:
        """Text that may hold a `#`, and so must not have lost its end to a comment."""
        text = self.text()
        if self.swallowed:
            whole = f"{text} {self.swallowed}"
            self.refuse(f'YAML reads "{self.swallowed}" as a comment. Quote the whole value: "{whole}".')
        return text

    def spaced_text(self) -> str:
        """Text whose outer spaces count. The line break that ends a YAML block does not."""
        text = str(self.value).strip("\r\n")
        if not (isinstance(self.value, str) and text and not text.strip(" \t\xa0")):
            self.exact_text()
        return text

    def data(self, *, typed: bool) -> Any:
        """As JSON would hold it. Unless `typed`, what was written without quotes stays text too."""
        if isinstance(self.value, dict):
            return {key: node.data(typed=typed) for key, node in self.entries().items()}
        if isinstance(self.value, list):
            return [node.data(typed=typed) for node in self.value]
        if self.swallowed:
            self.exact_text()
        value = self.value
        if isinstance(value, str) and typed and self.unquoted and _JSON_SCALAR.fullmatch(value):
            value = json.loads(value.lower())
        if isinstance(value, str) and printable(value) != value.replace("\r", ""):
            self.refuse(f'"{self.name}" holds a control character.')
        if isinstance(value, int | float) and not abs(value) < 2**63:
            self.refuse(f'"{self.name}" is too large for a number. Put quotes around it.')
        return value

    def leaves(self) -> Iterator["Node"]:
        if isinstance(self.value, dict | list):
            for node in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from node.leaves()
        else:
            yield self

    def parsed(self, parse: Callable[[str], T]) -> T:
        text = self.text()
        try:
            return parse(text)
        except BadInput as error:
            self.refuse(str(error) if self.place.startswith("--") else f"{self.name}: {error}")

    def matching(self, pattern: str, expected: str) -> str:
        if not re.fullmatch(pattern, self.text()):
            self._expect(expected)
        return self.text()

    def choice(self, choices: Collection[str]) -> str:
        if (text := self.text().lower()) not in choices:
            self._expect(f"one of {', '.join(choices)}", did_you_mean(text, choices))
        return text

    def flag(self) -> bool:
        if (flag := _FLAGS.get(str(self.value).lower())) is None:
            self._expect("true or false")
        return flag

    def number(self, least: float) -> float:
        try:
            number = float(str(self.value))
        except ValueError:
            number = math.nan
        if not least <= number <= _LARGEST:
            self._expect(f"a number from {least:f}".rstrip("0").rstrip(".") + f" to {_LARGEST}")
        return number

    def whole_number(self, least: int = 1) -> int:
        if not (number := self.number(least)).is_integer():
            self._expect("a whole number")
        return int(number)

    def _expect(self, expected: str, hint: str = "") -> NoReturn:
        if self.value is None and self.swallowed:
            self.refuse(
                f'"{self.name}" has no value, because YAML reads "{self.swallowed}" as a comment.'
                f' Quote it: "{self.swallowed}".'
            )
        if self.value is None:
            self.refuse(f'"{self.name}" has no value. It must be {expected}.')
        found = json.dumps(str(self.value)[:80], ensure_ascii=False)
        if isinstance(self.value, dict | list):
            found = "a list" if isinstance(self.value, list) else "keys with values"
        self.refuse(f'"{self.name}" must be {expected}, not {found}.{hint}')


def by_name(nodes: Iterable[Node]) -> dict[str, Node]:
    """The entries of one mapping. Parsers would let a repeated key silently replace the first."""
    entries: dict[str, Node] = {}
    for node in nodes:
        if node.name in entries:
            node.refuse(f'the key "{node.name}" stands twice. The first is at {entries[node.name].place}.')
        entries[node.name] = node
    return entries

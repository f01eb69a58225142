"""A source as the editor's form: a field for each common key, and YAML for the others."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from mole.errors import BadInput
from mole.keys import fingerprint
from mole.spec.files import source_nodes
from mole.spec.model import Source
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.sources.as_yaml import as_yaml

_OWN_FIELDS = ("name", "url", "every", "rate", "read_as")
_PLACE = Path("rules")


class SourceForm(NamedTuple):
    name: str = ""
    url: str = ""
    every: str = ""
    rate: str = ""
    rules: str = ""
    read_as: str = ""

    @classmethod
    def of(cls, data: dict[str, Any]) -> "SourceForm":
        """Takes a source as JSON would hold it, valid or not. The form does not pause or resume."""
        rest = {key: value for key, value in data.items() if key not in (*_OWN_FIELDS, "enabled")}
        own = [data.get(key, "") for key in _OWN_FIELDS]
        name, url, every, rate, read_as = (
            str(each).removesuffix(".0" if isinstance(each, float) else "") for each in own
        )
        return cls(name, url, every, rate, as_yaml(rest) if rest else "", read_as)

    @property
    def version(self) -> str:
        return str(fingerprint(repr(self)))

    def read(self) -> Source:
        """Its name may be empty, if it has a URL. A whole source may be pasted as the rules."""
        try:
            keys = self._keys()
            source = read_source(Node({"name": Node("unnamed", "name")} | keys, "source"))
        except BadInput as error:
            raise BadInput(re.sub(rf"\A{_PLACE}:(\d+):", r"Rules, line \1:", str(error))) from None
        if "name" in keys:
            return source
        if not source.url:
            raise BadInput("Give a URL. A source that only takes submitted pages needs a name in its place.")
        return structs.replace(source, name="")

    def _keys(self) -> dict[str, Node]:
        first, *others = source_nodes(self.rules, _PLACE).nodes or [Node({}, "source")]
        if others:
            others[0].refuse("this form takes one source. For several, use `mole apply`.")
        keys = dict(first.entries())
        for key in _OWN_FIELDS:
            if text := getattr(self, key):
                if key in keys and keys[key].text() != text:
                    keys[key].refuse(f'"{key}" differs from the field above. Keep one of them.')
                keys[key] = Node(text, key)
        return keys

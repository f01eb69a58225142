"""Adding custom fields to the months' mappings, before the first document that has them is written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from mole.documents import Fields
from mole.index.custom_fields import FieldType, FieldTypes
from mole.index.mapping import custom_properties, number_names
from mole.index.months import Months
from mole.index.search_server import Rejected, SearchServer


class FieldMappings:
    """What it remembers may be out of date. The mapping is strict, so the document is then refused."""

    def __init__(self, server: SearchServer, months: Months) -> None:
        self._server, self._months = server, months
        self._types: FieldTypes | None = None
        self._mapped: dict[str, dict[str, FieldType]] = {}

    def forget(self) -> None:
        self._types = None

    def prepare(self, documents: Sequence[tuple[str, Fields]]) -> list[Fields]:
        """For the fields of each document, given with its index, those that it may be sent with."""
        fitting, needed = self._fit(documents)
        if needed:  # another processor may have given these names their types
            self.forget()
            fitting, needed = self._fit(documents)
        for index, paths in needed.items():
            self._add(index, paths)
        return fitting

    def numbers(self, index: str) -> set[str]:
        return number_names(self._mapped.get(index, {}))

    def _fit(self, documents: Sequence[tuple[str, Fields]]) -> tuple[list[Fields], dict[str, set[str]]]:
        used = defaultdict[str, set[str]](set)
        fitting = [
            self._known().fitting(fields, used[index]) if fields else {} for index, fields in documents
        ]
        lacking = {index: own - self._mapped.get(index, {}).keys() for index, own in used.items()}
        return fitting, {index: own for index, own in lacking.items() if own}

    def _known(self) -> FieldTypes:
        if not self._types:
            mappings = sorted(self._months.mappings("properties.fields").items())
            months = {
                name: dict(_types_in(own.get("properties", {}).get("fields", {}))) for name, own in mappings
            }
            # All months together, since Kibana cannot use a field whose type differs between indices.
            self._types = FieldTypes({path: each for own in months.values() for path, each in own.items()})
            self._mapped = months
        return self._types

    def _add(self, index: str, paths: set[str]) -> None:
        if index not in self._mapped:
            self._months.create(index)
        types = {path: self._known().by_path[path] for path in paths}
        try:
            self._server.request("PUT", f"/{index}/_mapping", {"properties": custom_properties(types)})
        except Rejected as rejected:
            # With these, it lost a race for a name, or the index has gone. The write is then made again.
            if rejected.status not in (400, 404):
                raise
        else:
            self._mapped.setdefault(index, {}).update(types)


def _types_in(mapping: dict[str, Any], within: str = "") -> Iterator[tuple[str, FieldType]]:
    for name, own in mapping.get("properties", {}).items():
        yield within + name, own.get("type", "object")
        yield from _types_in(own, f"{within}{name}.")

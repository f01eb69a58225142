"""A document as a search server stores it: whole, and with what it takes to find it. There is no I/O here."""

from collections.abc import Set
from typing import Any

import msgspec

from mole.documents import Document, Fields
from mole.index import POSITIONS
from mole.index.searched import other_text
from mole.index.server_queries import Json
from mole.index.terms import custom_terms

# It compresses best with like values side by side, and with those that seldom differ in one run.
_KEYS = """
    tags fields other_text field_terms text field_numbers title summary image enclosures attached_to language
    version position fetched_at changed_at published_at first_seen source sources site url author id
"""
_ORDER = dict.fromkeys(_KEYS.split())


def source_of(document: Document, position: int, mapped: Fields, number_names: Set[str]) -> Json:
    """`mapped` has those of its fields that the index takes, and `number_names` are the index's numbers."""
    fields = document.fields
    numbers = [name for name, value in mapped.items() if name in number_names and value == fields[name]]
    rest = Document(id=document.id, fields={name: fields[name] for name in fields if name not in numbers})
    helpers = {
        "other_text": other_text(rest),
        "field_terms": sorted(custom_terms(rest)),
        # So that an index refuses the document if these are not its numbers after all.
        "field_numbers": {name: {} for name in numbers},
    }
    source = _ORDER | msgspec.structs.asdict(document) | helpers | {"position": position % POSITIONS}
    for name, value in helpers.items():
        if not value:
            del source[name]
    source["fields"] = {name: _spelled(mapped[name]) for name in mapped}
    if mapped != fields:
        source["all_fields"] = fields
    return source


def document_of(hit: Json) -> Document:
    source = hit["_source"]
    try:
        return msgspec.convert(
            source | {"fields": source.get("all_fields", source.get("fields", {}))}, Document
        )
    except msgspec.ValidationError:  # someone else has written it, which `mole verify` must be able to see
        return Document(id=hit["_id"])


def _spelled(value: Any) -> Any:
    """The server takes a number's words from the JSON, and those of `1e-7` are not those of `1e-07`."""
    if isinstance(value, list):
        return list(map(_spelled, value))
    return msgspec.Raw(str(value)) if isinstance(value, float) else value

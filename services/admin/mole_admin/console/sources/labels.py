"""Plain names for a source's rules, and for the values that they give."""

import json
from contextlib import suppress

from mole.documents import STANDARD_FIELDS, Document
from mole.messages import ENTRIES, FIELD, NEXT, PAGE
from mole_admin.console.markup import label
from mole_admin.trial.report import values_of

_RULES = {"each": "Rows", ENTRIES: "Items", NEXT: "Next page", PAGE: "Readable", "unwrap": "Content"}


def rule_label(path: str) -> str:
    return _RULES.get(path) or label(path.removeprefix(FIELD))


def differing_parts(old: str, new: str) -> tuple[str, str]:
    """Of two rules as they are written: only their selectors, if their options are the same."""
    with suppress(ValueError, TypeError, KeyError):  # a rule with no options is not JSON
        before, after = json.loads(old), json.loads(new)
        if before | {"select": after["select"]} == after:
            return str(before["select"]), str(after["select"])
    return old, new


def shown_values(item: Document) -> dict[str, str]:
    lists = {name: value for name in STANDARD_FIELDS if isinstance(value := getattr(item, name), list)}
    return values_of(item) | {name: ", ".join(value) for name, value in lists.items() if value}

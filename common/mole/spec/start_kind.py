"""Which kind reads the source's own URL, where a tool such as PostgreSQL's `jsonb` has sorted the kinds."""

from collections.abc import Iterable
from typing import Any

Kinds = dict[str, dict[str, Any]]


def with_start(spec: dict[str, Any]) -> dict[str, Any]:
    """Takes a `spec` that has not been checked yet, and names its `start` if that is not its first kind."""
    pages, start = spec.get("pages"), spec.get("start")
    if not isinstance(pages, dict) or not pages or (isinstance(start, str) and start in pages):
        return spec
    # One that names no kind is left over from renaming that kind.
    rest = {key: value for key, value in spec.items() if key != "start"}
    kinds = {name: kind if isinstance(kind, dict) else {} for name, kind in pages.items()}
    first, likeliest = next(iter(kinds)), max(kinds, key=lambda name: _rank(name, kinds))
    is_misplaced = is_sorted_as_jsonb(spec) or (
        first in _reached(likeliest, kinds) and (_is_sorted(kinds) or likeliest not in _reached(first, kinds))
    )
    return rest | {"start": likeliest} if is_misplaced and likeliest != first else rest


def is_sorted_as_jsonb(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_sorted(value) and is_sorted_as_jsonb(list(value.values()))
    return not isinstance(value, list) or all(map(is_sorted_as_jsonb, value))


def _is_sorted(names: Iterable[str]) -> bool:
    keys = [(len(raw), raw) for raw in (name.encode(errors="replace") for name in names)]
    return keys == sorted(keys)


def _rank(name: str, kinds: Kinds) -> tuple[int, bool, bool]:
    """A start leads to the most kinds, is no item's page, and gives no document of its own."""
    kind, is_a_detail = kinds[name], any(name in _targets(each, "detail") for each in kinds.values())
    gives_a_document = "each" not in kind and ("fields" in kind or kind.get("format") == "article")
    return len(_reached(name, kinds)), not is_a_detail, not gives_a_document


def _reached(name: str, kinds: Kinds) -> list[str]:
    reached = [name]
    for each in reached:
        targets = {*_targets(kinds[each], "detail"), *_targets(kinds[each], "follow")}
        reached += (targets & kinds.keys()).difference(reached)
    return reached


def _targets(kind: dict[str, Any], key: str) -> list[str]:
    rules = kind[key] if isinstance(kind.get(key), list) else [kind.get(key)]
    names = (rule.get("as") if isinstance(rule, dict) else key == "detail" and rule for rule in rules)
    return [name for name in names if isinstance(name, str)]

"""Which kind reads the source's own URL, once PostgreSQL's `jsonb` has sorted the kinds."""

from typing import Any


def with_start(spec: dict[str, Any]) -> dict[str, Any]:
    """Takes a `spec` that has not been checked yet, and names its `start` if the order cannot."""
    pages, start = spec.get("pages"), spec.get("start")
    if not isinstance(pages, dict) or not pages or (isinstance(start, str) and start in pages):
        return spec
    # One that names no kind is left over from renaming that kind.
    rest = {key: value for key, value in spec.items() if key != "start"}
    return rest | {"start": _likeliest(pages)} if _is_sorted_as_jsonb(spec) else rest


def _is_sorted_as_jsonb(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_sorted_as_jsonb, value))
    if not isinstance(value, dict):
        return True
    keys = [(len(raw), raw) for raw in (key.encode(errors="replace") for key in value)]
    return keys == sorted(keys) and _is_sorted_as_jsonb(list(value.values()))


def _likeliest(pages: dict[str, Any]) -> str:
    """The one that leads to the most others, and of those one that lists items and is no item's page."""
    kinds = {name: kind if isinstance(kind, dict) else {} for name, kind in pages.items()}
    details = {name for kind in kinds.values() for name in _targets(kind, "detail")}

    def rank(name: str) -> tuple[int, bool, bool]:
        reached = [name]
        for each in reached:
            targets = {*_targets(kinds[each], "detail"), *_targets(kinds[each], "follow")}
            reached += (targets & kinds.keys()).difference(reached)
        kind = kinds[name]
        gives_a_document = "each" not in kind and ("fields" in kind or kind.get("format") == "article")
        return len(reached), name not in details, not gives_a_document

    return max(kinds, key=rank)


def _targets(kind: dict[str, Any], key: str) -> list[str]:
    rules = kind[key] if isinstance(kind.get(key), list) else [kind.get(key)]
    names = (rule.get("as") if isinstance(rule, dict) else key == "detail" and rule for rule in rules)
    return [name for name in names if isinstance(name, str)]

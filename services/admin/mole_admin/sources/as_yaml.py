"""A source's keys in YAML, as people write them."""

import re
import sys
from typing import Any

import yaml

_LOOKS_LIKE_A_NUMBER = re.compile(r"[-+.0-9eE]+")


def as_yaml(data: dict[str, Any]) -> str:
    if isinstance(pages := data.get("pages"), dict):
        data = data | {"pages": {name: _shortened(kind) for name, kind in pages.items()}}
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def _shortened(kind: Any) -> Any:
    """As people write it: `title: h1`, and not `title: {select: h1}`."""
    if not isinstance(kind, dict):
        return kind
    short = dict(kind)
    for key, only in ("each", "select"), ("next", "select"), ("unwrap", "select"), ("detail", "as"):
        if key in kind:
            short[key] = _alone(kind[key], only)
    if isinstance(kind.get("fields"), dict):
        short["fields"] = {name: _alone(value, "select") for name, value in kind["fields"].items()}
    return short


def _alone(value: Any, key: str) -> Any:
    return value[key] if isinstance(value, dict) and value.keys() == {key} else value


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # Mole reads a bare 1e5 in a body as a number, which YAML does not. A text area changes line breaks.
    style = '"' if _LOOKS_LIKE_A_NUMBER.fullmatch(text) or not text.isprintable() else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)

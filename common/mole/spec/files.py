"""Source files in YAML and JSON."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from mole.errors import BadInput
from mole.spec.json_nodes import json_documents
from mole.spec.model import Source
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.spec.yaml_nodes import yaml_documents


def load_sources(paths: Sequence[Path]) -> list[Source]:
    """Every source in the files, or BadInput for the first thing that is wrong in any of them."""
    sources: dict[str, tuple[Source, Node]] = {}
    for path in dict.fromkeys(paths):
        nodes = [node for document in _documents(path) for node in _source_nodes(document)]
        if not nodes:
            raise BadInput(f"{path}: the file holds no source.")
        for node in nodes:
            source = read_source(node)
            if source.name in sources:
                node.refuse(f'the name "{source.name}" is already used at {sources[source.name][1].place}.')
            sources[source.name] = source, node
    return [source for source, _ in sources.values()]


def read_bytes(path: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None


def _source_nodes(document: Node) -> list[Node]:
    if document.value is None:
        return []
    if not isinstance(document.value, dict) or not document.value.keys() & {"sources", "defaults"}:
        return document.items()
    keys = document.read_keys({"sources": Node.items, "defaults": Node.entries}, "a file of sources")
    return [
        Node(keys.get("defaults", {}) | node.entries(), "source", node.place)
        for node in keys.get("sources", [])
    ]


def _documents(path: Path) -> list[Node]:
    data = read_bytes(path)
    try:
        # JSON and YAML tell UTF-8, UTF-16 and UTF-32 apart in the same way.
        text = re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    try:
        try:
            return json_documents(text, path)
        except json.JSONDecodeError as error:
            if path.suffix.lower() in (".json", ".jsonl"):
                raise BadInput(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}.") from None
        return yaml_documents(text, path)
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply, or an alias contains itself.") from None

"""Files of sources and alerts: YAML and JSON, and subscription lists."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mole.decoding import decode, is_binary
from mole.errors import BadInput
from mole.spec.json_nodes import json_documents
from mole.spec.lists.csv_list import find_header, read_table
from mole.spec.lists.opml import read_opml
from mole.spec.lists.subscription import Subscription, sources_for
from mole.spec.lists.url_list import read_url_list
from mole.spec.model import Source
from mole.spec.node import Node, Readers
from mole.spec.reader import read_source
from mole.spec.yaml_nodes import yaml_documents
from mole.text import INVISIBLE

_JSON_SUFFIXES = (".json", ".jsonl")
_FILE_KEYS: Readers = {"sources": Node.items, "defaults": Node.entries, "alerts": Node.items}
_KEYS_OF_AN_ALERT = {"alert", "query", "to", "when", "digest"}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")  # as `grep --color` leaves in a list
_SOURCE_FILE = re.compile(
    r"""\A\s*(?:\{|\[\s*[{\]])|^[ -]*\{? ?["']?(?:name|sources|defaults|alerts)["']?:""", re.MULTILINE
)


class SourceFiles:
    def __init__(
        self, paths: Sequence[Path], *, or_alerts: bool = False, uploaded: Mapping[Path, bytes] | None = None
    ) -> None:
        """Raises BadInput for the first thing that is wrong in any of them."""
        self.warnings: list[str] = []
        self.alerts: list[Node] | None = None  # unless a file has the key, even with an empty list
        self._whole: dict[str, tuple[Source, Node]] = {}
        self._listed: list[Subscription] = []
        for path in dict.fromkeys(paths):
            before, warned = len(self._whole) + len(self._listed), len(self.warnings)
            if (alerts := self._read(path, uploaded[path] if uploaded else read_bytes(path))) is not None:
                self.alerts = [*(self.alerts or []), *alerts]
            if len(self._whole) + len(self._listed) == before and not (or_alerts and alerts is not None):
                raise BadInput(" ".join([f"{path}: the file holds no source.", *self.warnings[warned:][:3]]))
        self.sources({})

    def sources(self, stored: Mapping[str, Source | None]) -> list[Source]:
        """A source file replaces a stored source. A list adds to it."""
        whole = {name: source for name, (source, _) in self._whole.items()}
        listed = sources_for(self._listed, {**stored, **whole})
        return list((whole | {source.name: source for source in listed}).values())

    def _read(self, path: Path, data: bytes) -> list[Node] | None:
        """Gives its alerts."""
        text = decode_file(data, path, self.warnings)
        suffix = path.suffix.lower()
        looks_like_sources = _SOURCE_FILE.search(text) and not text.lstrip().startswith("<")
        if suffix in (".yaml", ".yml", *_JSON_SUFFIXES) or (looks_like_sources and suffix != ".csv"):
            documents = documents_in(text, path)
            for node in chain.from_iterable(map(_sources_in, documents)):
                source = read_source(node)
                if first := self._whole.get(source.name):
                    node.refuse(f'the name "{source.name}" is already used at {first[1].place}.')
                self._whole[source.name] = source, node
            return _alerts_in(documents)
        if re.search(r"\A\s*<(?!https?:)|<opml[\s>]", text, re.IGNORECASE):
            self._listed += read_opml(text, path, self.warnings)
        elif header := find_header(lines := INVISIBLE.sub("", _COLOUR.sub("", text)).split("\n")):
            self._listed += read_table(lines, header, path, self.warnings)
        else:
            self._listed += read_url_list(lines, path, self.warnings)
        return None


def decode_file(data: bytes, path: Path, warnings: list[str]) -> str:
    if is_binary(data):
        raise not_text(path)
    text, encoding, guessed = decode(data)
    if guessed and _is_mostly_utf8(as_utf8 := data.decode(errors="replace")):
        text, encoding = as_utf8, "utf-8"  # so that its odd line is refused
    text = re.sub(r"\r\n?", "\n", text.rstrip("\0\x1a"))
    if "\ufffd" in text and "\ufffd".encode() not in data:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise BadInput(
            f"{path}:{line}: this line is not {encoding}, which the file is read as. Save it as UTF-8."
        )
    if guessed:
        warnings.append(
            f"{path} is not UTF-8, and is read as {encoding}. If a name looks wrong, save it as UTF-8."
        )
    return text


def _is_mostly_utf8(text: str) -> bool:
    return len(text) - len(text.encode("ascii", "ignore")) >= 4 * text.count("\ufffd")


def not_text(path: Path) -> BadInput:
    return BadInput(f"{path}: this is not UTF-8 text. If it is a spreadsheet, save it as CSV.")


def read_bytes(path: Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None


class SourceNodes(NamedTuple):
    nodes: list[Node]
    is_one: bool  # and not a list, even of one


def source_nodes(text: str, path: Path) -> SourceNodes:
    """From YAML or JSON. The path names the place of an error, and a JSON suffix rules out YAML."""
    documents = documents_in(text, path)
    if alerts := _alerts_in(documents):
        alerts[0].refuse("only sources can stand here. Alerts are saved by `mole apply`, or at /api/alerts.")
    nodes = [node for document in documents for node in _sources_in(document)]
    return SourceNodes(nodes, len(documents) == 1 and nodes == documents)


def _sources_in(document: Node) -> list[Node]:
    if document.value is None:
        return []
    for node in document.items():
        if isinstance(node.value, dict) and (keys_of_an_alert := node.value.keys() & _KEYS_OF_AN_ALERT):
            key = min(keys_of_an_alert)
            node.value[key].refuse(
                f'unknown key "{key}" in a source. Alerts stand in a list under "alerts:".'
            )
    if not isinstance(document.value, dict) or not document.value.keys() & _FILE_KEYS.keys():
        return document.items()
    keys = document.read_keys(_FILE_KEYS, "a file of sources and alerts")
    return [
        Node(keys.get("defaults", {}) | node.entries(), "source", node.place)
        for node in keys.get("sources", [])
    ]


def _alerts_in(documents: list[Node]) -> list[Node] | None:
    lists = [
        each.value["alerts"] for each in documents if isinstance(each.value, dict) and "alerts" in each.value
    ]
    return [node for each in lists if each.value is not None for node in each.items()] if lists else None


def documents_in(text: str, path: Path) -> list[Node]:
    try:
        try:
            return json_documents(text, path)
        except json.JSONDecodeError as error:
            if path.suffix.lower() in _JSON_SUFFIXES:
                raise BadInput(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}.") from None
        return yaml_documents(text, path)
    except RecursionError:
        raise BadInput(f"{path}: it is nested too deeply, or an alias contains itself.") from None

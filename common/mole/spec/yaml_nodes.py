"""YAML as nodes that know their lines.

Scalars stay text until a key says what they are, so `no`, `1.10` and `08` mean what was typed.
"""

import re
from pathlib import Path

import yaml

from mole.errors import BadInput
from mole.spec.node import Node, by_name

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_MOST_NODES = 2_000_000  # aliases can multiply a small file without end
_SELECTOR_LIKE_COMMENT = re.compile(r"\s*(#[^\s#].*)")


def yaml_documents(text: str, path: Path) -> list[Node]:
    builder = _Builder(text, path)
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        raise BadInput(builder.explain(error)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise BadInput(f"{path}:{line}: this is not a text file, or it holds a control character.") from None
    return [builder.build(document, "source", document) for document in documents]


class _Builder:
    def __init__(self, text: str, path: Path) -> None:
        self._lines = re.split("[\n\x85\u2028\u2029]", text)  # what YAML counts as a line break
        self._path = path
        self._built = 0

    def build(self, node: yaml.Node, name: str, at: yaml.Node) -> Node:
        place = f"{self._path}:{at.start_mark.line + 1}"
        self._built += 1
        if self._built > _MOST_NODES:
            raise BadInput(f"{place}: the file's aliases make it too large.")
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise BadInput(f'{place}: YAML reads "{node.tag}" as a tag. Quote the value.')
        if isinstance(node, yaml.SequenceNode):
            return Node([self.build(item, name, item) for item in node.value], name, place)
        if isinstance(node, yaml.MappingNode):
            return Node(self._entries(node, place), name, place)
        comment = None
        if unquoted := isinstance(node, yaml.ScalarNode) and not node.style:
            comment = _SELECTOR_LIKE_COMMENT.match(self._lines[node.end_mark.line], node.end_mark.column)
        value = None if node.tag == _NULL else node.value
        return Node(value, name, place, comment[1].strip() if comment else "", unquoted)

    def _entries(self, mapping: yaml.MappingNode, place: str) -> dict[str, Node]:
        inherited: dict[str, Node] = {}
        own = []
        for key, value in mapping.value:
            if not isinstance(key, yaml.ScalarNode):
                raise BadInput(f'{place}: a key must be text. Quote a value that starts with "{{" or "[".')
            node = self.build(value, key.value, key)
            if key.tag == _MERGE:
                for parent in node.items():
                    inherited = parent.entries() | inherited
            else:
                own.append(node)
        return inherited | by_name(own)

    def explain(self, error: yaml.MarkedYAMLError) -> str:
        unclosed = "flow" in (error.context or "") or "scanning" in (error.context or "")
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        number = mark.line if mark else 0
        line = self._lines[min(number, len(self._lines) - 1)]
        if "\t" in line:
            hint = "Use spaces, not tabs."
        elif "\xa0" in "".join(self._lines[max(0, number - 1) : number + 1]):
            hint = "This line or the one above holds a no-break space. Type a plain one."
        elif "escape" in (error.problem or ""):
            hint = 'Use single quotes around a value that holds a "\\".'
        else:
            hint = "Check the indentation, and quote a value that holds any of # : , * @ [ ] { }."
        return f"{self._path}:{number + 1}: this is not valid YAML: {error.problem}. {hint}"

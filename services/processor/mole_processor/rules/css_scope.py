"""CSS over HTML."""

from collections.abc import Iterator, Sequence
from typing import Any

from selectolax.lexbor import LexborNode, SelectolaxError

from mole.spec.css import parse_css
from mole.spec.model import Value
from mole_processor.html_text import readable_text
from mole_processor.rules.scope import Scope, link_of, unusable


class HtmlScope:
    def __init__(self, node: LexborNode) -> None:
        self._node = node

    def items(self, each: Value) -> Sequence[Scope]:
        return [HtmlScope(node) for query in parse_css(each.select or "") for node in self._select(query.css)]

    def matches(self, value: Value) -> Iterator[Any]:
        if not value.select:
            yield self._node.html
        for css, take, attribute in parse_css(value.select) if value.select else ():
            for node in self._select(css):
                if take == "attribute":
                    yield node.attributes.get(attribute)
                elif take == "element" and value.type == "url" and (link := link_of(node.attributes, value)):
                    yield link
                elif take == "element":
                    yield (
                        node.html if value.type == "html" and node.tag != "script" else readable_text(node)
                    )
                else:
                    children = (
                        node.iter(include_text=True)
                        if take == "own text"
                        else node.traverse(include_text=True)
                    )
                    yield from (child.text_content for child in children if child.is_text_node)

    def remove(self, selector: str) -> None:
        for node in self._select(selector):
            if node.tag != "html":
                node.decompose(recursive=False)

    def _select(self, css: str) -> Sequence[LexborNode]:
        try:
            nodes = self._node.css(css) if css else [self._node]
        except SelectolaxError as error:
            raise unusable(css, "CSS", "HTML", error) from None
        # lexbor gives an element once for each alternative that it matches.
        return list({node.mem_id: node for node in nodes}.values()) if "," in css else nodes

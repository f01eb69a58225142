"""CSS over HTML."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from selectolax.lexbor import LexborNode, SelectolaxError

from mole.spec.css import parse_css
from mole.spec.model import Value
from mole.text import one_line
from mole_processor.content.html_text import TITLE_IN_TAB, readable_text
from mole_processor.rules.scope import Scope, link_of, unusable

Node = TypeVar("Node")


class CssScope(ABC, Generic[Node]):
    """What a selector and its ending give, whichever parser has made the tree."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def items(self, each: Value) -> Sequence[Scope]:
        queries = parse_css(each.select or "")
        return [type(self)(node) for query in queries for node in self._select_or_self(query.css)]

    def matches(self, value: Value) -> Iterator[Any]:
        if not value.select:
            yield self._markup(self._node)
            return
        for css, take, attribute in parse_css(value.select):
            for node in self._select_or_self(css):
                if take == "attribute":
                    yield self._attribute(node, attribute)
                elif take != "element":
                    yield from self._texts(node, own_only=take == "own text")
                elif value.type == "url" and (link := link_of(partial(self._attribute, node), value)):
                    yield link
                elif value.type == "html" and self._tag(node) != "script":
                    yield self._markup(node)
                else:
                    yield self._readable_text(node)

    def title(self) -> str:
        tags = self._select(TITLE_IN_TAB)
        return one_line(self._readable_text(tags[0])) if tags else ""

    def count_links(self) -> int:
        return len(self._select("a"))

    def _select_or_self(self, css: str) -> Sequence[Node]:
        return self._select(css) if css else [self._node]

    @abstractmethod
    def _select(self, css: str) -> Sequence[Node]:
        """Each match once, in the page's order. The scope's own element may be one."""

    @abstractmethod
    def _tag(self, node: Node) -> str | None: ...

    @abstractmethod
    def _attribute(self, node: Node, name: str) -> str | None: ...

    @abstractmethod
    def _texts(self, node: Node, *, own_only: bool) -> Iterable[str | None]: ...

    @abstractmethod
    def _markup(self, node: Node) -> str | None: ...

    @abstractmethod
    def _readable_text(self, node: Node) -> str: ...


class HtmlScope(CssScope[LexborNode]):
    def remove(self, selector: str) -> None:
        for node in self._select(selector):
            if node.tag != "html":
                node.decompose(recursive=False)

    def _select(self, css: str) -> Sequence[LexborNode]:
        try:
            nodes = self._node.css(css)
        except SelectolaxError as error:
            raise unusable(css, "CSS", "HTML", error) from None
        # lexbor gives an element once for each alternative that it matches.
        return list({node.mem_id: node for node in nodes}.values()) if "," in css else nodes

    def _tag(self, node: LexborNode) -> str | None:
        return node.tag

    def _attribute(self, node: LexborNode, name: str) -> str | None:
        return node.attributes.get(name) or None

    def _texts(self, node: LexborNode, *, own_only: bool) -> Iterable[str | None]:
        children = node.iter(include_text=True) if own_only else node.traverse(include_text=True)
        return (child.text_content for child in children if child.is_text_node)

    def _markup(self, node: LexborNode) -> str | None:
        return node.html

    def _readable_text(self, node: LexborNode) -> str:
        return readable_text(node)

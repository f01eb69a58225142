"""Plain CSS on turbohtml, which takes about half of lexbor's time over a page.

It serves only where nothing else needs lexbor's tree, and only for selectors that `is_plain` admits.
"""

from collections.abc import Iterable, Sequence

import turbohtml
from turbohtml import Document, Element, Text

from mole.text import printable
from mole_processor.content.html_text import BASE, RAW_TEXT_TAGS, text_of_serialised
from mole_processor.rules.css_scope import CssScope
from mole_processor.rules.scope import unusable

# turbohtml stops nesting at 512 levels, which unclosed tags in a long list do reach.
_VERY_DEEP = turbohtml.XPath("/*" * 128)


class QuickScope(CssScope[Element]):
    def __init__(self, node: Element, document: Document | None = None) -> None:
        """For a whole page, the document finds elements by an index of tags, where a node would walk."""
        super().__init__(node)
        self._document = document

    @classmethod
    def of_page(cls, markup: str) -> "QuickScope | None":
        """None if it is very deep, or has a template, whose inert content turbohtml would search too."""
        document = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
        if not document.root or document.select_one("template") or _VERY_DEEP(document):
            return None
        return cls(document.root, document)

    @property
    def base(self) -> str | None:
        tags = self._select(BASE)
        return tags[0].attr("href") if tags else None

    def _select(self, css: str) -> Sequence[Element]:
        try:
            if self._document is not None:
                return self._document.select(css)
            found = self._node.select(css)
            return [self._node, *found] if self._node.matches(css) else found
        except ValueError as error:
            raise unusable(css, "CSS", "HTML", error) from None

    def _tag(self, node: Element) -> str:
        return node.tag

    def _attribute(self, node: Element, name: str) -> str | None:
        return node.attr(name) or None

    def _texts(self, node: Element, *, own_only: bool) -> Iterable[str]:
        children = node.children if own_only else node.descendants
        return (child.data for child in children if isinstance(child, Text))

    def _markup(self, node: Element) -> str:
        return node.html

    def _readable_text(self, node: Element) -> str:
        return printable(node.text).strip() if node.tag in RAW_TEXT_TAGS else text_of_serialised(node.html)

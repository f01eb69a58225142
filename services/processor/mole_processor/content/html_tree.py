"""Parsing HTML. Every reader gets turbohtml's tree, which is the one that a browser builds."""

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape

import turbohtml
from turbohtml import Comment, Document, Element, Text

_VERY_DEEP = turbohtml.XPath("/*" * 128)
_TEMPLATE_CONTENT = re.compile("<!--\0([^>]*)-->")  # no comment of the page's own can hold a NUL
_NOT_IN_A_NAME = re.compile(r"""[\0- /<>="']""")


def parse_html(markup: str) -> Document:
    """A `<template>`'s content is not on the page, so it is put in a comment, where no selector finds it."""
    tree = _parse(markup)
    nested: set[Element] = set()
    for template in tree.select("template"):
        if template not in nested:
            nested.update(template.select("template"))
            content = template.inner_html
            template.clear()
            template.append(Comment(f"\0{escape(content)}"))
    return tree


def copy_for_xpath(tree: Document) -> Document:
    """It has no comments to split a text in two, and a path can lead into a template."""
    copy = _parse(markup_of(tree))
    for template in copy.select("template"):
        content = [node for fragment in template for node in fragment]
        template.clear()
        template.extend(content)
    for comment in [node for node in copy.descendants if isinstance(node, Comment)]:
        comment.extract()
    root_of(copy).normalize()
    return copy


def markup_of(node: Document | Element) -> str:
    return _TEMPLATE_CONTENT.sub(lambda content: unescape(content[1]), node.html)


def root_of(tree: Document) -> Element:
    assert tree.root is not None  # the parser supplies a missing <html>
    return tree.root


def language_of(tree: Document) -> str | None:
    """As its `<html>` states it."""
    root = root_of(tree)
    return root.attr("lang") or root.attr("xml:lang")


def parent_of(element: Element) -> Element | None:
    return parent if isinstance(parent := element.parent, Element) else None


def only_elements(nodes: Iterable[object]) -> Iterator[Element]:
    return (node for node in nodes if isinstance(node, Element))


def own_texts(element: Element) -> Iterator[str]:
    return (child.data for child in element if isinstance(child, Text))


def select_from(element: Element, css: str) -> list[Element]:
    """The element itself may be the first match."""
    found = element.select(css)
    return [element, *found] if element.matches(css) else found


def _parse(markup: str) -> Document:
    tree = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    if _VERY_DEEP(tree):
        _rebuild(root_of(tree), markup)
    return tree


def _rebuild(root: Element, markup: str) -> None:
    """Copies in lexbor's tree, which has no limit on depth.

    Past 512 levels, turbohtml leaves every element empty. A long list whose rows are not closed gets there.
    lexbor alone would not do, since it has no XPath, and is slower.
    """
    from selectolax.lexbor import LexborHTMLParser

    root.clear()
    waiting = [(node, root) for node in LexborHTMLParser(markup).css("html")[:1]]
    while waiting:
        original, parent = waiting.pop()
        for node in original.iter(include_text=True):
            if node.is_text_node:
                parent.append(Text(node.text_content or ""))
            elif node.is_element_node:
                attributes = {_NOT_IN_A_NAME.sub("_", name): value for name, value in node.attributes.items()}
                element = Element(_NOT_IN_A_NAME.sub("_", node.tag or ""), attributes)
                parent.append(element)
                waiting.append((node, element))

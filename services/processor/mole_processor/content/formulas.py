"""Formulas as plain text. Typesetters write each several times: as MathML, as its source, and as drawn."""

import re

from turbohtml import Element

from mole_processor.content.html_tree import only_elements, parent_of

_WRAPPER = re.compile(r"katex|mathjax|mjx|mathml|math-element", re.IGNORECASE)
_MOST_WRAPPERS, _DEEPEST = 4, 30
_SIGNS = {"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_^", "munderover": "_^"}  # between its parts
_NOT_SHOWN = ("annotation", "annotation-xml", "mphantom")


def find_formulas(root: Element) -> dict[Element, str]:
    """The text of each, by the element that holds all its forms."""
    found: dict[Element, str] = {}
    for formula in root.select('math, script[type^="math/tex"]'):
        if formula.tag == "script":
            found |= _from_its_source(formula, found)
            continue
        holder = formula
        for _ in range(_MOST_WRAPPERS):
            if not ((parent := parent_of(holder)) and _only_wraps(parent)):
                break
            holder = parent
        found[holder] = _written(formula, _DEEPEST)
    return found


def _from_its_source(script: Element, found: dict[Element, str]) -> dict[Element, str]:
    """MathJax 2 keeps TeX in a script, after any preview and whatever it has drawn."""
    forms: list[Element] = []
    node = script.previous_sibling
    while isinstance(node, Element) and node.tag != "script" and _WRAPPER.search(node.attr("class") or ""):
        forms.append(node)
        node = node.previous_sibling
    source = script.text.strip().removeprefix("% <![CDATA[").removesuffix("%]]>")
    return dict.fromkeys(forms, "") | {script: next(filter(None, map(found.get, forms)), source)}


def _only_wraps(element: Element) -> bool:
    is_named_so = element.tag.startswith("mjx-") or _WRAPPER.search(element.attr("class") or "")
    return (
        bool(is_named_so or (element.tag == "span" and len(element) == 1))
        and not element.select_one("p")
        and len(element.select("math")) == 1
        and element.tag != "p"
    )


def _written(element: Element, depth: int) -> str:
    children = [child for child in only_elements(element) if child.tag not in _NOT_SHOWN]
    if not (children and depth):
        return element.text if element.tag == "mtext" else element.text.strip()
    parts = [_written(child, depth - 1) for child in children]
    if element.tag == "msqrt":
        return f"√{_grouped(''.join(parts))}"
    if signs := _SIGNS.get(element.tag):
        first = _grouped(parts[0]) if element.tag == "mfrac" else parts[0]
        return first + "".join(sign + _grouped(part) for sign, part in zip(signs, parts[1:], strict=False))
    return {"mtable": "; ", "mtr": " "}.get(element.tag, "").join(parts)


def _grouped(text: str) -> str:
    return text if len(text) < 2 or text.isdecimal() else f"({text})"

"""CSS selectors with Scrapy's endings: `::text` and `::attr(name)`."""

import re
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

CONTAINS = ":contains("  # Scrapy has it. It is run as XPath
_ALTERNATIVE_PIECE = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.""", re.DOTALL)
_ENDING = re.compile(r"""(\s*)::(?:text|attr\(\s*["']?([^\s"'()]+)["']?\s*\))$""")

# Selectors that source files may hold, and that turbohtml refuses or never matches.
_SYNONYMS = {":blank": ":empty", ":current(": ":is(", ":placeholder-shown": "[placeholder]"}
_SYNONYM = re.compile(rf"""(["']).*?\1|\\.|{"|".join(map(re.escape, _SYNONYMS))}""")
_ONLY_AS_XPATH = re.compile(r":lexbor-contains\(|\[viewbox", re.IGNORECASE)


class Query(NamedTuple):
    css: str  # empty for the element that is being read
    take: Literal["element", "own text", "all text", "attribute"]
    attribute: str = ""


@lru_cache(maxsize=4096)
def parse_css(selector: str) -> tuple[Query, ...]:
    """Alternatives with one ending stay one query, which keeps their matches in document order."""
    queries: list[Query] = []
    alternatives = map(_parse_alternative, _alternatives(selector))
    for (take, attribute, _), group in groupby(alternatives, lambda q: (q.take, q.attribute, bool(q.css))):
        queries.append(Query(", ".join(filter(None, (query.css for query in group))), take, attribute))
    return tuple(queries)


def needs_translation(css: str) -> bool:
    return bool(_ONLY_AS_XPATH.search(css))


def css_to_xpath(selector: str) -> str:
    """Raises cssselect's SelectorError."""
    from cssselect import HTMLTranslator  # slow to import
    from cssselect.parser import Function
    from cssselect.xpath import XPathExpr

    class Translator(HTMLTranslator):
        def xpath_lexbor_contains_function(self, xpath: XPathExpr, function: Function) -> XPathExpr:
            """Looks only in the element's own text. A second argument, `i`, ignores case."""
            words, *ignores_case = (self.xpath_literal(token.value or "") for token in function.arguments)
            test = f"lower-case(.), lower-case({words})" if ignores_case else f"., {words}"
            return xpath.add_condition(f"text()[contains({test})]")

    endings = {"element": "", "own text": "/text()", "all text": "//text()", "attribute": "/@"}
    return " | ".join(
        f"({Translator().css_to_xpath(css) if css else '.'}){endings[take]}{attribute}"
        for css, take, attribute in parse_css(selector)
    )


def _alternatives(selector: str) -> list[str]:
    parts, depth = [""], 0
    for piece in _ALTERNATIVE_PIECE.findall(selector):
        depth += (piece in "([") - (piece in ")]")
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def _parse_alternative(alternative: str) -> Query:
    alternative = _SYNONYM.sub(lambda found: _SYNONYMS.get(found[0], found[0]), alternative.strip())
    if not (ending := _ENDING.search(alternative)):
        return Query(alternative, "element")
    css, spaced, attribute = alternative[: ending.start()], ending[1], ending[2]
    if attribute:
        return Query(f"{css} *" if spaced else css, "attribute", attribute.lower())
    return Query(css, "all text" if spaced or not css else "own text")


def xpath_hint(selector: str) -> str:
    """Goes before a message's last full stop, when a selector that fails as CSS looks like XPath."""
    return '. For XPath, write {xpath: "..."}' if re.search(r"^[/(@]|/@|text\(\)", selector) else ""

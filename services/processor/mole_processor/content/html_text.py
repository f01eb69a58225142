"""The readable text of HTML: paragraphs apart by a blank line, and lines where the page breaks them."""

import re
from copy import deepcopy
from html import unescape

from turbohtml import Document, Element, Text

from mole.text import one_line, printable
from mole_processor.content.formulas import find_formulas
from mole_processor.content.html_tree import parent_of, parse_html

PARAGRAPH_TAGS = (
    *("p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "blockquote", "pre", "hr"),
    *("section", "article", "header", "footer", "aside", "nav", "main", "figure", "figcaption", "address"),
    *("details", "summary", "form", "fieldset", "center"),
)
LINE_TAGS = ("br", "li", "tr", "dt", "dd")
CELL_TAGS = ("td", "th")
RAW_TEXT_TAGS = ("script", "style", "textarea", "title")  # read as they are, when asked for by name
UNSEEN_TAGS = (
    *("script", "style", "template", "noscript", "svg", "iframe"),
    *("noembed", "noframes", "select", "textarea", "head"),
)

# These work on the standard's serialisation, which is regular: tags are in lower case, and `<` and `>`
# are escaped everywhere but in comments and raw text. That is several times faster than walking nodes.
_UNSEEN = re.compile(rf"<!--.*?-->|<({'|'.join(UNSEEN_TAGS)})[ >].*?</\1>", re.DOTALL)
_PRE = re.compile(r"<pre[ >].*?</pre>", re.DOTALL)
_TAG = re.compile(r"<(!--|[^ >]*)[^>]*>")
_END_OF_A_LINE = re.compile(r"(?:<br>(?:</span>)*)?(?:</(?:div|p|li|tr)>)+\n?|<br(?: [^>]*)?>")
_BESIDE_THE_CODE = re.compile(
    r"<button[ >].*?</button>"
    r'|<span class="(?:[^"]* )?(?:ln|lnt|linenos?|line-?number)[ "][^>]*>[\d\s]*</span>'
)
_NEED_CARE = frozenset({"!--", "pre", "math", *UNSEEN_TAGS})
_BLANK_LINES = re.compile(r"\n\n\n+")  # a search for a literal start is ten times as fast as for `\n{3,}`
_BREAK = "\0"  # the parser lets none through
_INDENT = "\ufdd0"  # a noncharacter, which stands for a space that must stay
_IN_PLACE_OF = (
    {slash + tag: _BREAK * 2 for tag in PARAGRAPH_TAGS for slash in ("", "/")}
    | dict.fromkeys(LINE_TAGS, _BREAK)
    | {f"/{tag}": " " for tag in CELL_TAGS}
)


def readable_text(element: Element) -> str:
    if element.tag in RAW_TEXT_TAGS:
        return printable(element.text).strip()
    markup = element.html
    pieces = _TAG.split(markup)  # text, a tag's name, text, and so on
    if not _NEED_CARE.isdisjoint(pieces[1::2]):
        tags = set(pieces[1::2])
        if "math" in tags or {"pre", "td"} <= tags or 'type="math/tex' in markup:
            markup = _with_plain_formulas_and_code(element)
        pieces = _TAG.split(_PRE.sub(_keep_layout, _UNSEEN.sub("", markup)))
    pieces[1::2] = [_IN_PLACE_OF.get(name, "") for name in pieces[1::2]]
    lines = unescape("".join(pieces)).split(_BREAK)
    text = "\n".join([line and one_line(line) for line in lines])
    return _BLANK_LINES.sub("\n\n", text).strip().replace(_INDENT, " ")


def text_of_body(tree: Document) -> str:
    body = tree.select_one("body")
    return readable_text(body) if body else ""


def html_to_text(markup: str) -> str:
    return text_of_body(parse_html(markup))


def html_title_of(tree: Document) -> str:
    tag = tree.select_one("title:not(svg > *)")
    return one_line(tag.text) if tag else ""


def is_a_gutter(code: Element) -> bool:
    """Whether this <pre> only numbers the lines of the code in the next cell."""
    cell = code.closest("td")
    if not (cell and "".join(code.text.split()).isdecimal() and (row := parent_of(cell))):
        return False
    blocks = row.select("pre")
    return len(blocks) == 2 and blocks[0] == code and not blocks[1].text.strip().isdecimal()


def _with_plain_formulas_and_code(element: Element) -> str:
    holder = Element("div")
    holder.append(deepcopy(element))
    for formula, text in find_formulas(holder).items():
        formula.replace_with(Text(text))
    for gutter in list(filter(is_a_gutter, holder.select("pre"))):
        gutter.extract()
    return holder.inner_html


def _keep_layout(block: re.Match[str]) -> str:
    """Highlighters put each line, and even its indentation, in elements."""
    code = _TAG.sub("", _END_OF_A_LINE.sub("\n", _BESIDE_THE_CODE.sub("", block[0]))).replace("&nbsp;", " ")
    indented = re.sub(r"(?m)^[ \t]+", lambda spaces: _INDENT * len(spaces[0].expandtabs(4)), code)
    return f"<pre>{indented}</pre>".replace("\n", _BREAK)

"""A body as content systems store it, turned into HTML: markup, plain text, or a tree of blocks."""

import re
from html import escape, unescape
from typing import Any

_MARKUP = re.compile(r"</(?:p|div|h\d|li|span|a|b|strong|em|i)>|<br ?/?>|<p[ >]", re.IGNORECASE)
_TYPE_KEYS = ("style", "tag", "nodeType", "type", "_type", "__typename")
_INNER_KEYS = ("children", "content", "data", "items", "html", "text", "value", "body", "model", "blocks")
_BLOCKS = {
    "h2": r"h\d$|head(?:ing|er)|subhead|crosshead",
    "li": r"list.?item",
    "ul": r"(?:ul|ol)$|.*list$",
    "blockquote": r"(?:block)?quote",
    "": r".*(?:image|photo|video|embed|related|promo|newsletter|caption|asset|advert)|ad$",
    "span": r"text$|span|.*link|strong|em$|bold|italic|fragment",
}
_TAG = re.compile(r"[a-z][a-z0-9]*")


def as_html(value: Any, within: str = "") -> str:
    """`within` is the tag around it."""
    if isinstance(value, str):
        return _from_text(value, within)
    if is_a_react_element(value):
        tag, attributes = value[1] if _TAG.fullmatch(value[1]) else "span", value[3]
        raw = attributes.get("dangerouslySetInnerHTML")
        inner = str(raw.get("__html", "")) if isinstance(raw, dict) else _children(attributes.get("children"))
        names, link = (escape(str(attributes.get(name, ""))) for name in ("className", "href"))
        tag = "a" if link else tag
        return f'<{tag} class="{names}" href="{link}">{inner}</{tag}>'
    if isinstance(value, list):
        return "".join(as_html(each, within) for each in value)
    if not isinstance(value, dict):
        return ""
    kind = next((each.lower() for key in _TYPE_KEYS if isinstance(each := value.get(key), str)), "")
    tag = next((tag for tag, kinds in _BLOCKS.items() if re.match(kinds, kind)), "div" if kind else "span")
    content = next((each for key in _INNER_KEYS if (each := value.get(key))), None)
    if not (tag and content):
        return ""
    is_a_run = tag == "span" and within in ("div", "span", "h2", "li")
    if tag in ("span", "div") and not is_a_run:
        tag = "li" if within == "ul" or "listItem" in value else "div"
    # A document or a section holds paragraphs, where a paragraph holds runs of text.
    holds_blocks = re.match(r"doc|root|section|body|rich", kind) or not (kind or is_a_run or "text" in value)
    return f"<{tag}>{as_html(content, '' if holds_blocks and 'children' not in value else tag)}</{tag}>"


def is_a_react_element(value: Any) -> bool:
    match value:
        case ["$", str(), _, dict(), *_]:
            return True
    return False


def _children(value: Any) -> str:
    if isinstance(value, str):
        return "" if re.match(r"\$(?!\$)", value) else escape(value.removeprefix("$"))
    if isinstance(value, list) and not is_a_react_element(value):
        return "".join(map(_children, value))
    return as_html(value) if isinstance(value, list) else ""


def _from_text(text: str, within: str) -> str:
    if "&lt;/" in text and not _MARKUP.search(text):
        text = unescape(text)
    if _MARKUP.search(text):
        return text if within else f"<div>{text}</div>"
    text = escape(unescape(text), quote=False)
    if within:
        return f"<li>{text}</li>" if within == "ul" else text
    # It may be Markdown.
    text = re.sub(r"!\[[^][\n]*\]\([^()\n]*\)", "", text)
    text = re.sub(r'\[([^][\n]+)\]\(([^()\s"]+)\)', r'<a href="\2">\1</a>', text)
    text = re.sub(r"\*\*([^*\n]+)\*\*", r"<b>\1</b>", text)
    text = re.sub(r"(?m)^#{1,6} (.*)", r"<h2>\1</h2>", text)
    return "".join(f"<p>{line}</p>" for line in text.splitlines() if line.strip())

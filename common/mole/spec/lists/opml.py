"""OPML. Its attributes often hold bare ampersands, and raw HTML with quotes, which no XML parser takes."""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import NamedTuple

from mole.errors import BadInput
from mole.secrets.url_credentials import printable_url
from mole.spec.lists.subscription import Subscription, listed_url
from mole.spec.model import Source
from mole.text import one_line
from mole.urls import SECRET

_TAG = re.compile(r"<!--.*?-->|<(?P<end>/?)(?P<name>outline|body|opml)(?=[\s/>])", re.IGNORECASE | re.DOTALL)
# A quote ends a value only if another attribute, or the end of the tag, follows.
_ATTRIBUTE = re.compile(
    r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:(["'])(.*?)\2(?=\s*(?:[\w:.-]+\s*=\s*["']|/?>?\Z)|\s+[\w:.-]+\s*=)|([^\s"']+?)(?=\s|/?>\Z))""",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&#?[A-Za-z0-9]+;")


class _Outline(NamedTuple):
    line: int
    attributes: dict[str, str]
    opens: bool

    def first(self, *names: str) -> str:
        return next(filter(None, map(self.attributes.get, names)), "")


def read_opml(text: str, path: Path, warnings: list[str]) -> list[Subscription]:
    """Folders become tags. An entry that is no web address is left out, with a warning."""
    if not re.search(r"<(?:opml|outline)[\s>]", text, re.IGNORECASE):
        raise BadInput(
            f"{path}: this is XML or HTML, but not OPML. To subscribe to a feed or a page: mole add URL"
        )
    outlines = list(_outlines(text, path))
    # Some files never close a feed's outline, as if it were HTML.
    feeds_are_closed = sum(each.opens if each else -1 for each in outlines) <= 0
    folders: list[str] = []
    subscriptions = []
    for outline, following in zip(outlines, [*outlines[1:], None], strict=False):
        if outline is None:
            del folders[-1:]
            continue
        place, title = f"{path}:{outline.line}", one_line(_unescaped(outline.first("text", "title")))
        is_folder = outline.opens and following is not None and not outline.first("xmlurl")
        url = "" if is_folder else outline.first("xmlurl", "url", "htmlurl")
        if SECRET.search(url):
            raise BadInput(
                f"{place}: an OPML file may come from anyone, so it cannot ask for a secret. Use a source"
                " file."
            )
        if url:
            categories = map(one_line, re.split("[,/]", outline.first("category")))
            tags = list(filter(None, (*folders, *categories)))
            try:
                subscription = Subscription(listed_url(url, place, warnings), place, title, tags=tags)
                subscription.applied_to(Source("any"))
            except BadInput:  # feed readers also list local files, commands and saved searches
                address = one_line(printable_url(url))[:200]
                warnings.append(f'{place}: "{title or address}" is left out: {address} is no web address.')
            else:
                subscriptions.append(subscription)
        elif not is_folder and ("xmlurl" in outline.attributes or outline.first("type").lower() == "rss"):
            warnings.append(f'{place}: "{title}" has no URL, and is left out.')
        if outline.opens and (feeds_are_closed or not url):
            folders.append("" if url else title)
    return subscriptions


def _outlines(text: str, path: Path) -> Iterator[_Outline | None]:
    """None is an end tag."""
    tags = list(_TAG.finditer(text))
    line, counted = 1, 0
    for tag, end in zip(tags, [*(each.start() for each in tags[1:]), len(text)], strict=False):
        line, counted = line + text.count("\n", counted, tag.start()), tag.start()
        if (tag["name"] or "").lower() != "outline":
            continue
        if end == len(text):
            raise BadInput(f"{path}:{line}: the file stops here, before </opml>. It may have been cut short.")
        if tag["end"]:
            yield None
            continue
        inside = text[tag.end() : end]
        inside = inside[: inside.rfind(">") + 1] or inside.rstrip()
        attributes: dict[str, str] = {}
        for name, _, quoted, bare in _ATTRIBUTE.findall(inside):
            attributes.setdefault(name.lower(), _unescaped(quoted or bare).strip())
        if "xmlurl" not in attributes and re.search(r"xmlUrl\s*=", inside, re.IGNORECASE):
            raise BadInput(
                f"{path}:{line}: this outline's xmlUrl cannot be read. Check the quotes before it."
            )
        yield _Outline(line, attributes, not inside.endswith("/>"))


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda reference: unescape(reference[0]), text)

"""A fetched body, in whichever form its reader needs."""

import re
import time
from copy import copy
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from zoneinfo import ZoneInfo

from msgspec import structs
from turbohtml import Document

from mole.decoding import Decoded, decode, is_binary
from mole.messages import Body
from mole.spec.model import Source
from mole_processor.content.gzipped import unzipped
from mole_processor.content.html_tree import parse_html
from mole_processor.content.sniffing import Sniffed, has_tags, sniff
from mole_processor.files.formats import FileFormat, file_format
from mole_processor.normalizing.page_context import PageContext

_BARE_ROWS = re.compile(r"(?:\s|<!--.*?-->)*+<(?:tr|td|th|tbody|thead)[\s>]", re.IGNORECASE | re.DOTALL)
_LINE_END = re.compile(r"[\r\n]")
_OPENS_WITH_A_TAG = re.compile(r"\s*<")
_LANGUAGE = re.compile(
    r"""<(?:html|\w+(?=\s[^<>]*xml:lang))\s(?:[^<>]*?[\s:])?lang\s*=\s*["']?([\w-]+)|<(?:dc:)?language>\s*([\w-]+)"""
    r"""|<meta(?=[^<>]*(?:content-language|og:locale)["'\s])[^<>]*\scontent\s*=\s*["']?([\w-]+)""",
    re.IGNORECASE,
)
_LANGUAGE_WITHIN = 16_384


@dataclass
class _Decoding:
    body: Body
    override: str | None
    max_body: int

    @cached_property
    def content(self) -> bytes:
        return unzipped(self.body.content, self.max_body)

    @cached_property
    def decoded(self) -> Decoded:
        return decode(self.content, self.body.content_type, self.override, self.body.url)

    @cached_property
    def encoding_of_queries(self) -> str | None:
        text, encoding, _ = self.decoded
        if encoding.startswith("utf-"):
            return None
        return None if sniff(text, self.body.content_type) == "json" else encoding

    @cached_property
    def language(self) -> str | None:
        if file_format(self.content):
            return None
        found = _LANGUAGE.search(self.decoded.text, 0, _LANGUAGE_WITHIN)
        return found and next(filter(None, found.groups()))


class Content:
    def __init__(self, body: Body, source: Source, max_body: int) -> None:
        self.url, self.content_type = body.url, body.content_type
        self.now = body.fetched_at or time.time()  # saved bytes have no time of their own
        zone = ZoneInfo(source.timezone) if source.timezone else UTC
        # The context must not refer to this object, or a page's tree would wait for the cycle collector.
        self._decoding = decoding = _Decoding(body, source.encoding, max_body)
        self.context = PageContext(
            body.url,
            zone,
            body.secrets,
            self.now,
            body.url,
            encoding=lambda: decoding.encoding_of_queries,
            language=lambda: decoding.language,
            date_order=source.date_order,
        )
        self.wrapping: Content | None = None

    def unparsed(self) -> "Content":
        """A copy, whole again whatever has been removed from this one's tree."""
        other = copy(self)
        for parsed in "format", "tree":
            vars(other).pop(parsed, None)
        return other

    def unwrapped_to(self, text: str) -> "Content":
        inner = self.unparsed()
        inner.text, inner.content_type, inner.wrapping = text, "", self
        if inner.format == "json":  # it is written for programs
            inner.context = structs.replace(self.context, language=lambda: None)
        return inner

    @property
    def content(self) -> bytes:
        return self._decoding.content

    @cached_property
    def file_format(self) -> FileFormat | None:
        return file_format(self.content)

    @cached_property
    def is_binary(self) -> bool:
        return bool(self.file_format) or is_binary(self.content, self.content_type)

    @property
    def is_plain_text(self) -> bool:
        """A text file may come as any download does, with a type that says nothing, or as a script's HTML."""
        if self.wrapping or _OPENS_WITH_A_TAG.match(self.text):
            return False
        if self.content_type.startswith("text/plain"):
            return True
        if "html" in self.content_type and not _LINE_END.search(self.text.strip()):  # a script's message
            return False
        return self.format == "html" and not has_tags(self.text)

    @property
    def decoded(self) -> Decoded:
        return self._decoding.decoded

    @cached_property
    def text(self) -> str:
        return self.decoded.text

    @cached_property
    def format(self) -> Sniffed:
        return sniff(self.text, self.content_type)

    @cached_property
    def tree(self) -> Document:
        """From here on, `context` uses the page's `<base>`."""
        tree = parse_html(self.markup)
        if base := tree.select_one("base[href]"):
            self.context = self.context.with_base_tag(base.attr("href"))
        return tree

    @property
    def has_tree(self) -> bool:
        return "tree" in vars(self)

    @property
    def markup(self) -> str:
        """Outside a table, a parser would drop the tags of rows that a script is meant to insert."""
        return f"<table>{self.text}" if _BARE_ROWS.match(self.text) else self.text

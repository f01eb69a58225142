"""A document as the words that are compared."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal

import regex

from mole.documents import Document
from mole.text import UNSPACED

Fact = Literal["number", "code", "name"]

_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
_WORD = regex.compile(rf"(?V1){_LETTERS}(?:['.,:/\-]{_LETTERS})*|[\p{{L}}\p{{M}}\p{{N}}\p{{Sc}}]")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:['.,:/-][A-Za-z0-9]+)*|\$")  # the same, and thrice as fast
_SENTENCE_END = re.compile(r"""\n|。|(?<=[^\W\d][^\W\d]{2}|.\d\d)[.!?]["”')]*\s""")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NUMBER = re.compile(
    r"\d|[$€£¥〇零一二三四五六七八九十百千万亿]$"
    r"|(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six)ty)$"
)
# What a site says of itself around a story.
_CREDIT = re.compile(
    r"^\W*(by (?!order)(?-i:[A-Z])|(source|photo|related|tags)s?:|(posted|published) (by|on|in|at)\b"
    r"|advertisement|welcome to|share (this|on)|more (from|stories|news))|^[^\d:]*\|[^\d:]*$|©"
    r"|\b(copyright|rights reserved|republished|reprinted|syndicated|(originally|first) (published|appeared)"
    r"|subscribe|newsletter|sign up|read more|(reporting|editing) by|staff (writer|reporter)|uses? cookies"
    r"|brought to you|for reading|follow us|this (story|article)|news(room| desk)|quelle|fuente|lire aussi)\b"
    r"|(来源|來源|编辑|編輯|原标题)[:\s]|转载|轉載|版权|版權|転載|著作権",
    re.IGNORECASE,
)
_CREDIT_SENTENCES, _CREDIT_LENGTH = 5, 250


def split_words(text: str) -> list[str]:
    found: list[str] = (_ASCII_WORD if text.isascii() else _WORD).findall(text)
    return found


def shingles(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def is_unspaced(word: str) -> bool:
    """Each character of such a script counts as a word."""
    return _UNSPACED.match(word) is not None


def length_in_words(words: Iterable[str]) -> float:
    return sum(0.6 if is_unspaced(word) else 1 for word in words)


def kind_of_fact(word: str) -> Fact | None:
    if _NUMBER.match(word.lower()):
        return "number"
    if any(map(str.isdigit, word)):
        return "code"
    return "name" if word[0].isupper() else None


def _normalized(text: str | None) -> str:
    return unicodedata.normalize("NFKC", text or "").replace("’", "'")


class Words:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._text = _normalized(document.text or document.summary)
        self.written = split_words(self._text)
        self.folded = list(map(str.lower, self.written))
        self.written_title = split_words(_normalized(document.title))
        self.title = list(map(str.lower, self.written_title))

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self.folded)

    @cached_property
    def sentences(self) -> list[tuple[range, str]]:
        """Each with the positions of its words."""
        found, start = [], 0
        for sentence in _SENTENCE_END.split(self._text):
            if count := len(split_words(sentence)):
                found.append((range(start, start + count), sentence))
                start += count
        return found

    @cached_property
    def sentence_starts(self) -> set[int]:
        return {span.start for span, _ in self.sentences} | {len(self.folded)}

    @cached_property
    def credits(self) -> set[int]:
        """The positions of bylines, copyright lines and the like, at either end."""
        ends = self.sentences[:_CREDIT_SENTENCES] + self.sentences[-_CREDIT_SENTENCES:]
        return {
            at for span, text in ends if len(text) < _CREDIT_LENGTH and _CREDIT.search(text) for at in span
        }

    @cached_property
    def site_words(self) -> set[str]:
        return set(re.findall(r"[^\W_]+", (self.document.site or "").lower()))

    def without_credits(self, span: range) -> list[int]:
        return [at for at in span if at not in self.credits]

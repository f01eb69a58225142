"""Pages whose main text is known, and the scores of Zyte's benchmark and of WCXB."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

_RUN = 4


class Page(NamedTuple):
    name: str
    url: str
    content: bytes  # in UTF-8
    text: str
    type: str = ""  # such as "forum", in a corpus that has several

    @property
    def is_held_back(self) -> bool:
        """A third of the sites, which tuning never looks at."""
        return crc32((urlsplit(self.url).hostname or "").encode()) % 3 == 0


class Score(NamedTuple):
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def read_corpus(folder: Path) -> list[Page]:
    return [
        Page(
            name,
            _with_a_path(truth.get("url") or "https://example.com/page"),
            gzip.decompress((folder / f"{name}.html.gz").read_bytes()),
            truth["articleBody"],
            truth.get("type", ""),
        )
        for name, truth in json.loads((folder / "truth.json").read_bytes()).items()
    ]


def _with_a_path(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(path=parts.path or "/").geturl()


def score(true_texts: Sequence[str], found_texts: Sequence[str]) -> Score:
    """Precision is averaged over the pages with any output, and recall over those with any true text."""
    precisions, recalls = [], []
    for true, found in zip(map(_runs, true_texts), map(_runs, found_texts), strict=True):
        matched = (true & found).total()
        if found:
            precisions.append(matched / found.total())
        if true:
            recalls.append(matched / true.total())
    return Score(fmean(precisions or [0]), fmean(recalls or [0]))


def word_score(true_text: str, found_text: str) -> Score:
    """Of one page, over its words in any order and case."""
    true, found = (Counter(re.findall(r"\w+", text.lower())) for text in (true_text, found_text))
    matched = (true & found).total()
    return Score(matched / (found.total() or 1), matched / (true.total() or 1))


def _runs(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(1, len(words) - _RUN + 1) if words else 0)
    return Counter(tuple(words[start : start + _RUN]) for start in starts)

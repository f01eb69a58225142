"""Pages whose main text is known, and the score of Zyte's article extraction benchmark."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

_RUN = 4


class Page(NamedTuple):
    name: str
    url: str
    content: bytes  # in UTF-8
    text: str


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
            truth.get("url") or "https://example.com/page",
            gzip.decompress((folder / f"{name}.html.gz").read_bytes()),
            truth["articleBody"],
        )
        for name, truth in json.loads((folder / "truth.json").read_bytes()).items()
    ]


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


def _runs(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(1, len(words) - _RUN + 1) if words else 0)
    return Counter(tuple(words[start : start + _RUN]) for start in starts)

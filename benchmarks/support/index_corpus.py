"""Documents for the index benchmark: real text, cut to length, with the metadata that a crawl would add."""

import gzip
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from msgspec.structs import replace

from mole.documents import Document
from mole.units import format_time

_MONTH_STARTS = 1_709_251_200  # 2024-03-01; all fall in one month, so in one index
_MONTH = 30 * 86_400
_SOURCES, _AUTHORS, _TAGS = 200, 2000, 300
_TITLE_WORDS, _SUMMARY_WORDS = 8, 25


def read_words(folder: Path) -> list[str]:
    """Rules and table borders are not words. Translations are left out, since some have no spaces."""
    words: list[str] = []
    for path in sorted(folder.rglob("*.rst*")):
        if path.is_file() and "translations" not in path.relative_to(folder).parts:
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            words += filter(re.compile(r"[^\W_]").search, content.decode(errors="replace").split())
    return words


def posts(words: Sequence[str], length: int) -> list[Document]:
    documents = list(_documents(words, length))
    for number, document in enumerate(documents):
        document.url = f"https://{document.site}/{document.author}/status/{10**17 + number * 7_654_321_987}"
    return documents


def feed_posts(words: Sequence[str], length: int) -> list[Document]:
    """From a feed entry that has only a description, Mole makes both the summary and the text."""
    return [replace(document, summary=document.text, fields={}) for document in posts(words, length)]


def articles(words: Sequence[str], length: int) -> list[Document]:
    """Every other summary is the opening of the text, and the rest have words of their own."""
    documents = list(_documents(words, _TITLE_WORDS + _SUMMARY_WORDS + length))
    for number, document in enumerate(documents):
        own = (document.text or "").split()
        title, summary, text = own[:_TITLE_WORDS], own[_TITLE_WORDS:-length], own[-length:]
        document.title, document.text = " ".join(title), " ".join(text)
        document.summary = " ".join(summary if number % 2 else text[:_SUMMARY_WORDS])
        slug = "-".join(re.findall(r"[a-z0-9]+", document.title.lower()))[:60]
        document.url = f"https://{document.site}/2024/03/{slug}"
        document.image = f"https://{document.site}/images/{document.id[::-3]}.jpg"
    return documents


def _documents(words: Sequence[str], length: int) -> Iterator[Document]:
    """No text is used twice. The order is shuffled, since a crawl's neighbours share no subject."""
    random = Random(0)
    starts = list(range(0, len(words) - length + 1, length))
    random.shuffle(starts)
    for number, start in enumerate(starts):
        source = f"source-{_skewed(random, _SOURCES)}"
        first_seen = _MONTH_STARTS + _MONTH * number / len(starts)
        yield Document(
            id=random.randbytes(16).hex(),
            source=source,
            sources=[source],
            site=f"www.{source}.example",
            text=" ".join(words[start : start + length]),
            author=f"author{_skewed(random, _AUTHORS)}",
            published_at=format_time(first_seen - random.randrange(7200)),
            language="en",
            tags=sorted({f"topic{_skewed(random, _TAGS)}" for _ in range(random.randrange(4))}),
            fields={"likes": _skewed(random, 5000), "comments": _skewed(random, 200)},
            first_seen=format_time(first_seen),
            fetched_at=(fetched_at := format_time(first_seen + random.randrange(60))),
            version=1,
            changed_at=fetched_at,
        )


def _skewed(random: Random, count: int) -> int:
    """Below `count`, and more often small."""
    return int((count + 1) ** random.random()) - 1

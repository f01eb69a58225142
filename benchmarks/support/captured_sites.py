"""Captured pages behind feeds, many times over."""

import gzip
import re
from collections.abc import Sequence
from html import escape, unescape
from pathlib import Path

from benchmarks.support.corpus import Page

FEED = "feed.rss"
_HOST = re.compile(rb"(?:https?:)?//(?!schema\.org)[\w.-]+\.[A-Za-z]{2,}(?::\d+)?")


def generate(
    root: Path, sites: Sequence[str], pages: Sequence[Page], count: int, *, gzipped: bool
) -> dict[str, str]:
    """Writes `count` pages under `sites`, which are URLs. Gives the true text of each, by its URL."""

    def write(path: Path, content: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content, 6) if gzipped else content)

    texts = {}
    for site, base in enumerate(sites):
        items = []
        for number in range(site, count, len(sites)):
            page, url = pages[number % len(pages)], f"{base}/{number}/page.html"
            write(root / f"{site}/{number}/page.html", _copy(page, number, f"{base}/{number}"))
            items.append(f"<item><title>{escape(_title_of(page))}</title><link>{url}</link></item>")
            texts[url] = page.text
        channel = f"<channel><title>News</title>{''.join(items)}</channel>"
        write(root / f"{site}/{FEED}", f'<rss version="2.0">{channel}</rss>'.encode())
        write(root / f"{site}/robots.txt", b"User-agent: *\nDisallow: /private/\n")
    return texts


def _copy(page: Page, number: int, base: str) -> bytes:
    """Its links lead to no real host. Its text has words of its own, or Mole would know it for a copy."""
    copy = _HOST.sub(base.encode(), page.content)
    for first in (len(page.text) * quarter // 4 for quarter in range(4)):
        pieces = (page.text[start : start + 20].encode() for start in range(first, len(page.text)))
        piece = next(each for each in pieces if each in copy)
        copy = copy.replace(piece, piece + f" edition{number} ".encode())
    return copy


def _title_of(page: Page) -> str:
    found = re.search(rb"<title[^>]*>([^<]*)", page.content)
    return unescape(found[1].decode(errors="replace")) if found else ""

"""Feeds beside feedparser: where the two disagree on entries, links and dates, and the CPU time of each."""

import argparse
import json
import time
from pathlib import Path
from typing import NamedTuple

import feedparser

from mole.decoding import decode
from mole.urls import resolve
from mole_processor.content.sniffing import sniff
from mole_processor.feeds import read_feed
from mole_processor.normalizing.page_context import PageContext

_URL = "https://example.com/feeds/feed"


class Entry(NamedTuple):
    link: str | None
    date: str | None


def with_mole(content: bytes) -> list[Entry]:
    text = decode(content).text
    entries = read_feed(text, sniff(text, ""), PageContext(_URL))
    return [Entry(entry.fields.get("url"), entry.fields.get("published_at")) for entry in entries]


def with_feedparser(content: bytes) -> list[Entry]:
    entries = []
    for entry in feedparser.parse(content, response_headers={"content-location": _URL}).entries:
        link, date = entry.get("link"), entry.get("published_parsed") or dict.get(entry, "updated_parsed")
        entries.append(
            Entry(resolve(link, _URL) if link else None, date and time.strftime("%Y-%m-%dT%H:%M:%SZ", date))
        )
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpus", type=Path, help='a folder of feeds, and counts.json: {FILE: {"entries": N}}'
    )
    folder = parser.parse_args().corpus
    try:
        counts = {
            name: each["entries"] for name, each in json.loads((folder / "counts.json").read_bytes()).items()
        }
        feeds = {name: (folder / name).read_bytes() for name in counts}
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{folder} is not a corpus: {error}")

    found, seconds = [], []
    for reader in (with_mole, with_feedparser):
        found.append({name: reader(content) for name, content in feeds.items()})  # also the warm-up
        started = time.process_time()
        for content in feeds.values():
            reader(content)
        seconds.append(time.process_time() - started)

    own, peer = found
    for name, count in counts.items():
        if not len(own[name]) == len(peer[name]) == count:
            print(f"{name}: {count} entries. Mole gives {len(own[name])}, and feedparser {len(peer[name])}.")
        for number, (one, other) in enumerate(zip(own[name], peer[name], strict=False), 1):
            for field in Entry._fields:
                if getattr(one, field) != getattr(other, field):
                    print(
                        f"{name}, entry {number}, {field}: Mole {getattr(one, field)}, feedparser"
                        f" {getattr(other, field)}"
                    )
    right = sum(len(own[name]) == count for name, count in counts.items())
    print(f"Mole gives the right number of entries for {right} of {len(counts)} feeds.")
    print(f"It takes {seconds[0] / seconds[1]:.3f} of feedparser's CPU time.")


if __name__ == "__main__":
    main()

"""What sources cost while they have no news: `python -m benchmarks.quiet_sources`."""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from email.utils import formatdate
from html import escape
from pathlib import Path
from statistics import median

import feedparser

from benchmarks.support.crawlers import apply, await_documents
from benchmarks.support.measure import MOLE, Measured, clean_environment, cpu_so_far, temporary_folder
from benchmarks.support.nginx import nginx
from benchmarks.support.story_sites import Writer
from tests.support.programs import free_port

ENTRIES, FEED_BYTES = 50, 200_000
POLLS_A_SECOND = 5, 50  # the first is that of 9,000 sources at the default interval
MOST_OF_FEEDPARSER, MOST_OF_A_CORE = 1 / 20, 0.02


def _feed(entries: int, size: int) -> bytes:
    writer, items = Writer(), ""
    for number in range(entries):
        text = ""
        while len(items) + len(escape(text)) < size * (number + 1) / entries - 300:
            text += f'<p>{writer.words(30)} <a href="/topics/{writer.words(1)}">{writer.words(2)}</a>.</p>'
        link, date = f"https://news.example.com/{number}", formatdate(1.7e9 + number * 3600, usegmt=True)
        items += (
            f"<item><title>{writer.words(7)}</title><link>{link}</link><guid>{link}</guid>"
            f"<pubDate>{date}</pubDate><description>{escape(text)}</description></item>"
        )
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'.encode()


@contextmanager
def _served(feed: bytes) -> Iterator[tuple[str, Path]]:
    """Its URL, and a log with each answer's status. It is sent with neither ETag nor Last-Modified."""
    with temporary_folder() as root:
        (root / "feed.rss").write_bytes(feed)
        place, log = f"127.0.0.1:{free_port()}", root / "answers"
        server = f"""log_format brief $status; server {{ listen {place}; root {root}; log_not_found off;
            location /feed.rss {{ etag off; add_header Last-Modified ""; access_log {log} brief; }} }}"""
        with nginx(root, server, place):
            yield f"http://{place}/feed.rss", log


@contextmanager
def _running(url: str, sources: int, documents: int, **options: object) -> Iterator[Measured]:
    """`mole run`, once it has stored what the sources have."""
    feeds = [{"name": f"feed-{n}", "url": f"{url}?{n}", "full_text": False} | options for n in range(sources)]
    with temporary_folder() as home:
        environment = clean_environment(MOLE_HOME=home)
        apply(feeds, environment)
        with Measured([MOLE, "run", "--port", free_port()], environment, home / "log") as mole:
            await_documents(documents, environment, [mole])
            time.sleep(2)
            yield mole
            mole.stop()


def _parsing_takes(feed: bytes) -> float:
    started = time.process_time()
    parsed = feedparser.parse(feed)
    seconds = time.process_time() - started
    if len(parsed.entries) != ENTRIES:
        raise SystemExit(f"feedparser found {len(parsed.entries)} entries")
    return seconds


def _poll_takes(busy: Measured, idle: Measured, log: Path, seconds: float) -> float:
    """Beyond what `mole run` spends in that time anyway."""

    def surplus() -> float:
        return cpu_so_far(busy.root) - cpu_so_far(idle.root)

    earlier, before = len(log.read_text().split()), surplus()
    time.sleep(seconds)
    answers: Sequence[str] = log.read_text().split()[earlier:]
    if set(answers) != {"200"}:
        raise SystemExit(f"the polls were answered with {set(answers) or 'nothing'}")
    return (surplus() - before) / len(answers)


def _unchanged_feed(polls_a_second: int, seconds: float, rounds: int) -> bool:
    feed, sources, rate = _feed(ENTRIES, FEED_BYTES), polls_a_second * 2, polls_a_second * 10
    with (
        _served(feed) as (url, log),
        _running(url, 1, ENTRIES, every="1d") as idle,
        _running(url, sources, sources * ENTRIES, every="2s", rate=rate) as busy,
    ):
        turns = [
            (_poll_takes(busy, idle, log, seconds), median(_parsing_takes(feed) for _ in range(9)))
            for _ in range(rounds)
        ]
    poll, parsing = map(median, zip(*turns, strict=True))
    print(
        f"An unchanged feed of {len(feed) / 1000:.0f} KB, at {polls_a_second} polls a second:"
        f" a poll takes {poll * 1000:.2f} CPU ms, and feedparser {parsing * 1000:.1f}."
        f" That is 1/{parsing / poll:.0f} (limit 1/{1 / MOST_OF_FEEDPARSER:.0f})."
    )
    return poll / parsing <= MOST_OF_FEEDPARSER


def _between_polls(sources: int, seconds: float) -> bool:
    pace = {"every": "1d", "rate": 100_000, "burst": 1000, "concurrency": 64}
    with _served(_feed(1, 500)) as (url, _), _running(url, sources, sources, **pace) as mole:
        before = cpu_so_far(mole.root)
        time.sleep(seconds)
        share = (cpu_so_far(mole.root) - before) / seconds
    print(f"Between polls of {sources:,} sources: {share:.2%} of a core (limit {MOST_OF_A_CORE:.0%}).")
    return share < MOST_OF_A_CORE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=20, help="for each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    results = [
        *(_unchanged_feed(pace, options.seconds, options.rounds) for pace in POLLS_A_SECOND),
        _between_polls(options.sources, options.seconds * options.rounds),
    ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()

"""A focused crawl beside a breadth-first one: `python -m benchmarks.focused /usr/share/doc/python3.11/html`.

The site is Python's documentation. A page is relevant if the documentation's own table of contents has it
under the topic's chapter, which the crawler knows nothing of.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from turbohtml import parse

MOLE = Path(sys.executable).with_name("mole")
BUDGET = 50
TOPICS = {  # by the page that opens their chapter
    "ipc.html": ["network", "socket", "asyncio"],
    "markup.html": ["xml", "html", "markup"],
    "netdata.html": ["email", "mime", "mailbox"],
}


class Result(NamedTuple):
    topic: list[str]
    relevant: int
    breadth_first: int
    focused: int


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """It would drown the figures."""


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def chapter(folder: Path, name: str) -> set[str]:
    links = parse((folder / "library" / name).read_text()).select(".toctree-wrapper .toctree-l1 > a")
    below = {(link.attr("href") or "").partition("#")[0] for link in links} - {"", name}
    return {f"library/{name}"}.union(*(chapter(folder, each) for each in below))


def crawl(site: str, topic: list[str] | None) -> set[str]:
    source = {
        "name": "docs",
        "url": f"{site}index.html",
        "rate": 200,
        "crawl": {"max_pages": BUDGET},
        "topic": topic,
    }
    with tempfile.TemporaryDirectory() as home:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLE_")}
        mole = partial(subprocess.check_output, env=environment | {"MOLE_HOME": home})
        mole([MOLE, "apply", "-"], input=json.dumps(source).encode())
        mole([MOLE, "run", "--once"])
        pages = {json.loads(line)["url"].removeprefix(site) for line in mole([MOLE, "export"]).splitlines()}
    if not BUDGET * 0.9 <= len(pages) <= BUDGET:
        raise SystemExit(f"a budget of {BUDGET} pages gave {len(pages)}")
    return pages


def compare(folder: Path) -> Iterator[Result]:
    with serving(folder) as site:
        plain = crawl(site, None)
        for name, topic in TOPICS.items():
            relevant = chapter(folder, name)
            yield Result(topic, len(relevant), len(plain & relevant), len(crawl(site, topic) & relevant))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one that holds the documentation's index.html")
    folder = parser.parse_args().folder
    if not (folder / "library").is_dir():
        parser.error(f"{folder} does not hold Python's documentation as HTML")
    print(f"{'topic':30}relevant pages  breadth-first  focused")
    for topic, relevant, plain, focused in compare(folder):
        print(f"{', '.join(topic):30}{relevant:14}{plain:15}{focused:9}")


if __name__ == "__main__":
    main()

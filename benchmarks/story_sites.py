"""Generated news sites, and nginx to serve them."""

import grp
import os
import random
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

from tests.support.programs import free_port, install

LINKS_PER_LIST = 50

_SYLLABLES = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]


class _Writer:
    """Invented words with a natural spread of frequencies, so that an index has real work to do."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self._words = [
            "".join(self.random.choices(_SYLLABLES, k=1 + len(str(n)) // 2)) for n in range(30_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=count))

    def furniture(self, links: int) -> str:
        return "".join(
            f'<li class="menu-item menu-item-type-taxonomy" data-position="{n}">'
            f'<a class="menu-link" href="/topics/{self.words(1)}?ref=navigation">{self.words(2)}</a></li>\n'
            for n in range(links)
        )

    def story(self, number: int, menu: str, footer: str, script: str) -> str:
        title = f"{self.words(7).capitalize()} {number}"
        paragraphs = "\n".join(
            f"<p>{self.words(40).capitalize()}, <em>{self.words(3)}</em> {self.words(42)}.</p>"
            for _ in range(10)
        )
        date = f"2024-{1 + number % 12:02}-{1 + number % 28:02}T{number % 24:02}:30:00Z"
        return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | News</title>
<script>{script}</script></head><body><header><nav><ul>{menu}</ul></nav></header>
<main><article><h1>{title}</h1><span class="author">{self.words(2).title()}</span>
<time datetime="{date}">{date[:10]}</time><div class="story">{paragraphs}</div></article>
<aside><ul>{self.furniture(20)}</ul></aside></main><footer><ul>{footer}</ul></footer></body></html>"""


def generate(root: Path, sites: int, stories: int) -> int:
    """Writes the sites, and gives the number of pages."""
    writer = _Writer()
    menu, footer = writer.furniture(100), writer.furniture(65)
    script = "".join(f'window.config_{n} = {{"slot": "{writer.words(6)}"}};\n' for n in range(125))
    pages = 0
    for site in range(sites):
        (folder := root / str(site)).mkdir(parents=True)
        (folder / "robots.txt").write_text("User-agent: *\nDisallow: /private/\n")
        numbers = range(site, stories, sites)
        for number in numbers:
            (folder / f"story-{number}.html").write_text(writer.story(number, menu, footer, script))
        lists = [numbers[start : start + LINKS_PER_LIST] for start in range(0, len(numbers), LINKS_PER_LIST)]
        for page, listed in enumerate(lists):
            links = "".join(f'<li><a href="story-{n}.html">{writer.words(7)}</a></li>' for n in listed)
            older = f'<a class="older" href="list-{page + 1}.html">Older</a>' if page + 1 < len(lists) else ""
            body = f'<!doctype html><title>News</title><ul>{menu}</ul><ul class="stories">{links}</ul>{older}'
            (folder / f"list-{page}.html").write_text(body)
        pages += len(numbers) + len(lists)
    return pages


@contextmanager
def serve(root: Path, sites: int) -> Iterator[list[str]]:
    """Gives the URL of each site's first list."""
    ports = [free_port() for _ in range(sites)]
    servers = "".join(
        f"server {{ listen 127.0.0.1:{port}; root {root}/{n}; }}" for n, port in enumerate(ports)
    )
    # As root, nginx looks up a group named "nobody", which Debian lacks.
    user = f"user root {grp.getgrgid(0).gr_name};" if os.getuid() == 0 else ""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {root}/{kind};" for kind in kinds)
    (
        root / "nginx.conf"
    ).write_text(f"""{user} daemon off; master_process off; pid {root}/nginx.pid; events {{}}
        http {{ access_log off; sendfile on; keepalive_requests 1000000; {temporary}
                types {{ text/html html; text/plain txt; }} charset utf-8; {servers} }}""")
    nginx = subprocess.Popen(
        [install("nginx") / "bin/nginx", "-e", "stderr", "-p", root, "-c", root / "nginx.conf"]
    )
    try:
        while not _listens(ports[-1]):
            if nginx.poll() is not None:
                raise SystemExit("nginx did not start")
            time.sleep(0.05)
        yield [f"http://127.0.0.1:{port}/list-0.html" for port in ports]
    finally:
        nginx.terminate()
        nginx.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

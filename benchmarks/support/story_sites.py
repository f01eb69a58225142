"""Generated news sites."""

import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path

import certifi

from benchmarks.support.nginx import nginx
from tests.support.programs import free_port

FIRST_LIST = "list-0.html"
LINKS_PER_LIST = 50
TRUSTED = "authorities.pem"
_REQUESTS = "requests.log"
_MOST_TEXTS = 10_000  # later stories repeat them under other URLs, to spare the disk

_SYLLABLES = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]


class Writer:
    """Invented words with a natural spread of frequencies, so that an index has real work to do."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self._words = [
            "".join(self.random.choices(_SYLLABLES, k=1 + len(str(n)) // 2)) for n in range(30_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=count))

    def boilerplate(self, links: int) -> str:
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
<aside><ul>{self.boilerplate(20)}</ul></aside></main><footer><ul>{footer}</ul></footer></body></html>"""


def generate(root: Path, sites: int, stories: int) -> int:
    """Writes the sites, and gives the number of pages."""
    writer = Writer()
    menu, footer = writer.boilerplate(100), writer.boilerplate(65)
    script = "".join(f'window.config_{n} = {{"slot": "{writer.words(6)}"}};\n' for n in range(125))
    pages = 0
    for site in range(sites):
        (root / str(site)).mkdir(parents=True)
    for number in range(stories):
        path = root / str(number % sites) / f"story-{number}.html"
        if number < _MOST_TEXTS:
            path.write_text(writer.story(number, menu, footer, script))
        else:
            original = number % _MOST_TEXTS
            path.hardlink_to(root / str(original % sites) / f"story-{original}.html")
    for site in range(sites):
        folder, numbers = root / str(site), range(site, stories, sites)
        (folder / "robots.txt").write_text("User-agent: *\nDisallow: /private/\n")
        lists = [numbers[start : start + LINKS_PER_LIST] for start in range(0, len(numbers), LINKS_PER_LIST)]
        for page, listed in enumerate(lists):
            links = "".join(f'<li><a href="story-{n}.html">{writer.words(7)}</a></li>' for n in listed)
            older = f'<a class="older" href="list-{page + 1}.html">Older</a>' if page + 1 < len(lists) else ""
            body = f'<!doctype html><title>News</title><ul>{menu}</ul><ul class="stories">{links}</ul>{older}'
            (folder / f"list-{page}.html").write_text(body)
        pages += len(numbers) + len(lists)
    return pages


@contextmanager
def serve(root: Path, sites: int, *, tls: bool = False, directives: str = "") -> Iterator[list[str]]:
    """Gives the URL of each site. With `tls` it compresses too, and writes TRUSTED."""
    if not tls:
        places = [f"127.0.0.1:{free_port()}" for _ in range(sites)]
        options = ""
    else:
        # Scrapy keeps its delays by host, whatever the port.
        hosts, port = [f"127.0.{1 + n // 250}.{1 + n % 250}" for n in range(sites)], free_port()
        places = [f"{host}:{port}" for host in hosts]
        _certify(root, hosts)
        options = f"gzip on; ssl_certificate {root}/site.pem; ssl_certificate_key {root}/site.key;"
    directives += f"access_log {root / _REQUESTS} brief;"
    servers = "".join(
        f"server {{ listen {place}{' ssl' * tls}; root {root}/{n}; {directives} }}"
        for n, place in enumerate(places)
    )
    with nginx(root, f"log_format brief '$msec $http_host $uri'; {options} {servers}", places[-1]):
        yield [f"http{'s' * tls}://{place}" for place in places]


def answering_after(milliseconds: int) -> str:
    """Directives for `serve`. Plain nginx can delay only a refusal, so that is then turned into the page."""
    return f"""location / {{ auth_basic any; auth_basic_user_file /dev/null; auth_delay {milliseconds}ms;
                            error_page 401 = @late; }}
               location @late {{ }}"""


def take_requests(root: Path) -> dict[str, list[tuple[float, str]]]:
    """The time and path of each request since the last call, by `HOST:PORT`."""
    requests = defaultdict(list)
    for time, place, path in map(str.split, (root / _REQUESTS).read_text().splitlines()):
        requests[place].append((float(time), path))
    (root / _REQUESTS).write_text("")
    return requests


def _certify(root: Path, hosts: list[str]) -> None:
    names = ",".join(f"IP:{host}" for host in hosts)
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=sites -keyout site.key -out site.pem"
    subprocess.run(
        [*command.split(), "-addext", f"subjectAltName={names}"], cwd=root, check=True, capture_output=True
    )
    # Beside the usual authorities, since reading those is part of the cost.
    (root / TRUSTED).write_text(Path(certifi.where()).read_text() + (root / "site.pem").read_text())

"""The largest legal sitemap and a feed of 50,000 entries: `python -m benchmarks.large_lists`."""

import gzip
import random
import string
import subprocess

from benchmarks.support.measure import MOLE, clean_environment, measure, temporary_folder
from tests.support.origin import Origin, Reply

ENTRIES, LARGEST_SITEMAP = 50_000, 50 * 2**20
_SITE = "https://example.com"
_CHANCE = random.Random(1)
_WORDS = ["".join(_CHANCE.choices(string.ascii_lowercase, k=_CHANCE.randint(3, 9))) for _ in range(5000)]


def words(count: int) -> str:
    return " ".join(_CHANCE.choices(_WORDS, k=count))


def sitemap() -> bytes:
    def url(number: int) -> bytes:
        path = f"{number}/{words(5).replace(' ', '-')}"
        alternates = (
            f'<x:link rel="alternate" href="{_SITE}/{each}/{path}"/>' for each in ("de", "fr", "es")
        )
        # One emoji makes Python keep the whole text in four bytes a character.
        entry = (
            f"<url><loc>{_SITE}/{path}</loc><lastmod>2024-03-05</lastmod>{''.join(alternates)}"
            f"<i:image><i:loc>{_SITE}/{path}.jpg</i:loc><i:title>{words(12)} 📷</i:title></i:image>"
            f"<n:news><n:publication_date>2024-03-05T10:00:00Z</n:publication_date>"
            f"<n:title>{words(12)}</n:title><n:keywords>{words(6)}</n:keywords></n:news></url>"
        )
        return entry.encode().ljust(LARGEST_SITEMAP // ENTRIES)

    start = b'<urlset xmlns:x="urn:xhtml" xmlns:i="urn:image" xmlns:n="urn:news">'
    return start + b"".join(map(url, range(ENTRIES))) + b"</urlset>"


def feed() -> bytes:
    items = (
        f"<item><title>{words(9)}’</title><link>{_SITE}/{number}</link><guid>{number}</guid>"
        f"<pubDate>Tue, 05 Mar 2024 10:{number % 60:02}:00 GMT</pubDate><category>{words(1)}</category>"
        f"<description><![CDATA[<p>{words(50)}</p><p>{words(50)}</p>]]></description></item>"
        for number in range(ENTRIES)
    )
    return f"<rss><channel>{''.join(items)}</channel></rss>".encode()


def main(origin: Origin) -> None:
    plain = sitemap()
    for name, body in {"map.xml": plain, "map.xml.gz": gzip.compress(plain, 1), "feed": feed()}.items():
        origin.pages[f"/{name}"] = Reply(body)
        with temporary_folder() as home:
            environment = clean_environment(MOLE_HOME=home)
            (home / "source.yaml").write_text(f"name: large\nurl: {origin.url}/{name}\nfull_text: false")
            subprocess.run(
                [MOLE, "apply", home / "source.yaml"], env=environment, check=True, capture_output=True
            )
            cost = measure([MOLE, "run", "--once"], environment)
            exported = subprocess.run([MOLE, "export"], env=environment, check=True, capture_output=True)
        print(
            f"{name}: {len(body) / 1e6:.0f} MB, {len(exported.stdout.splitlines()):,} documents,"
            f" {cost.cpu_seconds:.0f} s of CPU, {cost.peak_bytes / 2**20:.0f} MiB at the peak,"
            f" {cost.largest_process / 2**20:.0f} MiB in the largest process"
        )


if __name__ == "__main__":
    with Origin() as started:
        main(started)

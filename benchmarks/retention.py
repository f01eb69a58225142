"""What is left on disk of expired and purged items: `python -m benchmarks.retention`."""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.support.measure import clean_environment, temporary_folder
from tests.support.origin import Origin
from tests.support.pages import entry, rss, sitemap

KINDS = "feed", "feed, no links", "rules", "sitemap"
FILES = "state.db", "index.db", "archive.db"


def _text(number: int) -> str:
    return " ".join(f"w{word:x}" for word in random.Random(number).choices(range(50_000), k=200))


def _publish(origin: Origin, kind: str, items: int) -> dict[str, object]:
    """Gives the source's keys."""
    numbers = range(items)
    if kind == "sitemap":
        origin.pages |= {f"/{n}": f"<title>Item {n}</title><article><p>{_text(n)}." for n in numbers}
        origin.pages["/"] = sitemap(dict.fromkeys(f"{origin.url}/{n}" for n in numbers))
        return {}
    if kind == "rules":
        origin.pages["/"] = "".join(f"<li><a href=/{n}>Item {n}</a><p>{_text(n)}" for n in numbers)
        return {
            "pages": {"list": {"each": "li", "fields": {"url": "a::attr(href)", "title": "a", "text": "p"}}}
        }
    link, date = "/{}" if kind == "feed" else "", "Tue, 05 Mar 2024 06:30:00 GMT"
    origin.pages["/"] = rss(*(entry(f"Item {n}", link.format(n), f"g{n}", date, _text(n)) for n in numbers))
    return {"full_text": False}


def _measure(program: Path, kind: str, items: int, *, purges: bool) -> list[int]:
    """The size of each file at the end."""
    with temporary_folder() as home, Origin() as origin:

        def mole(*arguments: object) -> bytes:
            command, environment = [program, *map(str, arguments)], clean_environment(MOLE_HOME=home)
            return subprocess.run(command, env=environment, check=True, capture_output=True).stdout

        def apply(**keys: object) -> None:
            (home / "source.json").write_text(json.dumps([source | keys]))
            mole("apply", home / "source.json")

        source = {"name": "s", "url": f"{origin.url}/", "rate": 2000, "burst": 100}
        source |= _publish(origin, kind, items)
        apply(keep="1d")
        mole("run", "--once")
        assert mole("export").count(b"\n") == items
        if purges:
            mole("remove", "s", "--purge")
            source["enabled"] = False
        apply(keep="1s")
        time.sleep(1)
        mole("run", "--once")
        assert not mole("export")
        return [sum(file.stat().st_size for file in home.glob(f"{name}*")) for name in FILES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[1000, 5000])
    parser.add_argument("--program", type=Path, default=Path(sys.executable).with_name("mole"))
    options = parser.parse_args()
    empty = _measure(options.program, "feed", 1, purges=True)
    print(f"{'Bytes an item':24}{'items':>8}" + "".join(f"{name:>12}" for name in FILES))
    for kind, purges in *((kind, False) for kind in KINDS), ("feed", True):
        for items in options.items:
            sizes = zip(_measure(options.program, kind, items, purges=purges), empty, strict=True)
            each = "".join(f"{(size - fixed) / items:12.0f}" for size, fixed in sizes)
            print(f"{kind + (', purged' if purges else ''):24}{items:8,}{each}", flush=True)


if __name__ == "__main__":
    main()

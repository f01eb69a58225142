"""A watched page and a list of prices, which change while a fault strikes."""

import json
import sqlite3
import threading
from contextlib import closing

import psycopg2

from mole.keys import url_hash
from tests.support.namespaces import run_sql
from tests.support.pages import article

PRICES = 1299, 1499, 1299, 1599  # and round again, so that every other change is one back


class Changing:
    """Its price moves on only once the last one is in the archive, so each that is served is a version."""

    def __init__(self, mole, url, items, render, **keys):
        self.items = items
        self.source = {"url": url, "every": "0.5s", **keys}
        self.served = []
        self._mole, self._render = mole, render
        self._lock = threading.Lock()
        self._moves = True

    def __call__(self, _seen):
        with self._lock:
            if not self.served or (self._moves and self.is_stored):
                self.served.append(f"{PRICES[len(self.served) % len(PRICES)]} euros")
            return self._render(self.served[-1])

    def stop(self):
        with self._lock:
            self._moves = False

    @property
    def is_stored(self):
        hashes = ", ".join(str(url_hash(url)) for url in self.items)
        query = f"SELECT version FROM archive_documents WHERE url_hash IN ({hashes})"
        versions = [version for (version,) in _ask_the_archive(self._mole, query)]
        return len(versions) == len(self.items) and min(versions) >= len(self.served)


def watched_page(mole, origin):
    url = f"{origin.url}/changing"
    origin.pages["/changing"] = page = Changing(mole, url, [url], article, read_as="page")
    return page


def price_list(mole, origin):
    items = [f"{origin.url}/product/{n}" for n in range(3)]
    origin.pages["/changing"] = page = Changing(
        mole,
        f"{origin.url}/changing",
        items,
        lambda price: json.dumps([{"url": url, "text": price} for url in items]),
        pages=ROW_RULES,
    )
    return page


ROW_RULES = {"list": {"each": "@", "fields": {"url": "url", "text": "text"}}}


def _ask_the_archive(mole, query):
    """Without Mole's code, which would make what is missing. One that is away has no rows."""
    try:
        if url := mole.environment.get("MOLE_DATABASE_URL"):
            return run_sql(url, query)
        with closing(sqlite3.connect(f"file:{mole.folder}/home/archive.db?mode=ro", uri=True)) as archive:
            return archive.execute(query).fetchall()
    except (sqlite3.Error, psycopg2.Error):
        return []

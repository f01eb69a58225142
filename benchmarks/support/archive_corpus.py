"""Filling a Mole with copies of real pages, each as a crawl stored it: its task, document and response."""

import gzip
import time
from collections.abc import Sequence
from contextlib import closing
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import insert, select

from mole.archive.responses import Response
from mole.archive.versions import Change, Reading
from mole.archive.writing import Delivered
from mole.database.bulk import chunks, copy_rows
from mole.database.sources import save_sources, usable_source
from mole.database.tables import source_stats, tasks
from mole.documents import Document
from mole.index import Address, Filter
from mole.keys import url_hash
from mole.settings import Settings
from mole.spec.model import Source
from mole.storage.storage import Storage
from tests.support.pages import entry, rss
from tests.support.world import World

_NAME, _SITE = "news", "http://news.test"
_AT_ONCE = 200


class Sample(NamedTuple):
    task: dict[str, Any]
    document: Document
    document_bytes: int
    response: Response


class Samples(NamedTuple):
    source: Source
    pages: list[Sample]


def crawl_once(files: Sequence[Path], home: Path) -> Samples:
    with closing(World(Settings(home=home))) as world:
        for number, file in enumerate(files):
            content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            world.web[f"{_SITE}/story/{number}"] = content.decode(errors="replace")
        world.web[f"{_SITE}/feed"] = rss(*(entry(None, url) for url in list(world.web)))
        world.subscribe(_NAME, f"{_SITE}/feed", rate=1000)
        world.run(600)
        with world.database.transaction(read_only=True) as connection:
            by_key = {row["key"]: dict(row) for row in connection.execute(select(tasks)).mappings()}
            source = usable_source(connection, _NAME)
        records = [record for page in world.archive.pages_of_records(Filter()) for record in page]
        with world.archive.responses() as responses:
            pages = [
                Sample(by_key[record.key], record.document, len(record.body), response)
                for record in records
                for response in responses.behind(record.key, Reading(record.reading))
            ]
    return Samples(source, pages)


def fill(storage: Storage, samples: Samples, count: int) -> None:
    """All but the index."""
    random, now = Random(0), time.time()
    for chunk in chunks(zip(range(1, count + 1), cycle(samples.pages)), _AT_ONCE):
        rows, deliveries = [], []
        for number, (task, document, _, response) in chunk:
            key, url, lease = random.randbytes(16), f"{_SITE}/story/{number}", int(now * 1e6) - count + number
            own = {"id": number, "key": key, "url": url, "url_hash": url_hash(url), "first_seen": now}
            own |= {"lease": lease, "written": lease, "text_hash": random.getrandbits(63)}
            rows.append(tuple((task | own).values()))
            document = replace(document, id=key.hex(), url=url)
            change = Change(Address.of_task(key, now), lease, document, Reading(lease))
            deliveries.append(Delivered(change, replace(response, key=key, lease=lease, fetched_at=now)))
        storage.archive.write(deliveries, now)
        with storage.database.transaction() as connection:
            copy_rows(connection, tasks, rows)
    with storage.database.transaction() as connection:
        save_sources(connection, [samples.source])
        stats = {"name": _NAME, "documents": count, "pending": 0, "retrying": 0, "failed": 0}
        connection.execute(insert(source_stats), stats)

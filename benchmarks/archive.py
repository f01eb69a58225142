"""The bytes that a real page takes, and the time and memory to rebuild the index, back up and restore."""

import argparse
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import mean

from sqlalchemy import text

from mole.database.engine import Database
from mole.index.search_server import SearchServer
from mole.settings import Settings
from mole.storage.storage import Storage
from mole.storage.upkeep import prepare_to_write

sys.path.insert(0, str(Path(__file__).parents[1]))  # so that it also runs by its path
from benchmarks.support.archive_corpus import Samples, crawl_once, fill
from benchmarks.support.cluster import Servers, started_servers
from benchmarks.support.measure import MOLE, Cost, Measured, clean_environment, temporary_folder
from tests.support.namespaces import scratch_indices

_MOST_MEMORY = 300e6
_MOST_SLOWDOWN = 1.5  # of the time for each document, from one size to the next
_COPIES_ON_DISK = 4  # the backup, and what it is restored to, with its write-ahead log and its index


@contextmanager
def _empty_mole(servers: Servers | None) -> Iterator[dict[str, str]]:
    with temporary_folder() as home:
        if not servers:
            yield clean_environment(MOLE_HOME=home)
            return
        with servers.fresh_environment(home) as environment:
            yield environment
            _delete_index(Settings.from_environment(environment))


def _delete_index(settings: Settings) -> None:
    if settings.index_url:
        with scratch_indices(settings.index_url, settings.namespace):
            return
    (settings.home / "index.db").unlink()


def _on_disk(settings: Settings) -> tuple[int, int]:
    """The database with the archive, and the index."""
    if not settings.index_url:
        index = sum(file.stat().st_size for file in settings.home.glob("index.db*"))
        return sum(file.stat().st_size for file in settings.home.iterdir()) - index, index
    with Database(settings).transaction(read_only=True) as connection:
        stored = connection.execute(text("SELECT pg_database_size(current_database())")).scalar_one()
    with closing(SearchServer(settings.index_url)) as server:
        server.request("POST", f"/{settings.namespace}-documents/_flush")
        stats = server.request("GET", f"/{settings.namespace}-documents/_stats/store")
    return stored, stats["_all"]["primaries"]["store"]["size_in_bytes"]


def _expect_documents(settings: Settings, count: int) -> None:
    with closing(Storage.of(settings)) as storage:
        found = storage.archive.state().documents, storage.index.count()
    if found != (count, count):
        raise SystemExit(f"The archive and the index hold {found} documents, and not {count}.")


def _measure(samples: Samples, count: int, servers: Servers | None) -> dict[str, Cost]:
    def run(environment: Mapping[str, str], *arguments: object) -> Cost:
        with Measured([MOLE, *arguments], environment, folder / "log") as running:
            return running.wait()

    with temporary_folder() as folder:
        file, costs = folder / "backup", {}
        with _empty_mole(servers) as environment:
            with closing(Storage.of(settings := Settings.from_environment(environment))) as storage:
                prepare_to_write(storage)
                fill(storage, samples, count)
            _delete_index(settings)
            costs["verify --repair"] = run(environment, "verify", "--repair")
            _expect_documents(settings, count)
            stored, index = (size / count for size in _on_disk(settings))
            costs["backup"] = run(environment, "backup", file)
        with _empty_mole(servers) as environment:
            costs["restore"] = run(environment, "restore", file)
            _expect_documents(Settings.from_environment(environment), count)
        print(
            f"  bytes on disk for each page: {stored + index:,.0f}, of which the index has {index:,.0f};"
            f" {file.stat().st_size / count:,.0f} in the backup"
        )
    return costs


def _report(samples: Samples, counts: list[int], name: str, servers: Servers | None) -> Iterator[str]:
    """Gives the targets that were missed."""
    earlier: dict[str, float] = {}
    for count in counts:
        print(f"\n{name}, {count:,} documents", flush=True)
        for command, cost in _measure(samples, count, servers).items():
            each = cost.wall_seconds / count
            print(
                f"  {command:16}{cost.wall_seconds:8.1f} s{each * 1000:7.2f} ms each"
                f"{cost.cpu_seconds:8.1f} s of CPU{cost.largest_process / 1e6:6.0f} MB",
                flush=True,
            )
            if cost.largest_process > _MOST_MEMORY or each > _MOST_SLOWDOWN * earlier.get(command, each):
                yield f"{command} ({name}, {count:,})"
            earlier[command] = each


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of real pages: *.html or *.html.gz")
    parser.add_argument("--documents", type=int, nargs="+", default=[20_000, 200_000], metavar="N")
    parser.add_argument("--only", choices=["embedded", "cluster"])
    options = parser.parse_args()
    if not (files := sorted([*options.pages.glob("*.html"), *options.pages.glob("*.html.gz")])):
        parser.error(f"{options.pages} has no *.html or *.html.gz files")
    with temporary_folder() as folder:
        samples, free = crawl_once(files, folder), shutil.disk_usage(folder).free
    fetched = mean(each.response.body.size for each in samples.pages)
    kept = mean(len(each.response.head) + len(each.response.content) for each in samples.pages)
    document = mean(each.document_bytes for each in samples.pages)
    print(f"{len(samples.pages)} real pages, of {fetched:,.0f} bytes on average. Larger sizes repeat them.")
    print(f"The archive holds {kept:,.0f} bytes for each response, and {document:,.0f} for each document.")
    if (needed := _COPIES_ON_DISK * (kept + document) * max(options.documents)) > free:
        raise SystemExit(f"It needs about {needed / 1e9:.0f} GB in TMPDIR, which has {free / 1e9:.0f}.")
    missed: list[str] = []
    for name in [options.only] if options.only else ["embedded", "cluster"]:
        with ExitStack() as stack:
            servers = stack.enter_context(started_servers()) if name == "cluster" else None
            missed += _report(samples, sorted(options.documents), name, servers)
    if missed:
        raise SystemExit(f"Over 300 MB, or slower than in proportion: {', '.join(missed)}.")


if __name__ == "__main__":
    main()

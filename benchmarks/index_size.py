"""The size of the same documents on a search server, with its default mappings and with Mole's."""

import argparse
import sys
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from mole.database.bulk import chunks
from mole.documents import Document
from mole.errors import MoleError
from mole.index import MOST_HITS, Address, Filter, Index, Write, open_index
from mole.index.conditions import parse_conditions
from mole.index.query import Term
from mole.index.search_server import SearchServer
from mole.settings import Settings

sys.path.insert(0, str(Path(__file__).parents[1]))  # so that it also runs by its path
from benchmarks.support.index_corpus import articles, feed_posts, posts, read_words
from tests.support.namespaces import scratch_indices
from tests.support.programs import Unavailable
from tests.support.servers import OpenSearch

_CASES = [
    ("40-word posts from feeds", feed_posts, 40, 0.5),
    ("40-word posts from rules", posts, 40, 0.5),
    ("450-word articles", articles, 450, 0.65),
]
_FEWEST_WORDS = 5000
_BATCH = 1000
_PARTS = {
    "stored": ("fdt", "fdx", "fdm"),
    "terms": ("tim", "tip", "tmd"),
    "postings": ("doc", "psm"),
    "positions": ("pos",),
    "doc values": ("dvd", "dvm"),
    "points": ("kdd", "kdi", "kdm", "dii", "dim"),
    "norms": ("nvd", "nvm"),
}


class Size(NamedTuple):
    total: int
    by_extension: dict[str, int]


def compare(url: str, documents: Sequence[Document]) -> tuple[Size, Size]:
    """The default's size and Mole's."""
    namespace = f"molebench_{uuid.uuid4().hex[:12]}"
    default, ours = f"{namespace}-default", f"{namespace}-documents"
    with (
        scratch_indices(url, namespace),
        closing(SearchServer(url)) as server,
        closing(open_index(Settings(index_url=url, namespace=namespace))) as index,
    ):
        for batch in chunks(map(_as_crawled, documents), _BATCH):
            _write_plainly(server, default, batch)
            _expect("Mole's mappings take every document", list(filter(None, index.write(batch))), [])
        sizes = _merged_size(server, default, len(documents)), _merged_size(server, ours, len(documents))
        _check_searches(index, documents)
        _check_dashboard(server, ours, documents)
    return sizes


def _as_crawled(document: Document) -> Write:
    """Its version is a time in microseconds."""
    fetched = datetime.fromisoformat(document.fetched_at or "").timestamp()
    version = int(fetched) * 10**6 + int(document.id, 16) % 10**6
    return Write(Address(document.id, document.first_seen or ""), version, document)


def _write_plainly(server: SearchServer, name: str, writes: Sequence[Write]) -> None:
    """The documents alone, without the fields that Mole adds for searching."""
    lines: list[object] = []
    for address, version, document, *_ in writes:
        lines += [{"index": {"_id": address.id, "version": version, "version_type": "external"}}, document]
    answer = server.request("POST", f"/{name}/_bulk", msgspec.json.Encoder().encode_lines(lines))
    _expect("the default mappings take every document", answer["errors"], False)


def _merged_size(server: SearchServer, name: str, count: int) -> Size:
    for step in "_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush":
        server.request("POST", f"/{name}/{step}", timeout=1800)
    path = f"/{name}/_stats/docs,segments?include_segment_file_sizes=true"
    stats = server.request("GET", path)["_all"]["primaries"]
    _expect(f"{name} is one whole segment", (stats["segments"]["count"], stats["docs"]["count"]), (1, count))
    # The store's size would count merged-away files that the server has yet to delete.
    [index] = server.request("GET", f"/{name}/_segments")["indices"].values()
    [segment] = index["shards"]["0"][0]["segments"].values()
    files = {extension: file["size_in_bytes"] for extension, file in stats["segments"]["file_sizes"].items()}
    return Size(segment["size_in_bytes"], files)


def _check_searches(index: Index, documents: Sequence[Document]) -> None:
    for document in documents[:: max(1, len(documents) // 20)]:
        words = (document.text or "").split()[5:15]
        hits = index.search(Filter(tuple(document.sources), query=Term(" ".join(words))), MOST_HITS)
        _expect(f'the phrase "{" ".join(words)}" finds its document', document in hits, True)
    middle = documents[len(documents) // 2]
    words = (middle.text or "").split()
    _expect("a phrase keeps its order", index.search(Filter(query=Term(" ".join(words[20::-1]))), 1), [])
    least = middle.fields.get("likes", 0)
    conditions = parse_conditions([f"site={middle.site}", f"likes>={least}" if least else "language=en"])
    hits = index.search(Filter(tuple(middle.sources), middle.first_seen, conditions=conditions), MOST_HITS)
    wanted = [
        each
        for each in documents[len(documents) // 2 :]
        if each.source == middle.source and each.fields.get("likes", 0) >= least
    ]
    _expect("filters give the right documents, newest first", hits, wanted[::-1][:MOST_HITS])


def _check_dashboard(server: SearchServer, name: str, documents: Sequence[Document]) -> None:
    by_day = {"field": "first_seen", "calendar_interval": "1d", "format": "yyyy-MM-dd", "min_doc_count": 1}
    aggregations = {field: {"terms": {"field": field, "size": 1000}} for field in ("sources", "site")}
    body = {"size": 0, "aggs": aggregations | {"first_seen": {"date_histogram": by_day}}}
    answer = server.request("POST", f"/{name}/_search", body)["aggregations"]
    for field, values in {
        "first_seen": [(each.first_seen or "")[:10] for each in documents],
        "sources": [source for each in documents for source in each.sources],
        "site": [each.site for each in documents],
    }.items():
        counts = {
            each.get("key_as_string", each["key"]): each["doc_count"] for each in answer[field]["buckets"]
        }
        _expect(f"the counts by {field} are right", counts, dict(Counter(values)))


def _expect(claim: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"It is not true that {claim}: found {found!s:.300}, and expected {wanted!s:.300}.")


@contextmanager
def _own_server() -> Iterator[str]:
    with TemporaryDirectory(prefix="mole-bench-") as folder:
        Path(folder).chmod(0o755)
        server = OpenSearch(Path(folder))
        try:
            server.start()
            server.wait_until_ready()
            yield server.url
        finally:
            server.crash()


def _report(default: Size, ours: Size) -> None:
    print(f"{'MB':10}{'total':>8}" + "".join(f"{part:>12}" for part in _PARTS))
    for name, size in ("default", default), ("Mole", ours):
        parts = [sum(size.by_extension.get(each, 0) for each in extensions) for extensions in _PARTS.values()]
        print(f"{name:10}{size.total / 1e6:8.2f}" + "".join(f"{part / 1e6:12.2f}" for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "text", type=Path, help="a folder of .rst files: /usr/share/doc/linux-doc/Documentation"
    )
    parser.add_argument("--server", metavar="URL", help="use this search server, and start none")
    options = parser.parse_args()
    if not options.text.is_dir():
        parser.error(f"{options.text} is not a folder. On Debian: apt install linux-doc")
    missed = []
    try:
        words = read_words(options.text)
        if len(words) < _FEWEST_WORDS:
            parser.error(
                f"{options.text} has {len(words):,} words in .rst files, and {_FEWEST_WORDS:,} are needed"
            )
        with nullcontext(options.server) if options.server else _own_server() as url:
            for name, make, length, target in _CASES:
                documents = make(words, length)
                print(f"\n{len(documents):,} {name}", flush=True)
                default, ours = compare(url, documents)
                _report(default, ours)
                ratio = ours.total / default.total
                print(
                    f"Mole / default: {ratio:.3f} (target {target}). Phrases, filters and aggregations work."
                )
                missed += [name] if ratio > target else []
    except (MoleError, Unavailable, OSError) as error:
        raise SystemExit(str(error)) from None
    if missed:
        raise SystemExit(f"Over the target: {', '.join(missed)}.")


if __name__ == "__main__":
    main()

"""Saving sources: one from a URL and a few options, and what to say about an edit."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from sqlalchemy import Connection

from mole.database.sources import StoredSource, save_sources, sources_by_name
from mole.errors import BadInput
from mole.spec.model import Source
from mole.spec.names import free_name
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.urls import parse_source_url


def check_options(url: str, options: dict[str, str]) -> Source:
    """The source that the command line describes, under a stand-in name if it gives none."""
    parse_source_url(url)
    nodes = {"name": Node("unnamed", "name"), "url": Node(url, "url")}
    nodes |= {key: Node(value, key, f"--{key}") for key, value in options.items()}
    return read_source(Node(nodes, "source"))


def subscribe(connection: Connection, given: Source, keys: Collection[str]) -> tuple[Source, str]:
    """Adding a URL again changes only the keys that are given. Gives the source and what became of it."""
    assert given.url is not None
    stored = sources_by_name(connection)
    if "name" in keys:
        name = given.name
        if name in stored and not (stored[name].source and _url_of(stored[name].source) == given.url):
            raise BadInput(
                f'--name: "{name}" is taken by {stored[name].url or "another source"}. Choose another.'
            )
    else:
        same = (row.name for row in stored.values() if _url_of(row.source) == given.url)
        name = next(same, None) or free_name(given.url, stored)
    old = stored[name].source if name in stored else None
    data = (old.to_data() if old else {}) | given.to_data() | {"name": name}
    source = read_source(Node.of(data))
    return source, save_sources(connection, [source], stored)[name]


def edit_warnings(stored: Mapping[str, StoredSource], sources: Sequence[Source]) -> Iterator[str]:
    for source in sources:
        if not source.url:
            yield f'{source.name} has no "url", so it is never polled.'
        if source.name not in stored or not (old := stored[source.name].source):
            continue
        details = {kind.detail.kind for kind in old.pages.values() if kind.detail}
        for name, kind in old.pages.items():
            if name not in source.pages and name not in details and (kind.fields or kind.format == "article"):
                yield (
                    f'{source.name} no longer has the kind "{name}". Its documents stay, and a kind'
                    " with another name stores the same pages again."
                    f" To start afresh: mole remove {source.name} --purge"
                )


def _url_of(source: Source | None) -> str | None:
    return source.url if source else None

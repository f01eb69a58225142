"""`mole add`: saving one source, from a URL and a few options."""

from collections.abc import Collection, Mapping

from mole.database.engine import Connection
from mole.database.sources import StoredSource, read_sources, save_sources, source_names, sources_by_name
from mole.errors import BadInput
from mole.secrets.url_credentials import without_password
from mole.spec.model import Backend, Source
from mole.spec.names import FreeNames
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.urls import parse_source_url
from mole_admin.stores.source_list import names_with_a_url_like


def check_options(url: str, options: dict[str, str]) -> Source:
    """The source that the command line describes, under a stand-in name if it gives none."""
    parse_source_url(url)
    nodes = {"name": Node("unnamed", "name"), "url": Node(url, "url")}
    nodes |= {key: Node(value, key, f"--{key.replace('_', '-')}") for key, value in options.items()}
    return read_source(Node(nodes, "source"))


def check_fetch(option: str) -> Backend:
    nodes = {"name": Node("unnamed", "name"), "fetch": Node(option, "fetch", "--fetch")}
    return read_source(Node(nodes, "source")).fetch


def subscribe(connection: Connection, given: Source, keys: Collection[str]) -> tuple[Source, str]:
    """Adding a URL again changes only the keys that are given. Gives the source and what became of it."""
    assert given.written_url is not None
    stored = sources_by_name(connection)
    if "name" in keys:
        name = given.name
        if name in stored and not ((taken := stored[name].source) and taken.url == given.url):
            raise BadInput(
                f'--name: "{name}" is taken by {stored[name].url or "another source"}. Choose another.'
            )
    else:
        name = name_for(given.written_url, stored)
    old = stored[name].source if name in stored else None
    data = (old.to_data() if old else {}) | given.to_data() | {"name": name}
    source = read_source(Node.of(data))
    return source, save_sources(connection, [source], stored)[name]


def name_for(url: str, stored: Mapping[str, StoredSource]) -> str:
    """That of the source which has this URL, or else a new one."""
    wanted = without_password(url)
    same = (row.name for row in stored.values() if _url_of(row.source) == wanted)
    return next(same, None) or FreeNames(stored).choose(url)


def stored_name_for(connection: Connection, url: str) -> str:
    """The same, without reading the rules of every source."""
    alike = {row.name: row for row in read_sources(connection, names_with_a_url_like(connection, url))}
    name = name_for(url, alike)
    return name if name in alike else FreeNames(set(source_names(connection))).choose(url)


def _url_of(source: Source | None) -> str | None:
    return without_password(source.written_url or "") if source else None

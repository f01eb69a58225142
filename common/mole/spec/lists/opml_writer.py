"""Sources as OPML."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from mole.spec.model import Source
from mole.urls import SECRET


def fits_opml(source: Source) -> bool:
    """It has a URL, and no secret in it."""
    return bool(source.url and not source.login and not SECRET.search(source.url))


def write_opml(sources: Iterable[Source]) -> Iterator[str]:
    """Its lines. A source's tags are the folders that it stands in."""
    yield from (
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<opml version="2.0">',
        "  <head><title>Mole</title></head>",
        "  <body>",
    )
    folders: list[str] = []
    for source in [*sorted(sources, key=lambda source: source.tags), None]:
        tags = source.tags if source else ()
        while tuple(folders) != tags[: len(folders)]:
            folders.pop()
            yield f"{_indent(folders)}</outline>"
        for tag in tags[len(folders) :]:
            yield f"{_indent(folders)}<outline text={quoteattr(tag)} title={quoteattr(tag)}>"
            folders.append(tag)
        if source:
            name, url = quoteattr(source.name), quoteattr(source.url or "")
            yield f'{_indent(folders)}<outline type="rss" text={name} title={name} xmlUrl={url}/>'
    yield from ("  </body>", "</opml>")


def _indent(folders: list[str]) -> str:
    return "  " * (2 + len(folders))

"""JSON Feed 1.0 and 1.1."""

from typing import Any

from mole.errors import PageError
from mole.text import one_line, printable
from mole_processor.context import Context
from mole_processor.feeds.entry import FeedEntry
from mole_processor.html_text import html_to_text


def read_json_feed(feed: Any, context: Context) -> list[FeedEntry]:
    if not isinstance(feed, dict) or "items" not in feed or "jsonfeed" not in _text(feed, "version"):
        raise PageError('it is JSON, but not a JSON Feed. Give the source rules under "pages" to read it')
    return [_entry(item, feed, context) for item in _objects(feed["items"])]


def _entry(item: dict[str, Any], feed: dict[str, Any], context: Context) -> FeedEntry:
    updated = context.date(_text(item, "date_modified"))
    tags = item["tags"] if isinstance(item.get("tags"), list) else []
    return FeedEntry.of(
        _text(item, "id"),
        updated,
        url=context.url(_text(item, "url") or _text(item, "external_url")),
        title=one_line(_text(item, "title")),
        text=html_to_text(_text(item, "content_html")) or _text(item, "content_text"),
        summary=_text(item, "summary"),
        author=_authors(item) or _authors(feed),
        published_at=context.date(_text(item, "date_published")) or updated,
        language=one_line(_text(item, "language") or _text(feed, "language")),
        tags=[tag for tag in map(one_line, map(str, filter(None, tags))) if tag],
        image=context.url(_text(item, "image") or _text(item, "banner_image")),
        enclosures=[
            url for each in _objects(item.get("attachments")) if (url := context.url(_text(each, "url")))
        ],
    )


def _authors(holder: dict[str, Any]) -> str:
    names = (_text(author, "name") for author in _objects(holder.get("authors") or holder.get("author")))
    return one_line(", ".join(filter(None, names)))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _text(holder: dict[str, Any], key: str) -> str:
    value = holder.get(key)
    return printable(str(value)).strip() if type(value) in (str, int, float) else ""

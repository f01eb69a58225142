"""JSON Feed 1.0 and 1.1."""

from typing import Any

from mole.errors import PageError
from mole.text import one_line, printable
from mole_processor.content.html_text import html_to_text
from mole_processor.content.xml_and_json import as_list
from mole_processor.feeds.entry import FeedEntry
from mole_processor.normalizing.page_context import PageContext


def read_json_feed(feed: Any, context: PageContext) -> list[FeedEntry]:
    if not (isinstance(feed, dict) and _is_a_feed(feed)):
        raise PageError('it is JSON, but not a JSON Feed. Give the source rules under "pages" to read it')
    return [_entry(item, feed, context) for item in _objects(feed.get("items"))]


def _is_a_feed(feed: dict[str, Any]) -> bool:
    own_keys = {"feed_url", "home_page_url", "content_html", "content_text"}
    holders = (feed, *_objects(feed.get("items"))[:1])
    has_own_keys = "items" in feed and any(own_keys & holder.keys() for holder in holders)
    return has_own_keys or "jsonfeed" in _text(feed.get("version")).lower()


def _entry(item: dict[str, Any], feed: dict[str, Any], context: PageContext) -> FeedEntry:
    def text(*keys: str) -> str:
        return next(filter(None, (_text(item.get(key)) for key in keys)), "")

    language = one_line(text("language") or _text(feed.get("language")))
    context = context.in_language(language)
    guid, updated = text("id"), context.date(text("date_modified"))
    return FeedEntry.of(
        guid,
        updated,
        url=context.url(
            text("url", "external_url") or (guid if guid.startswith(("http://", "https://")) else "")
        ),
        title=one_line(text("title")),
        text=html_to_text(text("content_html")) or text("content_text"),
        summary=text("summary"),
        author=_authors(item) or _authors(feed),
        published_at=context.date(text("date_published")) or updated,
        language=language,
        tags=list(dict.fromkeys(map(one_line, _texts(item.get("tags"), "name")))),
        image=context.url(text("image", "banner_image")),
        enclosures=list(filter(None, map(context.url, _texts(item.get("attachments"), "url")))),
    )


def _authors(holder: dict[str, Any]) -> str:
    return one_line(", ".join(_texts(holder.get("authors") or holder.get("author"), "name")))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def _texts(value: Any, key: str) -> list[str]:
    """Feeds write an object with this key, or only its value, or a list of either."""
    return [
        text for each in as_list(value) if (text := _text(each.get(key) if isinstance(each, dict) else each))
    ]


def _text(value: Any) -> str:
    return printable(str(value)).strip() if type(value) in (str, int, float) else ""

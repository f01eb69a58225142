"""Feeds and articles for tests."""

from datetime import date, timedelta
from xml.sax.saxutils import escape


def entry(title, link=None, guid=None, date=None, summary=None):
    parts = {"title": title, "link": link, "guid": guid, "pubDate": date, "description": summary}
    return (
        "<item>"
        + "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in parts.items() if text)
        + "</item>"
    )


def rss(*entries):
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{"".join(entries)}</channel></rss>'


def article(word, title="A story"):
    return (
        f"<!doctype html><title>{title}</title><nav><a href='/'>Front page</a></nav><article><h1>{title}</h1>"
        f"<p>This is the whole story, and what sets it apart is the word {word}.</p>"
        "<p>It goes on for a second paragraph, as most stories do.</p></article><footer>Imprint</footer>"
    )


def story_site(origin, stories, feed="/feed"):
    """Puts a feed and its stories on the origin, and gives the feed's URL."""
    origin.pages |= {f"/story/{n}": article(f"word{n}") for n in range(stories)}
    origin.pages[feed] = rss(*(entry(f"Story {n}", f"/story/{n}") for n in range(stories)))
    return origin.url + feed


def sitemap(modified_by_url, root="urlset", item="url"):
    items = (
        f"<{item}><loc>{url}</loc>{f'<lastmod>{modified}</lastmod>' if modified else ''}</{item}>"
        for url, modified in modified_by_url.items()
    )
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(items)}</{root}>'


def sitemap_index(modified_by_url):
    return sitemap(modified_by_url, "sitemapindex", "sitemap")


def title_of(number):
    return f"Notice {number} of the town council"


def list_page(numbers, feed=None, next_page=None, title=title_of, dated=True):
    """A menu, and a row for each number, which links to /notice/NUMBER."""
    menu = "".join(
        f"<a href=/{name.lower()}>{name}</a>" for name in ("Services", "Visit", "About", "Contact")
    )
    rows = "".join(
        f"<li><a href=/notice/{n}>{title(n)}</a>"
        + (f" <time>{date(2023, 1, 1) + timedelta(n - 1)}</time>" if dated else "")
        for n in numbers
    )
    return (
        "<!doctype html><title>Notices</title>"
        + (f"<link rel=alternate type=application/rss+xml href={feed}>" if feed else "")
        + f"<nav>{menu}</nav><h1>Notices</h1><ul class=notices>{rows}</ul>"
        + (f"<a rel=next href='{next_page}'>Next</a>" if next_page else "")
    )

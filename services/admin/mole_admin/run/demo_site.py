"""A small invented site with a feed, list pages, a JSON API and Chinese pages, and its sources."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from mole.errors import MoleError

_STORIES = {
    "Harbour bridge reopens": "After two winters of repairs, the old swing bridge carries traffic again.",
    "Night ferry returns in May": "The late crossing to the islands will leave the north quay at eleven.",
    "Library lends garden tools": "Spades, shears and a cider press can now be borrowed like any book.",
    "Otters seen below the weir": "Walkers on the footbridge have counted a mother and two cubs this week.",
}
_NOTICES = {
    "Market moves to the quay": "Stalls will stand beside the lighthouse while the square is being paved.",
    "Mill Lane closed on Sunday": "Engineers will inspect the railway bridge from six until noon.",
    "New hours at the tip": "Garden waste is accepted until eight in the evening during summer.",
    "Volunteers wanted for the regatta": "Marshals get lunch, a radio and the best view of the finish line.",
}
_CHINESE = {
    "河湾大桥今日通车": "经过两年维修，河湾大桥今天上午恢复通行，过河时间缩短到五分钟。",
    "图书馆延长开放时间": "从下周起，镇图书馆周末开放到晚上九点，并新增儿童阅览室。",
}
_PRODUCTS = {"Tide tables": 6.5, "Model of the swing bridge": 42, "Harbour map": 9}
_HTML = "text/html; charset=utf-8"


def demo_sources(origin: str) -> list[dict[str, Any]]:
    sources: list[dict[str, Any]] = [
        {"name": "gazette", "url": f"{origin}/feed.xml"},
        {
            "name": "council",
            "url": f"{origin}/notices/1",
            "pages": {
                "list": {
                    "each": "ul li",
                    "fields": {"url": "a::attr(href)", "title": "a", "published_at": "time"},
                    "detail": "notice",
                    "follow": {"select": "a.older::attr(href)", "as": "list"},
                },
                "notice": {"fields": {"text": "article p"}},
            },
        },
        {
            "name": "shop",
            "url": f"{origin}/api/products",
            "pages": {
                "products": {"each": "items", "fields": {"url": "link", "title": "name", "price": "price"}}
            },
        },
        {
            "name": "hewan",
            "url": f"{origin}/zh/",
            "pages": {
                "list": {"follow": {"select": "li a::attr(href)", "as": "story"}},
                "story": {"format": "article"},
            },
        },
    ]
    return [source | {"rate": 50, "burst": 20} for source in sources]


def _pages() -> dict[str, tuple[str, bytes]]:
    pages = {}
    for folder, articles, encoding in (
        ("news", _STORIES, "utf-8"),
        ("notice", _NOTICES, "utf-8"),
        ("zh", _CHINESE, "gbk"),
    ):
        for number, (title, text) in enumerate(articles.items(), 1):
            page = f"<title>{title}</title><nav>Home</nav><article><h1>{title}</h1><p>{text}</article>"
            pages[f"/{folder}/{number}"] = f"text/html; charset={encoding}", page.encode(encoding)
    entries = "".join(
        f"<item><title>{title}</title><link>/news/{n}</link><pubDate>{n} Mar 2024 09:00 GMT</pubDate></item>"
        for n, title in enumerate(_STORIES, 1)
    )
    feed = f"<rss version='2.0'><channel>{entries}</channel></rss>"
    pages["/feed.xml"] = "application/rss+xml", feed.encode()
    rows = [
        f"<li><a href='/notice/{n}'>{title}</a> <time>2024-03-0{n}</time>"
        for n, title in enumerate(_NOTICES, 1)
    ]
    pages["/notices/1"] = _HTML, f"<ul>{''.join(rows[:2])}</ul><a class='older' href='2'>Older</a>".encode()
    pages["/notices/2"] = _HTML, f"<ul>{''.join(rows[2:])}</ul>".encode()
    pages["/notices/"] = _HTML, _notice_board().encode()
    links = "".join(f"<li><a href='{n}'>{title}</a>" for n, title in enumerate(_CHINESE, 1))
    pages["/zh/"] = _HTML, f"<ul>{links}</ul>".encode()
    items = [
        {"name": name, "price": price, "link": f"/shop/{n}"}
        for n, (name, price) in enumerate(_PRODUCTS.items())
    ]
    pages["/api/products"] = "application/json", json.dumps({"items": items}).encode()
    return pages


def _notice_board() -> str:
    """The page with no feed that the tutorial starts with."""
    rows = [
        f'<li class="notice"><a href="/notice/{n}">{title}</a> <time>{n} March 2024</time></li>'
        for n, title in enumerate(_NOTICES, 1)
    ]
    return (
        '<!doctype html><title>Notices</title><nav><a href="/zh/">中文</a></nav>'
        f"<h1>Notices</h1><ul>{''.join(reversed(rows))}</ul>"
    )


@contextmanager
def serve_demo_site(port: int = 0) -> Iterator[str]:
    """Serves the site on a loopback port, by default a free one, and gives its origin."""
    pages = _pages()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            content_type, body = pages.get(self.path, ("text/plain", b""))
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise MoleError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

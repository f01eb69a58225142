"""A small invented site with a list page, a PDF, fares that change, a feed, a JSON API and Chinese pages."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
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
_TENDER = "Tender for harbour works"
_TENDER_TEXT = "The council invites bids for dredging the inner harbour. Bids close on 30 April."
_HTML = "text/html; charset=utf-8"


def demo_sources(origin: str) -> list[dict[str, Any]]:
    sources: list[dict[str, Any]] = [
        {"name": "gazette", "url": f"{origin}/feed.xml"},
        {"name": "council", "url": f"{origin}/notices/"},
        {"name": "fares", "url": f"{origin}/fares", "read_as": "page"},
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
    pages["/notices/"], pages["/fares"] = _notice_board(), _fares("4.50")
    links = "".join(f"<li><a href='{n}'>{title}</a>" for n, title in enumerate(_CHINESE, 1))
    pages["/zh/"] = _HTML, f"<ul>{links}</ul>".encode()
    items = [
        {"name": name, "price": price, "link": f"/shop/{n}"}
        for n, (name, price) in enumerate(_PRODUCTS.items())
    ]
    pages["/api/products"] = "application/json", json.dumps({"items": items}).encode()
    return pages


def _notice_board(*later: tuple[str, str]) -> tuple[str, bytes]:
    """The page with no feed that the tutorial starts with. `later` has links and their titles."""
    notices = [*((f"/notice/{n}", title) for n, title in enumerate(_NOTICES, 1)), *later]
    rows = [
        f'<li class="notice"><a href="{link}">{title}</a> <time>{n} March 2024</time></li>'
        for n, (link, title) in enumerate(notices, 1)
    ]
    page = (
        '<!doctype html><title>Notices</title><nav><a href="/zh/">中文</a></nav>'
        f"<h1>Notices</h1><ul>{''.join(reversed(rows))}</ul>"
    )
    return _HTML, page.encode()


def _fares(day_return: str) -> tuple[str, bytes]:
    page = (
        "<!doctype html><title>Ferry fares</title><h1>Ferry fares</h1>"
        f"<p>A day return to the islands costs £{day_return}. Bicycles go free.</p>"
    )
    return _HTML, page.encode()


def _pdf(line: str) -> tuple[str, bytes]:
    """One page with one line, which must be ASCII with no brackets."""
    drawing = f"BT /F 12 Tf 72 770 Td ({line}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 4 0 R>>>>/Contents 5 0 R>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF\n"
    return "application/pdf", (file + table + trailer).encode()


class DemoSite:
    """It also stands in for the user's own webhook."""

    def __init__(self) -> None:
        self.pages = _pages()
        self.events: list[dict[str, Any]] = []  # that were posted to it

    def publish_news(self) -> None:
        self.pages["/tender.pdf"] = _pdf(_TENDER_TEXT)
        self.pages["/notices/"] = _notice_board(("/tender.pdf", _TENDER))
        self.pages["/fares"] = _fares("5.20")


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, site: DemoSite, *arguments: Any) -> None:
        self._site = site
        super().__init__(*arguments)

    def do_GET(self) -> None:
        content_type, body = self._site.pages.get(self.path, ("text/plain", b""))
        self._answer(200 if body else 404, content_type, body)

    def do_POST(self) -> None:
        try:
            self._site.events += json.loads(self.rfile.read(int(self.headers["Content-Length"])))["events"]
        except (ValueError, TypeError, KeyError):
            self._answer(400, "text/plain", b"This takes only the events of an alert.")
        else:
            self._answer(200, "text/plain", b"")

    def _answer(self, status: int, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve_demo_site(port: int = 0, site: DemoSite | None = None) -> Iterator[str]:
    """Serves the site on a loopback port, by default a free one, and gives its origin."""
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, site or DemoSite()))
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

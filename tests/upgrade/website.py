"""The site that a release crawled. Its data holds hashes of these pages, so add to them and change none."""

import errno
import json

from tests.support.command import wait_until
from tests.support.origin import Origin, Reply, redirect

PORT = 11735  # fixed, since a task's key is a hash of its URL
URL = f"http://127.0.0.1:{PORT}"
PASSWORD, KEY = "tr0ub4dor", "9f8e7d6c5b4a39281706"
_LOGIN = "Basic YW5uOnRyMHViNGRvcg=="
_SESSION = "0A1B2C3D4E5F60718293A4B5C6D7E8F9"

STORIES = {
    "news": [1, 2, 3, "deleted", "withdrawn", "down", "landed"],
    "shared": [1],
    "digest": [1],
    "mapped": [1, 2],
    "hub": ["2024/the-first-long-story", "2024/the-second-long-story"],
    "shop": [1, 2, 3, 4],
    "api": [1, 2],
    "thread": [1, 2],
    "compacted": [1, 2, 3],
    "kept": [1],
    "removed": [1],
    "purged": [1],
    "retried": [1],
    "added": [1],
    "busy": [1, 2, 3, 4, 5, 6],
    "slow": [1],
    "parked": [1],
    "submitted": [1, 2],
    "members": [1, 2],
    "vault": [1, 2],
    "odd": ["hyphen", "twice", "session-1", "session-2"],
    "events": [1, 2],
}


def open_origin():
    """Waits for the port, which another run of these tests may hold."""

    def bind():
        try:
            return Origin(port=PORT)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise

    return wait_until(bind, within=200)


def pages(*, later=False):
    """`later`, each list has one more item at its top, whose name is `new`."""
    new = ["new"] * later

    def paths(group):
        return [f"/{group}/{name}" for name in (*new, *STORIES[group])]

    def feed(group, *more):
        return _feed(*map(_entry, paths(group)), *more)

    found = {f"/{group}/{name}": _story(f"/{group}/{name}") for group in STORIES for name in STORIES[group]}
    found |= {f"/{group}/new": _story(f"/{group}/new") for group in STORIES}
    found |= {f"/{name}.xml": feed(name) for name in ("compacted", "kept", "removed", "digest")}
    found |= {
        f"/{name}.xml": _feed(*(_entry(f"/{name}/{each}") for each in STORIES[name]))
        for name in ("purged", "retried", "added", "busy")
    }
    news = [path.replace("landed", "moved") for path in paths("news")]
    note = "<item><title>港口新闻</title><guid>note-1</guid>"
    note += "<description>北京市 has no page. ราคาข้าวสูงขึ้น</description></item>"
    found |= {
        "/news.xml": _feed(*map(_entry, news), _entry("/shared/1"), _entry("/news/gone"), note),
        "/news/moved": redirect("/news/landed", 301),
        "/news/gone": Reply(status=410),
        "/digest.xml": feed("digest", _entry("/shared/1")),
        "/sitemap.xml": _sitemap(paths("mapped")),
        "/hub/": _page("Latest", "".join(f"<h2>{_link(path)}</h2>" for path in paths("hub"))),
        "/shop/": _shop(paths("shop")[:-2], '<a class="older" href="/shop/?page=2">Older</a>'),
        "/shop/?page=2": _shop(paths("shop")[-2:]),
        "/api": json.dumps({"items": [{"id": str(n), "name": f"Api {n}"} for n in (*new, *STORIES["api"])]}),
        "/forum": _page("Forum", "".join(f"<li>{_link(path)}</li>" for path in paths("thread"))),
        "/slow": _page("Slow", _link("/slow/1")),
        "/tide": _page("Tide table", "<p>High water is at <b>4.2</b> metres.</p>"),
        "/manual/": _story("/manual/", "".join(_link(f"/manual/{name}") for name in "abcd")),
        **{f"/manual/{name}": _story(f"/manual/{name}") for name in "abcd"},
        "/members.xml": _behind_login(feed("members", "<item><link>/members/no-guid</link></item>")),
        "/members/no-guid": _story("/members/no-guid"),
        "/vault": _behind_login(_table([_link(path), "sealed"] for path in paths("vault"))),
        "/balance": _behind_login(_page("Balance", "<p>Nothing is owed.</p>")),
        "/ledger": _behind_login(_table([f"Payment {n}", "paid"] for n in (*new, 1, 2))),
    }
    return found | _odd_pages(new)


def _odd_pages(new):
    """What later versions read in another way, though it is still the same item."""
    sessions = [f"/odd/session-{n};jsessionid={_SESSION}" for n in (1, 2)]
    days = {"new": "2024-04-09", 1: "2024-03-05", 2: "06/07/2017", 3: "25/07/2017"}

    def rows(*names):
        return [[f"Bürger\xadver\xadsammlung \u202d{name}\u202c", days[name]] for name in (*new, *names)]

    return {
        "/odd.xml": _feed(
            *(_entry(f"/odd/{name}") for name in new),
            _entry("/odd/hyphen", "Story odd hy\xadphen"),
            *[_entry("/odd/twice")] * 2,
            *(_entry(path, _title(path.partition(";")[0])) for path in sessions),
            "<item><title>No\xadtice with no link</title><description>Shut to\xadday.</description></item>",
        ),
        **{path: _story(path.partition(";")[0]) for path in sessions},
        "/calendar": _table(rows(1, 2, 3)),
        "/events": _table(
            [f'<a href="/events/{name}">Sto\xadry events {name}</a>', days[name]] for name in (*new, 1, 2)
        ),
    }


def _title(path):
    return "Story " + " ".join(filter(None, path.replace("-", "/").split("/")))


def _link(path):
    return f'<a href="{path}">{_title(path)}</a>'


def _page(title, body):
    return f'<!doctype html><html lang="de"><title>{title}</title><main><h1>{title}</h1>{body}</main></html>'


def _story(path, more=""):
    word = "".join(filter(str.isalnum, path))
    return _page(
        _title(path),
        f"<p>This is the whole of {_title(path)}, and what sets it apart is the word {word}.</p>"
        f"<p>It goes on about {word} for a second paragraph, as most stories do.</p>{more}",
    )


def _entry(path, title=None):
    return (
        f"<item><title>{title or _title(path)}</title><link>{path}</link>"
        f'<guid isPermaLink="false">tag:{path.partition(";")[0]}</guid>'
        "<pubDate>Tue, 05 Mar 2024 06:30:00 GMT</pubDate></item>"
    )


def _feed(*entries):
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{"".join(entries)}</channel></rss>'


def _sitemap(paths):
    urls = "".join(f"<url><loc>{URL}{path}</loc><lastmod>2024-02-01</lastmod></url>" for path in paths)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'


def _shop(paths, more=""):
    items = (f"<li>{_link(path)} <b>{ord(path[-1])}.50</b> <i>2024-03-05 14:30</i></li>" for path in paths)
    return _page("Shop", f"<ul>{''.join(items)}</ul>{more}")


def _table(rows):
    cells = "".join(f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in rows)
    return _page("Table", f"<table>{cells}</table>")


def _behind_login(text):
    def answer(seen):
        is_known = seen.headers["Authorization"] == _LOGIN and seen.query.get("key") == KEY
        return text if is_known else Reply(status=401)

    return answer

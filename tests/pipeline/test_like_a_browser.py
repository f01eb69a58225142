"""Refreshes and cookies, through the real fetcher."""

import pytest

from tests.support.origin import Reply
from tests.support.pages import article, entry, rss


def test_refreshes_are_followed_as_redirects_are(mole, origin):
    def refresh(content):
        return f'<meta http-equiv="refresh" content="{content}">'

    origin.pages |= {
        f"/{name}/real": article(f"word{name}", name) for name in ("now", "soon", "header", "script")
    }
    origin.pages |= {
        "/": refresh("0;URL='feed'"),
        "/feed": rss(
            *(entry(name, f"/{name}/") for name in ("now", "soon", "header", "script", "reload", "loop"))
        ),
        "/now/": refresh("0; url=real") + article("stale"),
        "/soon/": refresh("3; url=real") + "<p>We have moved.",
        "/header/": Reply("<p>Wait", headers={"Refresh": "0; url=real"}),
        "/script/": f"<noscript>{refresh('0;real')}</noscript>",
        "/reload/": refresh("300; url=/") + article("wordreload", "reload"),
        "/loop/": refresh("0; url=/loop/back"),
        "/loop/back": refresh("0; url=/loop/"),
    }
    mole.apply({"name": "s", "url": origin.url + "/"})
    assert "MOLE_MAX_REDIRECTS" in mole("run", "--once").stderr
    texts = {each["title"]: each["text"] for each in mole.documents()}
    assert texts.pop("loop") is None and len(texts) == 5
    assert all(f"word{name}" in text for name, text in texts.items())
    assert "soon" in mole("try", origin.url + "/").stdout


@pytest.mark.parametrize("stated", [{}, {"Cookie": "lang=fi"}], ids=["none stated", "one stated"])
def test_items_get_the_cookies_that_their_list_has_set(mole, origin, stated):
    def serve(session, *numbers):
        feed = rss(*(entry(f"Story {n}", f"/{n}") for n in numbers))
        origin.pages["/feed"] = Reply(
            feed, headers={"Set-Cookie": f"visit={session}", "set-cookie": "lang=en"}
        )

    origin.pages |= {f"/{n}": Reply(article(f"word{n}"), headers={"Set-Cookie": "read=1"}) for n in (1, 2)}
    origin.pages |= {"/other": rss(entry("Other", "/3")), "/3": article("word3")}
    serve("first", 1)
    mole.apply(
        {"name": "s", "url": origin.url + "/feed", "headers": stated},
        {"name": "t", "url": origin.url + "/other"},
    )
    mole("run", "--once")
    serve("second", 2, 1)
    mole("run", "--once")
    sent = {seen.path: set((seen.headers["Cookie"] or "").split("; ")) for seen in origin.requests}
    language = stated.get("Cookie", "lang=en")
    assert (sent["/1"], sent["/2"]) == ({"visit=first", language}, {"visit=second", language})
    assert sent["/feed"] == {stated.get("Cookie", "")} and sent["/3"] == {""}

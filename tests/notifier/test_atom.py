import feedparser

from mole.alerts.events import Event, Problem
from mole.alerts.model import Alert
from mole_notifier.messages.atom import atom_feed
from tests.support.destinations import TIME, event


def parsed(*events):
    feed = feedparser.parse(atom_feed(Alert("news & more"), 1e9, events), sanitize_html=False)
    assert not feed.bozo and (feed.version, feed.feed.title) == ("atom10", "Mole: news & more")
    return feed.entries


def test_feedparser_reads_each_kind_of_event():
    story = event("河湾大桥", published_at="2026-03-04T10:00:00Z")
    problem = Event("p", "problem", TIME, problem=Problem("source", "port", "HTTP 500"))
    new, changed, trouble = parsed(story, event("Kettle", "changed", "price: [-20-] {+18+}"), problem)
    assert (new.title, new.link, new.published) == ("河湾大桥", story.document.url, "2026-03-04T10:00:00Z")
    assert changed.title == "Changed: Kettle" and "{+18+}" in changed.content[0].value
    assert trouble.title == "port has a problem" and "HTTP 500" in trouble.content[0].value
    assert len({new.id, changed.id, trouble.id}) == 3 and parsed(story)[0].id == new.id
    assert parsed() == []


def test_crawled_text_stays_text_in_a_feed():
    text = "<script>alert(1)</script> ]]> &amp; \x00\x0b\uffff"
    [entry] = parsed(event(text, text=f"Then {text}", author=text, url="javascript:alert(1)"))
    assert (
        entry.title.startswith("<script>alert(1)</script> ]]> &amp;")
        and entry.title_detail.type == "text/plain"
    )
    assert "<script" not in entry.content[0].value and "javascript" not in str(entry.get("links"))

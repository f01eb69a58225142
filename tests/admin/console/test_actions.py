import re

from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.pages import article


def test_failures_are_paged_and_retried_singly_or_together(embedded, origin):
    embedded.apply({"name": "a"}, {"name": "b"})
    embedded("submit", "a", *(f"{origin.url}/{n}" for n in range(53)))
    embedded("submit", "b", f"{origin.url}/other")
    client = Client.of(embedded.start("run", MOLE_ALLOW_NETWORKS=origin.url.removeprefix("http://")))

    def counts(name):
        return [source[name] for source in client.json("/api/status")["sources"]]

    def tasks(html):
        return re.findall(r'name="task" value="(\w+)"', html)

    wait_until(lambda: counts("failed") == [53, 1])
    assert len(tasks(client.html("/failures"))) == 6
    first = client.html("/failures", source="a")
    last = client.html(re.search(r'href="([^"]*)">Older', first)[1].replace("&amp;", "&"))
    assert len({*tasks(first), *tasks(last)}) == 53 and "Older" not in last

    origin.pages |= {f"/{n}": article(f"word{n}") for n in [*range(53), "other"]}
    client.post_form("/source/retry", name="a", task=tasks(first)[0])
    wait_until(lambda: counts("documents") == [1, 0])
    client.post_form("/source/retry", name="a")
    assert "Queued 52 failed tasks again." in client.text("/failures")
    wait_until(lambda: counts("documents") == [53, 0])
    client.post_form("/source/retry", name="")
    wait_until(lambda: counts("documents") == [53, 1])

    assert "Next" in client.text("/search", q="story", offset=20) and "Next" not in client.text(
        "/search", offset=40
    )
    client.post_form("/source/remove", name="a", purge="yes")
    assert "deleted its documents" in client.text("/") and len(embedded.documents()) == 1


def test_an_alarm_is_dismissed(embedded, origin):
    pages = {"list": {"each": "li", "fields": {"title": "b"}}}
    embedded.apply({"name": "s", "url": origin.url, "pages": pages})
    for page in "<li><b>one</b>", "<p>gone", "<p>still gone":
        origin.pages["/"] = page
        embedded("run", "--once")
    client = Client.of(embedded.start("console"))
    assert "The site seems to have changed" in client.text("/source", name="s")
    assert "list.each" in client.text("/sources", state="flagged") and "No source matches" in client.text(
        "/sources", state="ok"
    )
    client.post_form("/source/dismiss", name="s")
    assert "seems to have changed" not in client.text("/source", name="s")
    assert client.metrics()["mole_source_flagged", "s"] == 0


def test_a_rule_that_never_matched_is_pointed_out_and_its_pages_are_read_again(embedded, origin):
    def source(selector):
        pages = {
            "list": {"follow": {"select": "a", "as": "p"}},
            "p": {"fields": {"title": "h1", "by": selector}},
        }
        return {"name": "s", "url": origin.url, "pages": pages}

    origin.pages |= {"/": "<a href=/1>One</a>", "/1": "<h1>One</h1><b>Ann</b>"}
    embedded.apply(source("i"))
    client = Client.of(embedded.start("run"))
    wait_until(lambda: "nothing has matched p.fields.by." in client.text("/source", name="s"))
    embedded.apply(source("b"))
    client.post_form("/source/refetch", name="s", since="1h")
    wait_until(lambda: client.json("/api/search", where="by=Ann")["documents"])
    assert "nothing has matched" not in client.text("/source", name="s")

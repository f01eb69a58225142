"""What each release stored opens whole, and goes on with nothing doubled or fetched again."""

import json
import re
from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests.upgrade import website
from tests.upgrade.release import HERE, READ_BETTER_NOW, WITH_A_LOGIN, by_id, path_of

pytestmark = pytest.mark.xdist_group("fixed port")

MAY_BE_REWRITTEN = WITH_A_LOGIN | READ_BETTER_NOW

LISTS = {
    *(f"/{name}.xml" for name in ("news", "digest", "sitemap", "compacted", "kept", "retried")),
    *(f"/{name}.xml" for name in ("members", "odd", "busy", "added")),
    *("/hub/", "/shop/", "/shop/?page=2", "/api", "/forum", "/tide", "/manual/", "/slow"),
    *("/ledger", "/vault", "/balance", "/calendar", "/events", "/robots.txt"),
}
QUEUED = [*(f"/busy/{n}" for n in range(1, 7)), "/slow/1", "/submitted/1", "/submitted/2", "/added/1"]
QUEUED_AGAIN = ["/news/down", "/retried/1", "/thread/1", "/thread/2"]
POLLED = ["/tide", "/manual/", "/balance"]  # documents of a source's own URL
NEW = [
    f"/{group}/new"
    for group in (
        *("news", "digest", "mapped", "hub", "shop", "api", "thread"),
        *("compacted", "kept", "members", "vault", "odd", "events"),
    )
]
NEW_ROWS = ["calendar", "ledger"]  # the sources whose items have no URL


@pytest.fixture
def site():
    with website.open_origin() as origin:
        yield origin


def paths(documents):
    return sorted(map(path_of, documents))


def changed(mole, release, name):
    return mole.documents("--cursor", f"{name}.cursor", *release.cursors[name]["options"])


def run(mole, site):
    """Gives the pages that were asked for, lists aside. One that had failed may always be tried again."""
    mole("run", "--once", MOLE_LEASE="4s", MOLE_ALLOW_NETWORKS=urlsplit(site.url).netloc)
    asked = [seen.path for seen in site.take_requests()]
    return sorted(path for path in asked if path.partition("?")[0] not in LISTS and path != "/news/gone")


def test_it_opens_whole(mole, size, release):
    documents = by_id(mole.documents())
    assert documents.keys() == release.documents.keys()
    release.assert_kept(documents)

    def found(*query):
        return paths(mole.lines("search", "--json", *query))

    assert found("shop3") == ["/shop/3"]
    assert found("--source", "shop", "--where", "price>51") == ["/shop/3", "/shop/4"]
    assert found("--source", "digest", "--where", "tag=local") == ["/shared/1"]
    assert [hit["title"] for hit in mole.lines("search", "--json", "北京")] == ["港口新闻"]
    if size == "embedded":  # whose words are indexed anew when the way to split them has changed
        assert len(found("ข้าว")) == 1

    counts = {each["name"]: each for each in mole.status()["sources"]}
    assert {name: {key: counts[name][key] for key in old} for name, old in release.counts.items()} == (
        release.counts
    )
    for name, cursor in release.cursors.items():
        ids = [each["id"] for each in changed(mole, release, name) if each["source"] not in MAY_BE_REWRITTEN]
        assert ids == cursor["changed"] != []
    for files in sorted((HERE / "sources").iterdir()), [release.sources]:
        [summary] = mole("apply", *files).stdout.splitlines()
        assert summary.endswith(" unchanged.") and "," not in summary


def test_it_goes_on_with_nothing_doubled_or_fetched_again(mole, release, site):
    site.pages = website.pages()
    assert run(mole, site) == sorted(QUEUED + QUEUED_AGAIN)
    documents = by_id(mole.documents())
    release.assert_kept(documents, but=QUEUED_AGAIN + POLLED)
    assert paths(documents[id] for id in documents.keys() - release.documents.keys()) == sorted(QUEUED)
    assert all(each["text"] for each in documents.values() if path_of(each) in QUEUED + QUEUED_AGAIN)
    given = [each for each in changed(mole, release, "all") if each["source"] not in MAY_BE_REWRITTEN]
    assert paths(given) == sorted([*QUEUED, "/news/down", "/retried/1", "/shop/4"])

    # Each list changes, so that its old items are offered again beside a new one.
    site.pages = website.pages(later=True)
    assert run(mole, site) == sorted(NEW)
    later = by_id(mole.documents())
    release.assert_kept(later, but=QUEUED_AGAIN + POLLED)
    new = [later[id] for id in later.keys() - documents.keys()]
    assert paths(each for each in new if each["url"]) == sorted(NEW)
    assert sorted(each["source"] for each in new if not each["url"]) == NEW_ROWS
    stored = Counter(name for each in later.values() for name in each["sources"])
    for source in mole.status()["sources"]:
        assert source["documents"] == stored[source["name"]], source["name"]


def test_what_it_had_set_aside_can_be_taken_up(mole, release, site):
    site.pages = website.pages()
    site.pages["/news/gone"] = site.pages["/news/1"].replace("news 1", "news gone").replace("news1", "back")
    mole("resume", "parked")
    mole("retry", "news")
    mole("refetch", "mapped")
    mole.apply({"name": "manual", "url": f"{website.URL}/manual/", "crawl": {"include": "/manual/"}})
    mole("submit", "news", "--force", f"{website.URL}/news/deleted")
    taken_up = ["/parked/1", "/manual/c", "/manual/d"]
    assert run(mole, site) == sorted([*QUEUED, *QUEUED_AGAIN, *taken_up, "/mapped/1", "/mapped/2"])
    documents = by_id(mole.documents())
    new = (documents[id] for id in documents.keys() - release.documents.keys())
    assert paths(new) == sorted(QUEUED + taken_up)
    assert [bool(each["text"]) for each in documents.values() if path_of(each) == "/news/gone"] == [True]


def test_its_documents_lose_their_passwords_and_the_login_goes_on_working(mole, release, site):
    def assert_clean(*outputs):
        for output in outputs:
            assert website.PASSWORD not in output and website.KEY not in output

    def assert_all_is_clean():
        for command in (
            ["search", "--json", "members1"],
            ["export", "--cursor", "all.cursor"],
            ["export"],
            ["status", "--json"],
            ["why", f"{site.url}/members/1", "--json"],
            ["why", f"{site.url}/vault/1"],
        ):
            result = mole(*command)
            assert_clean(result.stdout, result.stderr)

    stored = json.dumps(release.documents)
    assert website.PASSWORD in stored and website.KEY in stored
    assert_all_is_clean()

    site.pages = website.pages(later=True)
    result = mole("run", "--once", MOLE_LEASE="4s", MOLE_ALLOW_NETWORKS=urlsplit(site.url).netloc)
    assert_clean(result.stdout, result.stderr)
    assert_all_is_clean()
    signed_in = {seen.path.partition("?")[0] for seen in site.requests if seen.headers["Authorization"]}
    assert signed_in - {"/robots.txt"} == {
        *("/members.xml", "/ledger", "/vault", "/balance", "/members/new", "/vault/new")
    }


def test_its_kinds_can_be_renamed(mole, release, site):
    site.pages = website.pages(later=True)
    rules = (HERE / "sources/rules.yaml").read_text()
    (mole.folder / "renamed.yaml").write_text(re.sub(r"\b(list|thread|table|item)(?=[:}\n])", r"\1-2", rules))
    assert "updated forum" in mole("apply", "renamed.yaml").stdout
    assert run(mole, site) == sorted(QUEUED + QUEUED_AGAIN + NEW)
    documents = by_id(mole.documents())
    release.assert_kept(documents, but=QUEUED_AGAIN + POLLED)
    assert len(documents) == len(release.documents) + len(QUEUED + NEW + NEW_ROWS)

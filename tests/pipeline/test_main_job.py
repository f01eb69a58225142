"""Subscribe, crawl, search, and come back: with `--articles`, on captured pages."""

import gzip
import json
import re
from collections import Counter

import pytest

from tests.support.command import wait_until
from tests.support.namespaces import run_sql
from tests.support.pages import article, entry, rss


class Site:
    """A feed of all the pages but the last, until `publish` is called."""

    def __init__(self, origin, folder):
        pages = {f"/{n}": (article(f"word{n}"), f"word{n}") for n in range(30)}
        if folder:
            truth = json.loads((folder / "truth.json").read_text())
            pages = {
                f"/{name}": (gzip.decompress((folder / f"{name}.html.gz").read_bytes()), known["articleBody"])
                for name, known in truth.items()
            }
        self.origin, self.paths, self.url = origin, list(pages), origin.url + "/feed"
        self.words = {path: set(re.findall(r"\w+", body.lower())) for path, (_, body) in pages.items()}
        origin.pages |= {path: page for path, (page, _) in pages.items()}
        self.publish(self.paths[:-1])

    def publish(self, paths):
        self.origin.pages["/feed"] = rss(*(entry(f"Entry {n}", path) for n, path in enumerate(paths)))

    def is_found(self, mole, path):
        """By the two rarest words of its body, which the feed does not hold."""
        spread = Counter(word for words in self.words.values() for word in words)
        query = sorted(self.words[path], key=lambda word: (spread[word], -len(word), word))[:2]
        return self.origin.url + path in [hit["url"] for hit in mole.lines("search", "--json", *query)]

    def take_requests(self):
        return [(seen.path, seen.status) for seen in self.origin.take_requests()]


@pytest.fixture
def site(origin, pytestconfig):
    return Site(origin, pytestconfig.getoption("articles"))


def test_in_one_command(mole, site):
    mole("add", site.url, "--rate", "200")
    assert f"{len(site.paths) - 1} new documents" in mole("run", "--once").stdout
    assert sorted(path for path, _ in site.take_requests()) == sorted(
        ["/robots.txt", "/feed", *site.paths[:-1]]
    )
    assert all(site.is_found(mole, path) for path in site.paths[:-1:10])

    mole("run", "--once")
    assert site.take_requests() == [("/feed", 304)]

    site.publish(site.paths)
    mole("run", "--once")
    assert site.take_requests() == [("/feed", 200), (site.paths[-1], 200)]
    assert site.is_found(mole, site.paths[-1])
    assert sorted(each["url"] for each in mole.documents()) == sorted(
        site.origin.url + path for path in site.paths
    )


@pytest.mark.cluster
def test_in_separate_processes_with_a_plain_insert(cluster, site):
    def sql(statement, *parameters):
        run_sql(cluster.environment["MOLE_DATABASE_URL"], statement, *parameters)

    def is_done(documents):
        return [(each["documents"], each["pending"]) for each in cluster.status()["sources"]] == [
            (documents, 0)
        ]

    def poll_once_more(documents):
        sql("UPDATE sources SET every_seconds = 3")
        wait_until(lambda: site.origin.requests)
        sql("UPDATE sources SET every_seconds = NULL")
        wait_until(lambda: is_done(documents))
        return site.take_requests()

    services = cluster.start_cluster(fetchers=3, processors=2)
    sql("INSERT INTO sources (name, url, rate) VALUES ('news', %s, 200)", site.url)
    wait_until(lambda: is_done(len(site.paths) - 1))
    assert sorted(path for path, _ in site.take_requests()) == sorted(
        ["/robots.txt", "/feed", *site.paths[:-1]]
    )
    assert len(cluster.documents()) == len(site.paths) - 1
    assert all(site.is_found(cluster, path) for path in site.paths[:-1:10])

    assert poll_once_more(len(site.paths) - 1) == [("/feed", 304)]

    site.publish(site.paths)
    assert poll_once_more(len(site.paths)) == [("/feed", 200), (site.paths[-1], 200)]
    wait_until(lambda: site.is_found(cluster, site.paths[-1]))
    cluster("status", "--check")
    for service in services:
        service.stop()

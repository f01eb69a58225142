"""Politeness as the origin sees it."""

import pytest

from tests.support.command import wait_until
from tests.support.origin import Reply, redirect
from tests.support.pages import article, entry, rss, story_site


@pytest.mark.cluster
def test_three_fetchers_keep_to_the_limits_and_use_them_redirects_included(cluster, origin):
    rate, burst, concurrency, stories = 20, 5, 4, 150
    url = story_site(origin, stories)
    for n in range(stories):
        origin.pages[f"/final/{n}"] = Reply(article(f"word{n}"), delay=0.03)
        origin.pages[f"/story/{n}"] = redirect(f"/final/{n}") if n % 2 else origin.pages[f"/final/{n}"]
    cluster.start_cluster(fetchers=3, processors=1)
    cluster.apply({"name": "s", "url": url, "rate": rate, "burst": burst, "concurrency": concurrency})
    wait_until(lambda: len(origin.requests) == 2 + stories * 1.5)
    wait_until(lambda: cluster.status()["sources"][0]["documents"] == stories)
    origin.assert_polite(rate, burst, concurrency)
    # After the feed and the first burst, the bucket alone sets the pace.
    paced = [seen.at for seen in origin.requests[2 + burst :]]
    assert (len(paced) - 1) / (paced[-1] - paced[0]) >= 0.9 * rate
    assert len(origin.requests) == 2 + stories * 1.5


@pytest.mark.cluster
def test_three_fetchers_never_exceed_a_slow_sites_concurrency(cluster, origin):
    url = story_site(origin, 30)
    origin.pages |= {f"/story/{n}": Reply(article(f"slow{n}"), delay=0.2) for n in range(30)}
    cluster.start_cluster(fetchers=3, processors=1)
    cluster.apply({"name": "s", "url": url, "concurrency": 2})
    wait_until(lambda: cluster.status()["sources"][0]["documents"] == 30)
    assert max(seen.in_flight for seen in origin.requests) == 2


def test_fifty_feeds_on_one_host_share_one_bucket(mole, origin):
    for n in range(50):
        origin.pages |= {f"/feed/{n}": rss(entry(f"S{n}", f"/story/{n}")), f"/story/{n}": article(f"w{n}")}
    limits = {"rate": 25, "burst": 2, "concurrency": 2}
    mole.apply(*({"name": f"f{n}", "url": f"{origin.url}/feed/{n}", **limits} for n in range(50)))
    assert "101 requests, 50 new documents" in mole("run", "--once").stdout
    origin.assert_polite(**limits)


def test_a_site_that_hangs_delays_no_other(embedded, new_origin):
    stuck, healthy = new_origin(), new_origin()
    sources = [
        {"name": "stuck", "url": story_site(stuck, 600)},
        {"name": "healthy", "url": story_site(healthy, 40)},
    ]
    stuck.pages |= {f"/story/{n}": Reply(delay=120) for n in range(600)}
    embedded.apply(*sources)
    service = embedded.start("run")
    wait_until(lambda: len(embedded.documents()) == 40 and len(stuck.requests) >= 2 + 4)
    assert len(stuck.requests) == 2 + 4
    service.stop()

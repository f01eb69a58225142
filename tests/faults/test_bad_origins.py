"""The whole zoo at once, beside a healthy site, with all of Mole's processes in 1 GB."""

import re

import pytest

from tests.support import zoo
from tests.support.command import wait_until
from tests.support.confinement import cpu_priority, memory_cap
from tests.support.origin import redirect
from tests.support.outcome import has_work_left
from tests.support.pages import article, entry, rss, story_site

RATE, BURST, STORIES = 20, 10, 300
FOLLOW = {"follow": {"select": "a::attr(href)", "as": "page"}}
RULES = {"list": FOLLOW, "page": {"format": "article", **FOLLOW}}


@pytest.fixture
def capped(mole, timing):
    mole.environment |= timing.settings
    # A rate says nothing about Mole while other programs have the CPU.
    with cpu_priority(), memory_cap(10**9) as mole.launcher:
        yield mole
        mole.kill_services()


@pytest.fixture
def healthy(new_origin):
    origin = new_origin()
    origin.source = {"name": "healthy", "url": story_site(origin, STORIES), "rate": RATE, "burst": BURST}
    return origin


def test_each_bad_origin_costs_one_failed_task_and_others_go_on_at_their_rate(
    capped, size, healthy, new_origin, timing
):
    private = new_origin()
    replies = {name: bad.reply() for name, bad in zoo.BAD.items()}
    replies["a redirect to a private server"] = redirect(private.url + "/secret")
    sources = [site_of(new_origin(), name, reply) for name, reply in replies.items()]
    sources.append(site_of(linker := new_origin(), "a link to a private server", None))
    linker.pages["/"] = f'<a href="{private.url}/secret"></a>'
    start(capped, size)
    capped.apply(healthy.source, *sources)

    wait_until(lambda: len(healthy.requests) == STORIES + 2)
    wait_until(lambda: not has_work_left(capped.status()), timing.to_recover, every=1)
    found = {source["name"].replace("-", " "): source for source in capped.status()["sources"]}
    assert found.pop("healthy")["documents"] == len(capped.documents()) == STORIES
    for name, source in found.items():
        reason = zoo.BAD[name].reason if name in zoo.BAD else "not a public address"
        assert source["failed"] == 1 and re.search(reason, source["last_failure"]), source
    assert len(found) == len(sources) and private.requests == []
    assert_at_full_rate(healthy)


@pytest.mark.alone
@pytest.mark.parametrize(
    "size", ["embedded", pytest.param("cluster", marks=[pytest.mark.cluster, pytest.mark.full_form])]
)
def test_whole_sites_of_bad_pages_hold_up_no_other(capped, size, healthy, new_origin):
    page_counts = {"an endless body": 40, "a gzip bomb": 40, "endless nesting": 600}
    sources = [
        site_of(new_origin(), name, zoo.BAD[name].reply(), pages) | {"concurrency": min(pages, 40)}
        for name, pages in page_counts.items()
    ]
    million = zoo.BAD["a million links"].reply()
    sources += [site_of(new_origin(), f"million {n}", million, 2) for n in range(5)]
    capped.environment["MOLE_FETCH_TIMEOUT"] = "60s"  # the test's own origins take that long to send it all
    start(capped, size)
    capped.apply(healthy.source, *sources)

    def source(name):
        return next(each for each in capped.status()["sources"] if each["name"] == name)

    wait_until(lambda: len(healthy.requests) == STORIES + 2)
    assert source("healthy")["documents"] > STORIES * 0.8
    wait_until(lambda: source("healthy")["documents"] == STORIES, every=1)
    wait_until(lambda: source("an-endless-body")["failed"] == source("a-gzip-bomb")["failed"] == 40, every=1)
    assert source("endless-nesting")["pending"] > 500
    assert_at_full_rate(healthy)


def test_sloppy_but_readable_responses_are_stored(mole, origin):
    origin.pages = {
        f"/{n}": reply(article(f"word{n}").encode()) for n, reply in enumerate(zoo.SLOPPY.values())
    }
    feed = rss(*(entry(name, f"/{n}") for n, name in enumerate(zoo.SLOPPY)))
    origin.pages["/feed"] = zoo.SLOPPY["a header with no colon"](feed.encode())
    mole.apply({"name": "s", "url": origin.url + "/feed"})
    assert "failed" not in mole("run", "--once").stdout
    texts = {each["title"]: each["text"] for each in mole.documents()}
    assert [name for n, name in enumerate(zoo.SLOPPY) if f"word{n}." not in texts[name]] == []


def site_of(origin, name, reply, pages=1):
    origin.pages = {f"/bad/{n}": reply for n in range(pages)}
    origin.pages["/"] = "".join(f'<a href="{path}"></a>' for path in origin.pages)
    return {"name": name.replace(" ", "-"), "url": origin.url + "/", "pages": RULES}


def start(mole, size):
    if size == "cluster":
        mole.start_cluster(fetchers=1, processors=1)
    else:
        mole.start("run")


def assert_at_full_rate(origin):
    paced = [seen.at for seen in origin.requests[2 + BURST :]]
    assert (len(paced) - 1) / (paced[-1] - paced[0]) >= 0.9 * RATE

"""The crawl that faults strike, and what must hold at its end."""

import json

from tests.faults.changing import ROW_RULES, price_list, watched_page
from tests.support.command import wait_until
from tests.support.origin import Reply, redirect
from tests.support.outcome import assert_each_stored_once, assert_versions, has_work_left
from tests.support.pages import article, story_site

LIMITS = {"rate": 14, "burst": 3, "concurrency": 3}
ROWS = 20


class Crawl:
    """Each site has a feed whose stories take a moment to load, some behind a redirect, and a JSON list.

    Each also has a page that keeps changing. Its polls count towards the limits, but not as `requests`.
    """

    def __init__(self, mole, origins, chance, to_recover, stories=50):
        self.mole, self.origins = mole, origins
        self._chance, self._to_recover = chance, to_recover
        self._sources, self._words = [], {}
        for site, origin in enumerate(origins):
            self._sources.append({"name": f"feed{site}", "url": story_site(origin, stories), **LIMITS})
            for n in range(stories):
                self._words[f"{origin.url}/story/{n}"] = word = f"site{site}word{n}"
                origin.pages[f"/story/{n}"] = page = Reply(article(word), delay=0.15)
                if n % 5 == 0:
                    origin.pages |= {f"/story/{n}": redirect(f"/moved/{n}"), f"/moved/{n}": page}
            rows = [{"url": f"{origin.url}/row/{n}", "text": f"site{site}row{n}"} for n in range(ROWS)]
            self._words |= {row["url"]: row["text"] for row in rows}
            origin.pages["/list"] = json.dumps(rows)
            self._sources.append(
                {"name": f"list{site}", "url": f"{origin.url}/list", "pages": ROW_RULES, **LIMITS}
            )
        self.needed = sum(len(origin.pages) + 1 for origin in origins)  # with robots.txt
        kinds = watched_page, price_list, watched_page
        self.changing = [make(mole, origin) for make, origin in zip(kinds, origins, strict=True)]
        self._sources += [
            {"name": f"changing{site}", **each.source, **LIMITS} for site, each in enumerate(self.changing)
        ]

    @property
    def requests(self):
        return sum(map(len, self._paths()))

    @property
    def repeats(self):
        return self.requests - sum(len(set(paths)) for paths in self._paths())

    @property
    def unfinished(self):
        return self.requests - self.repeats < self.needed

    def subscribe(self):
        self.mole.apply(*self._sources)

    def run_partway(self):
        self.subscribe()
        self.go_on(self.needed * self._chance.uniform(0.15, 0.4))

    def go_on(self, requests):
        """Returns after that many more requests, while one of them is under way."""
        goal = self.requests + requests
        wait_until(
            lambda: self.requests >= goal and any(origin.in_flight for origin in self.origins),
            self._to_recover,
            every=0.005,
        )
        assert self.unfinished, "the fault would come too late"

    def assert_nothing_has_failed(self):
        assert not any(source["failed"] or source["retrying"] for source in self.mole.status()["sources"])

    def wait_until_stored(self):
        wait_until(lambda: not self.unfinished, self._to_recover)
        for each in self.changing:
            each.stop()
        wait_until(lambda: all(each.is_stored for each in self.changing), self._to_recover)
        wait_until(lambda: not has_work_left(self.mole.status()), self._to_recover, every=0.5)

    def assert_ends_well(self):
        """Every version is stored once and whole, nothing has failed, and each site's limits were kept."""
        self.wait_until_stored()
        self.mole.apply(*(source | {"every": "30m"} for source in self._sources))  # so that no poll is due
        wait_until(self._is_at_rest, self._to_recover, every=0.5)
        documents, status = self.mole.documents(), self.mole.status()
        served = {url: [word] for url, word in self._words.items()}
        served |= {url: each.served for each in self.changing for url in each.items}
        assert_each_stored_once(documents, {url: words[-1] for url, words in served.items()})
        feeds = [f"{origin.url}/feed" for origin in self.origins]
        assert_versions(self.mole, served, other_responses=feeds)
        self.mole.in_process("verify")
        assert sum(source["documents"] for source in status["sources"]) == len(documents)
        assert [source["failed"] for source in status["sources"]] == [0] * len(self._sources)
        for origin in self.origins:
            origin.assert_polite(**LIMITS)
        print(f"{len(documents)} items; {self.repeats} of {self.requests} requests were repeats")
        print("versions of the pages that changed:", *(len(each.served) for each in self.changing))

    def _paths(self):
        return [[path for path in origin.paths() if path != "/changing"] for origin in self.origins]

    def _is_at_rest(self):
        status = self.mole.status()
        return status["ok"] and not has_work_left(status)

"""The crawl that faults strike, and what must hold at its end."""

import json

from tests.support.command import wait_until
from tests.support.origin import Reply, redirect
from tests.support.outcome import assert_each_stored_once, has_work_left
from tests.support.pages import article, story_site

LIMITS = {"rate": 12, "burst": 3, "concurrency": 3}
ROWS = 20


class Crawl:
    """Each site has a feed whose stories take a moment to load, some behind a redirect, and a JSON list."""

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
            rules = {"list": {"each": "@", "fields": {"url": "url", "text": "text"}}}
            self._sources.append(
                {"name": f"list{site}", "url": f"{origin.url}/list", "pages": rules, **LIMITS}
            )
        self.needed = sum(len(origin.pages) + 1 for origin in origins)  # with robots.txt

    @property
    def requests(self):
        return sum(len(origin.requests) for origin in self.origins)

    @property
    def repeats(self):
        return self.requests - sum(len(set(origin.paths())) for origin in self.origins)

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

    def assert_ends_well(self):
        """Every item is stored once and whole, nothing has failed, and each site's limits were kept."""
        wait_until(lambda: not self.unfinished, self._to_recover)
        wait_until(self._is_at_rest, self._to_recover, every=0.5)
        documents, status = self.mole.documents(), self.mole.status()
        assert_each_stored_once(documents, self._words)
        assert sum(source["documents"] for source in status["sources"]) == len(documents)
        assert [source["failed"] for source in status["sources"]] == [0] * len(self._sources)
        for origin in self.origins:
            origin.assert_polite(**LIMITS)
        print(f"{len(documents)} items; {self.repeats} of {self.requests} requests were repeats")

    def _is_at_rest(self):
        status = self.mole.status()
        return status["ok"] and not has_work_left(status)

"""The web, for one stack: sites of stories, which all of its networks can reach."""

from contextlib import ExitStack

from tests.support.command import wait_until
from tests.support.origin import Origin, Reply
from tests.support.outcome import assert_each_stored_once, has_work_left
from tests.support.pages import article, story_site
from tests.support.scripted import page, serve_items


def add_scripted_pages(origin, count):
    """A list behind a button, and its items. A page's word is whole only once its script has run."""
    serve_items(origin, count)
    origin.pages |= {
        f"/item/{n}": page(f"document.querySelector('p').append('built' + {n} + '.')", "<p></p>")
        for n in range(count)
    }


class Sites(ExitStack):
    def __init__(self, stack, count, stories, limits):
        super().__init__()
        self._stack, self._stories, self._limits = stack, stories, limits
        # An address, which a source may name without MOLE_ALLOW_NETWORKS.
        self.origins = [self.enter_context(Origin(stack.host_address)) for _ in range(count)]
        for site, origin in enumerate(self.origins):
            story_site(origin, stories)
            add_scripted_pages(origin, stories)
            origin.pages |= {
                f"/story/{n}": Reply(article(f"site{site}word{n}"), delay=0.1) for n in range(stories)
            }
        self.urls = [origin.url for origin in self.origins]
        self.sources = [{"name": f"s{n}", "url": f"{url}/feed", **limits} for n, url in enumerate(self.urls)]
        self.pages = count * stories

    @property
    def requests(self):
        return [seen for origin in self.origins for seen in origin.requests]

    def go_on(self, requests):
        goal = len(self.requests) + requests
        wait_until(lambda: len(self.requests) >= goal, within=300)
        assert len(self.requests) < self.pages, "the crawl is no longer under way"

    def assert_crawled_well(self):
        wait_until(lambda: len(self.requests) >= self.pages, within=600, every=2)
        wait_until(lambda: not has_work_left(self._stack.status()), within=300, every=2)
        words = {
            f"{url}/story/{n}": f"site{site}word{n}."
            for site, url in enumerate(self.urls)
            for n in range(self._stories)
        }
        documents = self._stack.documents()
        assert_each_stored_once(documents, words)
        assert not any(source["failed"] for source in self._stack.status()["sources"])
        for origin in self.origins:
            origin.assert_polite(**self._limits)
        print(f"{len(documents)} items from {len(self.requests)} requests")

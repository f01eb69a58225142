"""A peer: `python scrapling_spider.py OUTPUT CONCURRENCY URL...`. All that the job can spare is off.

A URL that ends in .rss is a feed, whose pages trafilatura reads. Any other is a list of the story sites.
"""

import json
import logging
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapling.fetchers import FetcherSession
from scrapling.spiders import Request, SessionManager, Spider

Requests = AsyncIterator[Request | None]


class Peer(Spider):
    name = "peer"
    robots_txt_obey = True
    logging_level = logging.ERROR

    def __init__(self, output: Path, concurrency: int, urls: list[str]) -> None:
        super().__init__()
        self.output, self.concurrent_requests, self.start_urls = output.open("w"), concurrency, urls

    def configure_sessions(self, manager: SessionManager) -> None:
        headers = {"User-Agent": "Scrapling"}
        manager.add("plain", FetcherSession(impersonate=None, stealthy_headers=False, headers=headers))

    def write(self, **item: object) -> None:
        """An item that is yielded would be pretty-printed for the log, at any level."""
        print(json.dumps(item), file=self.output)


class Stories(Peer):
    async def parse(self, response: Any) -> Requests:
        for link in response.css("ul.stories a::attr(href)").getall():
            yield Request(response.urljoin(link), callback=self.story)
        for link in response.css("a.older::attr(href)").getall():
            yield Request(response.urljoin(link), priority=1)

    async def story(self, response: Any) -> Requests:
        paragraphs = response.css("div.story")[0].children
        yield self.write(
            url=response.url,
            title=response.css("h1::text").get(),
            author=response.css("span.author::text").get(),
            published_at=response.css("time::attr(datetime)").get(),
            text="\n\n".join(
                paragraph.get_all_text(separator="", ignore_tags=()) for paragraph in paragraphs
            ),
        )


class Articles(Peer):
    async def parse(self, response: Any) -> Requests:
        from lxml import etree

        for link in etree.fromstring(response.body).iterfind("channel/item/link"):
            yield Request(link.text, callback=self.article)

    async def article(self, response: Any) -> Requests:
        from trafilatura import bare_extraction  # slow to import, so the other job does without

        page = response.body.decode(response.encoding, errors="replace")
        found = bare_extraction(page, url=response.url, fast=True, include_comments=False, with_metadata=True)
        fields = {"title": "title", "author": "author", "published_at": "date", "text": "text"}
        yield self.write(
            url=response.url, **{ours: getattr(found, its, None) for ours, its in fields.items()}
        )


if __name__ == "__main__":
    output, concurrency, *urls = sys.argv[1:]
    spider = (Articles if urls[0].endswith(".rss") else Stories)(Path(output), int(concurrency), urls)
    with spider.output:
        spider.start()

"""A peer: `python scrapy_spider.py OUTPUT SETTINGS URL...`. All that the job can spare is off."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import scrapy
from scrapy.crawler import CrawlerProcess


class Stories(scrapy.Spider):
    name = "stories"

    def parse(self, response: Any) -> Iterator[scrapy.Request]:
        yield from response.follow_all(response.css("ul.stories a::attr(href)").getall(), self.story)
        yield from response.follow_all(response.css("a.older::attr(href)").getall(), priority=1)

    def story(self, response: Any) -> Iterator[dict[str, str]]:
        paragraphs = response.css("div.story")[0].root
        yield {
            "url": response.url,
            "title": response.css("h1::text").get(),
            "author": response.css("span.author::text").get(),
            "published_at": response.css("time::attr(datetime)").get(),
            "text": "\n\n".join("".join(paragraph.itertext()) for paragraph in paragraphs),
        }


if __name__ == "__main__":
    output, settings, *urls = sys.argv[1:]
    process = CrawlerProcess(
        {
            "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
            "DOWNLOAD_DELAY": 0,
            "ROBOTSTXT_OBEY": True,
            "COOKIES_ENABLED": False,
            "METAREFRESH_ENABLED": False,
            "REFERER_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "MEMUSAGE_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        }
        | json.loads(settings)
    )
    process.crawl(Stories, start_urls=urls)
    process.start()

"""Runs in a container: sites of stories, one on each port, and on loopback what they have been asked."""

import json
import signal
import sys
from contextlib import ExitStack

from tests.support.origin import Origin, Reply, most_over_rate
from tests.support.pages import article, story_site
from tests.support.scripted import page, serve_items

FIRST_PORT, REPORT_PORT = 8001, 8000


def report(origin, rate):
    requests = list(origin.requests)
    return {
        "requests": len(requests),
        "clients": sorted({seen.client for seen in requests}),
        "keys": sorted({seen.headers["X-Key"] or "" for seen in requests}),
        "most_in_flight": max((seen.in_flight for seen in requests), default=0),
        "most_over_rate": most_over_rate([seen.at for seen in requests], rate),
    }


def add_scripted_pages(origin, count):
    """A list behind a button, and its items. A page's word is whole only once its script has run."""
    serve_items(origin, count)
    origin.pages |= {
        f"/item/{n}": page(f"document.querySelector('p').append('built' + {n} + '.')", "<p></p>")
        for n in range(count)
    }


def serve(sites, stories, rate):
    with ExitStack() as stack:
        origins = [stack.enter_context(Origin("0.0.0.0", FIRST_PORT + site)) for site in range(sites)]
        for site, origin in enumerate(origins):
            story_site(origin, stories)
            add_scripted_pages(origin, stories)
            origin.pages |= {
                f"/story/{n}": Reply(article(f"site{site}word{n}"), delay=0.1) for n in range(stories)
            }
        reports = stack.enter_context(Origin(port=REPORT_PORT))
        reports.pages["/"] = lambda _: json.dumps([report(origin, rate) for origin in origins])
        signal.pause()


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))

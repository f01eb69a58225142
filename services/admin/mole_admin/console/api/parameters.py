"""Each parameter of a query, for the OpenAPI document. A name means the same wherever it is taken."""

from typing import Any, get_args

from mole.index import MOST_HITS, Sort
from mole.index.facets import FACETS
from mole_admin.console.api.handler import MOST_IN_A_PAGE

Schema = dict[str, Any]
FORMATS = "jsonl", "csv", "warc"


def _text(*examples: str) -> Schema:
    return {"type": "string"} | ({"examples": examples} if examples else {})


def _one_of(*choices: str) -> Schema:
    return {"type": "string", "enum": choices}


def _number(least: int, most: int = 2**63 - 1) -> Schema:
    return {"type": "integer", "minimum": least, "maximum": most}


def _repeated(each: Schema) -> Schema:
    return {"type": "array", "items": each}


_FLAG, _TIME = {"type": "boolean"}, _text("7d", "2024-03-05")
_ID = {"type": "string", "pattern": "^[0-9a-fA-F]{32}$"}

PARAMETERS: dict[str, tuple[Schema, str]] = {
    "after": (_number(0), "Where the last page ended."),
    "any": (_FLAG, "Some of the words are enough, as for a question."),
    "apply": (_FLAG, "Save the rules, and queue a reread of what was missed."),
    "before": (_TIME, "Only those first seen before then."),
    "burst": (_number(1), "Requests that may come at once after a pause."),
    "changed_since": (_TIME, "Only those that are new or have changed since then."),
    "check": (_FLAG, "Answer 409 if anything is flagged."),
    "concurrency": (_number(1), "The site's requests in flight."),
    "content_type": (_text("text/html"), "The Content-Type that the page came with."),
    "count": (_FLAG, "Only say how many match."),
    "count_by": (_repeated(_one_of(*FACETS)), "Also say how many match for each value."),
    "depth": (_number(1, 10**9), 'Backfill: only follow "next", for this many pages.'),
    "distinct": (_FLAG, "One document for each story, with a list of its copies."),
    "dry_run": (_FLAG, "Say what would happen, and change nothing."),
    "every": (_text("30m", "auto"), "How often to poll it."),
    "fetch": (_one_of("http", "browser", "external"), "The backend that fetches it."),
    "force": (_FLAG, "Also fetch those that are already seen."),
    "format": (_one_of(*FORMATS), "warc gives the kept responses behind them."),
    "from": (_number(1), "The old version. By default, the one before the new."),
    "id": (_ID, "The document's id."),
    "json": (_FLAG, "Answer in JSON, as it does by default."),
    "limit": (_number(1, MOST_IN_A_PAGE), "At most this many in a page."),
    "markdown": (_FLAG, "Give the text as Markdown."),
    "name": (_text(), "What to call the source. By default, its host."),
    "offset": (_number(0, MOST_HITS - 1), "How many hits to pass over."),
    "opml": (_FLAG, "Give the names, URLs and tags of all of them, as OPML."),
    "page": (_text(), "A page kind of the source."),
    "part": (_number(1), "With raw: only that one of several responses."),
    "prune": (_FLAG, "Pause the sources, and remove the alerts, that the body does not name."),
    "purge": (_FLAG, "Also delete its documents, and forget what it has seen."),
    "q": (_text("harbour bridge"), "The same as query."),
    "query": (_text("Acme OR Borealis -football"), "Only those that match it."),
    "rate": ({"type": "number", "exclusiveMinimum": 0}, "The site's requests per second."),
    "raw": (_FLAG, "Give the body of the response that it was read from."),
    "read_as": (_one_of("feed", "list", "page"), "By default, what it turns out to be."),
    "repair": (_FLAG, "Mend the index."),
    "replace": (_FLAG, "First drop what was submitted and is yet to be fetched."),
    "salt": (_text(), "Reshuffles the shards."),
    "screenshot": (_FLAG, "Answer with what the browser saw, as a PNG."),
    "shard": (_text("2/4"), "Keep only the share of machine I, of N that get the same list."),
    "since": (_TIME, "Only those since then."),
    "sort": (_one_of(*get_args(Sort)), "The order. By default, relevance."),
    "source": (_repeated(_text()), "Only the documents of these sources."),
    "target": (_text(), "A URL, or the name of a source."),
    "to": (_number(1), "The new version. By default, the latest."),
    "url": (_text(), "The page's URL."),
    "utc_offset": (_text("-05:00"), "The time zone for counts by day."),
    "version": (_number(1), "That version. By default, the latest."),
    "wait": (_number(0, 60), "Seconds to wait for a task."),
    "where": (_repeated(_text("price<20")), "Only those that meet all these conditions."),
}

# Where a name means something else, by the last part of the path and the method.
OWN_PARAMETERS: dict[tuple[str, str], dict[str, tuple[Schema, str]]] = {
    ("sources", "get"): {"after": (_text(), "The last name of the page before.")},
    ("documents", "delete"): {"id": (_repeated(_ID), "Only these documents.")},
    ("repair", "post"): {"id": (_text(), "Apply only the repair with this id.")},
    ("extract", "post"): {"source": (_text(), "The name of a source, whose rules to use.")},
    ("tasks", "get"): {"count": (_number(1, 1000), "At most this many tasks.")},
}

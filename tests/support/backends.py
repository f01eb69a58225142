"""Sources and fetchers for a `world` in which some pages need a browser or an app."""

from mole.messages import Heartbeat
from tests.support.world import PROCESSOR

NO_CHROMIUM = "Chromium is not installed. Install it"
FAST = {"rate": 1000, "burst": 100, "robots": False}


def fetcher(name="f", lacks=None, **slots):
    return Heartbeat("fetcher", name, slots=slots, lacks=lacks or {})


def offer(world, lacks=None, **slots):
    world.workers = fetcher(lacks=lacks, **slots), PROCESSOR


def watch(world, name, host, pages, backend="http", list_backend=None, **keys):
    """Subscribes to a list at `/NAME`, which links to `/NAME/0` and so on."""
    url = f"http://{host}/{name}"
    world.web |= {f"{url}/{n}": f"<h1>{name} {n}</h1>" for n in range(pages)}
    world.web[url] = "<h1>List</h1>" + "".join(f'<a href="{url}/{n}"></a>' for n in range(pages))
    kinds = {
        "list": {"follow": {"select": "a::attr(href)", "as": "page"}} | _fetched_by(list_backend or backend),
        "page": {"fields": {"title": "h1"}} | _fetched_by(backend),
    }
    world.subscribe(name, url, pages=kinds, **keys)


def _fetched_by(backend):
    return {"fetch": backend} | ({"capture": "."} if backend == "app" else {})


def run_slowly(world, seconds, takes):
    """Like `world.run`, but an order lasts `takes(order)` seconds. Gives (start, end, order) for each."""
    end, spans, running = world.now + seconds, [], []
    for _ in range(100_000):
        over = [span for span in running if span[1] <= world.now]
        running = [span for span in running if span[1] > world.now]
        reports = [report for _, _, order in over for report in world.fetch(order)]
        started = [
            (world.now, world.now + takes(order), order)
            for order in world.turn(*world.workers, *reports).orders
        ]
        spans, running = spans + started, running + started
        if world.now >= end:
            return spans
        world.now = max(world.now, min(end, world.frontier.next_turn_at(), *(span[1] for span in running)))
    raise AssertionError("the scheduler never came to rest")


def most_at_once(spans):
    return max(sum(start <= at < end for start, end, _ in spans) for at, _, _ in spans)

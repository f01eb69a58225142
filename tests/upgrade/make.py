"""Has a release crawl the test site in both sizes, and dumps what it stored. See CONTRIBUTING.md."""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from tests.support.command import Mole, wait_until
from tests.support.namespaces import unique_name
from tests.support.origin import Reply
from tests.support.programs import free_port
from tests.support.servers import OpenSearch, PostgreSql, RabbitMq
from tests.upgrade import dumps, website
from tests.upgrade.website import URL

HERE = Path(__file__).parent
# Long ago, so that the tests meet old data from their first day, and on a machine whose clock is behind.
MADE_AT = datetime(2024, 3, 10, tzinfo=UTC)
CURSORS = {"all": [], "news": ["--source", "news"], "cheap": ["--source", "shop", "--where", "price<1000"]}
SLOW_RULES = {
    "list": {"follow": {"select": "a::attr(href)", "as": "page"}},
    "page": {"fields": {"title": "h1", "text": "p", "never": {"select": "p", "regex": "(a+)+b"}}},
}


def crawl(mole, origin):
    """Two runs, with the cursors made between them."""
    origin.pages = website.pages() | {"/retried/1": Reply(status=410)}
    feed, older = origin.pages["/news.xml"], origin.pages["/shop/?page=2"]
    origin.pages["/news.xml"] = _without(feed, "<item><title>Story news down", "</item>")
    origin.pages["/shop/?page=2"] = _without(older, '<li><a href="/shop/4"', "</li>")
    mole("apply", *sorted((HERE / "sources").iterdir()))
    for name, path in {"hub": "/hub/", "removed": "/removed.xml", "purged": "/purged.xml"}.items():
        mole("add", URL + path, "--name", name)
    mole("run", "--once")
    for name, options in CURSORS.items():
        mole("export", "--cursor", f"{name}.cursor", *options)

    origin.pages |= {"/news.xml": feed, "/shop/?page=2": older, "/news/down": Reply(status=500)}
    _delete(mole, "/news/deleted")
    mole("remove", "removed")
    mole("refetch", "shop", "--depth", "2")
    mole("submit", "parked", f"{URL}/parked/1")
    mole("run", "--once")


def crash(mole, origin):
    """Leaves one page with a processor, four with a fetcher, and two in the queue behind them."""
    origin.pages["/slow/1"] = "<p>" + "a" * 64
    origin.pages |= {f"/busy/{n}": Reply(delay=600) for n in website.STORIES["busy"]}
    mole.apply({"name": "slow", "url": f"{URL}/slow", "pages": SLOW_RULES})
    service = mole.start("run", "--port", str(free_port()), MOLE_EXTRACT_TIMEOUT="20s")
    wait_until(lambda: "/slow/1" in origin.paths())
    mole("add", f"{URL}/busy.xml", "--name", "busy")
    wait_until(lambda: origin.in_flight == 4)
    time.sleep(3)  # the step from fetching to processing is written late
    service.kill()


def fill_the_inbox(mole):
    mole("submit", "submitted", f"{URL}/submitted/1", f"{URL}/submitted/2")
    mole("refetch", "forum", "--page", "thread")
    mole("retry", "retried")
    _delete(mole, "/news/withdrawn")
    mole("remove", "purged", "--purge")
    mole("add", f"{URL}/added.xml", "--name", "added")


def record(mole, folder):
    """What the release itself says of its data."""
    (folder / "export.jsonl").write_text(mole("export").stdout)
    (folder / "sources.jsonl").write_text(mole("sources", "--json").stdout)
    counts = {
        source["name"]: {key: source[key] for key in ("documents", "pending", "retrying", "failed")}
        for source in mole.status()["sources"]
    }
    cursors = {}
    for name, options in CURSORS.items():
        text = (mole.folder / f"{name}.cursor").read_text()
        changed = [each["id"] for each in mole.documents("--cursor", f"{name}.cursor", *options)]
        cursors[name] = {"file": text, "options": options, "changed": changed}
    (folder / "answers.json").write_text(json.dumps({"counts": counts, "cursors": cursors}, indent=1) + "\n")


def _without(text, start, end):
    before, _, rest = text.partition(start)
    return before + rest.partition(end)[2]


def _delete(mole, path):
    [document] = [each for each in mole.documents() if each["url"] == URL + path]
    mole("delete", "--id", document["id"])


def _start_servers(scratch, stack):
    servers = {"DATABASE": PostgreSql(scratch), "BROKER": RabbitMq(scratch), "INDEX": OpenSearch(scratch)}
    for server in servers.values():
        stack.callback(server.crash)
        server.start()
    for server in servers.values():
        server.wait_until_ready()
    urls = {f"MOLE_{name}_URL": server.url for name, server in servers.items()}
    return urls | {"MOLE_NAMESPACE": unique_name()}


def make(program, size):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        scratch.chmod(0o755)
        settings = _start_servers(scratch, stack) if size == "cluster" else {"MOLE_HOME": scratch / "home"}
        settings |= {
            "LD_PRELOAD": next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")),
            "FAKETIME": f"{MADE_AT.timestamp() - time.time():+.0f}",
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "FAKETIME_FORCE_MONOTONIC_FIX": 0,
        }
        mole = stack.enter_context(Mole(scratch, **settings))
        mole.program = program
        with website.open_origin() as origin:
            crawl(mole, origin)
            crash(mole, origin)
        fill_the_inbox(mole)
        folder = HERE / "releases" / mole("--version").stdout.split()[-1] / size
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        dumps.dump(mole, folder)
        record(mole, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the release's `mole` command")
    parser.add_argument("--size", choices=["embedded", "cluster"], help="only this one")
    arguments = parser.parse_args()
    for size in [arguments.size] if arguments.size else ["embedded", "cluster"]:
        make(arguments.program.resolve(), size)

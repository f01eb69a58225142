"""Whole crawls in Chromium, by the `mole` command."""

import signal
import threading
from collections import defaultdict

import psutil

from tests.support.browsing import main_processes, processes_in
from tests.support.command import wait_until
from tests.support.origin import Reply
from tests.support.pages import article
from tests.support.programs import free_port
from tests.support.recipes import apply_example
from tests.support.scripted import ROWS, SHOW, page, serve_items, serve_login, titles

PASSWORD = "open & sesame/42"


def test_each_example_gives_the_right_documents_once(mole, origin, size, scratch):
    serve_items(origin, 8)
    origin.pages |= {f"/item/{n}": article(f"cargo{n}") for n in range(3)}
    reports = {f"/report/{n}": page(f"document.write('<p>For members: ' + {n})") for n in range(2)}
    links = "".join(f"<li><a href={path}>Report {path[-1]}</a>" for path in reports)
    serve_login(origin, PASSWORD, {"/members": page(f"document.write('{links}')")} | reports)
    apply_example(mole, origin, "javascript")
    mole.environment |= {"MOLE_SECRET_PASSWORD": PASSWORD, "TMPDIR": str(scratch)}
    if size == "cluster":
        services = [mole.start("scheduler"), mole.start("processor")]
        services += [mole.start("fetcher", "--backend", each) for each in ("http", "browser", "browser")]
        wait_until(lambda: sum(bool(each["fetched_at"]) for each in mole.documents()) == 29, 120, every=1)
        for service in services:
            service.stop()
        message = "".join(service.log for service in services)
    else:
        message = mole("run", "--once").stderr
    found = defaultdict(list)
    for document in (documents := mole.documents()):
        found[document["source"]].append(document)
    for name, count in {"rendered": 3, "endless": 8, "load-more": 8, "captured": 8}.items():
        assert sorted(each["title"] for each in found[name]) == titles(count), name
        assert all(each["url"] == f"{origin.url}/item/{each['title'].split()[1]}" for each in found[name])
    assert all(f"cargo{each['url'][-1]}" in each["text"] for each in found["rendered"])
    assert sorted(each["text"] for each in found["signed-in"]) == ["For members: 0", "For members: 1"]
    assert "sesame" not in f"{message}{documents}{mole.status()}"
    assert not processes_in(scratch) and not list(scratch.iterdir())


def test_killing_chromium_in_mid_crawl_loses_no_item(mole, origin, scratch):
    serve_items(origin, 10, size=10)
    fatal = {"/item/2", "/item/7"}

    def item(seen):
        if seen.path in fatal:
            fatal.remove(seen.path)
            for process in main_processes(scratch):
                process.kill()
        return page(f"document.write('<p>Cargo ' + {seen.path[-1]})")

    origin.pages |= {f"/item/{n}": item for n in range(10)}
    pages = {"list": ROWS | {"detail": "item"}, "item": {"fields": {"text": "p"}}}
    mole.apply({"name": "s", "url": f"{origin.url}/list", "fetch": "browser", "pages": pages})
    assert "the browser died" in mole("run", "--once", TMPDIR=str(scratch)).stderr and not fatal
    found = sorted((each["title"], each["text"]) for each in mole.documents())
    assert found == [(f"Item {n} 港", f"Cargo {n}") for n in range(10)]
    assert not processes_in(scratch) and not list(scratch.iterdir())


def test_a_slow_page_holds_up_no_plain_one_and_a_killed_mole_leaves_nothing(embedded, new_origin, scratch):
    slow, plain, asked = new_origin(), new_origin(), threading.Event()
    slow.pages["/"] = lambda _: asked.set() or Reply(page(SHOW), delay=99)
    plain.pages["/"] = article("tide")
    embedded.apply({"name": "slow", "url": f"{slow.url}/", "fetch": "browser"})
    service = embedded.start("run", "--port", str(free_port()), TMPDIR=str(scratch), MOLE_BROWSER_TABS="1")
    assert asked.wait(60)
    embedded.apply({"name": "plain", "url": f"{plain.url}/", "pages": {"story": {"format": "article"}}})
    wait_until(embedded.documents, 30)
    assert slow.in_flight == 1
    started = psutil.Process(service.process.pid).children(recursive=True)
    assert set(main_processes(scratch)) < set(started)
    service.process.send_signal(signal.SIGKILL)
    wait_until(lambda: not processes_in(scratch) and not list(scratch.glob("mole-chromium-*")), 20)

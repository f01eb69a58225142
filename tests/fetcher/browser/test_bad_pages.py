"""A page that misbehaves harms only itself, and the browser leaves nothing behind."""

import itertools
import signal
import threading

import psutil
import pytest

from mole.errors import Unavailable
from mole.messages import Failed
from mole_fetcher.browser.chromium import Chromium
from tests.support.browsing import Browser, main_processes, order_for, processes_in, source_of, text_of
from tests.support.origin import Reply
from tests.support.scripted import page

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n\r\n"


def endless(content_type):
    return Reply(raw=HEAD % content_type, then=lambda: itertools.repeat(b"<!-- filler -->" * 1000))


FAILING = {
    "/silent": (Reply(delay=99), "no answer within"),
    "/blocked": (page(body="<script src=/silent></script>"), "did not finish within"),
    "/loop": (page("for (;;);"), "did not finish within"),
    "/dialogs": (page("for (;;) alert(1)"), "did not finish within"),
    "/reload": (page("location.reload()"), "reloaded itself more than 3 times"),
    "/endless": (endless(b"text/html"), "larger than 1 MB"),
    "/endless.zip": (endless(b"application/zip"), "larger than 1 MB"),
    "/swollen": (page("document.write('x'.repeat(1e6))"), "larger than 1 MB"),
    "/greedy": (page("for (const all = [];;) all.push(new Uint8Array(1e7).fill(1))"), "its tab crashed"),
}


def test_a_page_that_cannot_be_read_fails_alone(origin):
    origin.pages |= {path: content for path, (content, _) in FAILING.items()}
    origin.pages["/"] = page("document.write('go' + 'od')")
    source = source_of(origin.url + "/")
    limits = {"MOLE_MAX_BODY": "1MB", "MOLE_MAX_REDIRECTS": "3", "MOLE_BROWSER_MEMORY": "512MiB"}
    with Browser(**limits) as browser:
        browser.fetch(order_for(source))
        for paths in list(FAILING)[:4], list(FAILING)[4:]:
            # Those that must end by their own limit have time enough for that.
            within = 12 if "/silent" in paths else 60
            orders = [order_for(source, origin.url + path, within=within) for path in paths]
            good, *bad = browser.fetch_all(order_for(source), *orders)
            assert "good" in text_of(good)
            for path, outcome in zip(paths, bad, strict=True):
                assert isinstance(outcome, Failed) and FAILING[path][1] in outcome.reason, (path, outcome)


def test_dialogs_pop_ups_and_downloads_are_turned_down(origin, scratch):
    origin.pages["/file"] = Reply(
        "secret plans", headers={"Content-Disposition": "attachment; filename=plans.txt"}
    )
    origin.pages["/"] = page(
        "alert(1); print(); document.write(confirm(2), prompt(3)); onbeforeunload = () => 'stay';"
        "open('/pop-up')",
        """<a id=tab href=/pop-up target=_blank>a</a><a id=save href=/file download>b</a>
        <button onclick="window.open('/pop-up'); window.open(); alert(4);
            this.append('cli' + 'cked')">c</button>""",
    )
    with Browser() as browser:
        actions = [{"click": css} for css in ("#tab", "#save", "button")]
        actions.append({"script": "location = '/file'"})
        shown = text_of(browser.open(origin.url + "/", {"actions": actions}))
        assert "falsenull" in shown and "clicked" in shown
        origin.pages["/get"] = page("onload = () => location = '/file'")
        assert browser.open(origin.url + "/get").redirects.url == origin.url + "/file"
        assert text_of(browser.open(origin.url + "/file")) == "secret plans"
        assert not list(scratch.rglob("plans*"))
    assert "/pop-up" not in origin.paths()


@pytest.mark.parametrize("limit", [{"MOLE_BROWSER_PAGES": "2"}, {"MOLE_BROWSER_MEMORY": "1MB"}], ids=str)
def test_the_browser_is_replaced_by_page_count_and_by_memory(origin, scratch, monkeypatch, limit):
    measured, check_health = threading.Event(), Chromium._check_health

    async def noted(chromium):
        await check_health(chromium)
        measured.set()

    def once_memory_is_measured(_):
        measured.clear()
        assert measured.wait(60)
        return page("document.write(document.cookie += 'x')")

    monkeypatch.setattr(Chromium, "_check_health", noted)
    origin.pages["/"] = once_memory_is_measured
    seen, started = set(), set()
    with Browser(**limit) as browser:
        for count in range(1, 4):
            assert "x" * count in text_of(browser.open(origin.url + "/"))
            started |= set(psutil.Process().children(recursive=True)) & set(processes_in(scratch))
            seen |= {each.pid for each in main_processes(scratch)}
    assert len(seen) == (2 if "MOLE_BROWSER_PAGES" in limit else 3)
    assert not [each for each in started if each.is_running()] and not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("how", "reason"), [(signal.SIGKILL, "the browser died"), (signal.SIGSTOP, "within")]
)
def test_a_browser_that_dies_or_freezes_is_replaced(origin, scratch, how, reason):
    def strike(_):
        main_processes(scratch)[0].send_signal(how)
        return Reply(delay=99)

    origin.pages |= {"/": "<p>well", "/fatal": strike}
    source = source_of(origin.url + "/")
    with Browser() as browser:
        failure = browser.fetch(order_for(source, origin.url + "/fatal", within=8))
        assert failure.retry and reason in failure.reason
        assert "well" in text_of(browser.fetch(order_for(source)))
    assert not processes_in(scratch) and not list(scratch.iterdir())


def test_a_browser_that_cannot_start_says_why(origin, scratch, tmp_path):
    (program := tmp_path / "chromium").write_text("#!/bin/sh\necho 'libnss3.so: not found' >&2; exit 1")
    program.chmod(0o755)
    with Browser(MOLE_CHROMIUM=str(program)) as browser, pytest.raises(Unavailable, match=r"libnss3\.so"):
        browser.open(origin.url + "/")
    assert not list(scratch.iterdir())


def test_a_document_that_a_script_opens_and_never_closes_is_read(origin):
    origin.pages["/"] = page("onload = () => document.write('written' + ' late')")
    with Browser() as browser:
        assert "written late" in text_of(browser.fetch(order_for(source_of(origin.url + "/"), within=20)))

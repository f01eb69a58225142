"""The backend in this process, with real mitmdump and stand-in devices."""

import asyncio
import gzip
import json
import time

from mole.messages import Failed, Returned
from tests.fetcher.app.phones import (
    LAUNCH,
    PACKAGE,
    TAP_SEARCH,
    app_backend,
    app_order,
    app_source,
    as_json,
    contents,
    fetch,
)
from tests.support.fetching import PLACEHOLDER, SECRET
from tests.support.origin import Reply


def test_a_secret_is_typed_in_place_of_the_old_text_and_goes_nowhere_else(api, android):
    android.state("typed").write_text("old text")
    android.state("http_proxy").write_text("office:3128")
    android.plan(requests={TAP_SEARCH: [f"{api.url}/feed?q=TYPED&token=the-apps-own"]})
    api.pages["/feed"] = lambda seen: Reply(
        gzip.compress(json.dumps(seen.query["q"]).encode()), headers={"Content-Encoding": "gzip"}, delay=1.5
    )
    actions = {"fill": "Search", "with": PLACEHOLDER}, {"tap": "search"}
    page = fetch(app_source(api.url, *actions, capture=r"/feed\?q="))
    assert (api.requests[0].query["q"], contents(page)) == (SECRET, [PLACEHOLDER])
    assert page.body.url == f"{api.url}/feed"
    assert SECRET not in str(android.calls("adb"))
    assert android.state("http_proxy").read_text() == "office:3128"
    assert not android.state("tcp:18600").exists()


def test_a_missing_label_names_its_step_and_a_setting_left_by_a_crash_is_healed(api, android, impatient):
    android.state("http_proxy").write_text("127.0.0.1:18600")
    android.state("mole-proxy").write_text("office:3128\n")
    android.state("typed").write_text("1234")
    assert fetch(app_source(api.url, {"pause": "0s"}, {"tap": "Newest"})).reason == (
        'step 2 (tap: "Newest") failed: nothing on the screen has that label.'
        ' It shows "Latest", "Search", "row 0"'
    )
    assert android.state("http_proxy").read_text() == "office:3128"


def test_an_app_or_a_link_that_the_device_lacks_fails_its_step(api, android):
    sources = app_source(api.url, {"launch": "com.example.other"}), app_source(api.url, {"open": "nothing:x"})
    assert [fetch(source).reason for source in sources] == [
        'step 1 (launch: "com.example.other") failed: phone has no such app',
        'step 1 (open: "nothing:x") failed: adb said: Error: Activity not started, unable to resolve',
    ]
    assert android.state("http_proxy").read_text() == ":0"


def test_when_nothing_is_captured_it_says_what_was_seen_and_the_guard_holds(
    new_api, origin, android, impatient
):
    api, private = new_api(), new_api()
    api.pages |= {"/config": "{}", "/feed": Reply(status=401)}
    urls = f"{private.url}/feed", f"{origin.url}/feed", f"{api.url}/feed", f"{api.url}/config?token=t0ken"
    android.plan(requests={"launch": urls})
    reason = fetch(app_source(api.url, LAUNCH)).reason
    assert f"{api.url}/feed matched, but it gave HTTP 401" in reason
    for refused in private, origin:
        assert f"{refused.url}/feed matched, but 127.0.0.1 is not a public address" in reason
        assert refused.requests == []
    assert reason.endswith(f"It asked for {api.url}/config")


def test_an_app_that_pins_its_certificate_is_pointed_out(api, android, user_home, impatient):
    android.plan(requests={"launch": [f"{api.url}/feed"]}, trusts=str(user_home / "origin.pem"))
    reason = fetch(app_source(api.url, LAUNCH)).reason
    assert "refused mitmproxy's certificate for 127.0.0.1" in reason and "pins" in reason


def test_the_servers_certificate_is_checked(api, android, monkeypatch, impatient):
    monkeypatch.delenv("SSL_CERT_FILE")
    android.plan(requests={"launch": [f"{api.url}/feed"]})
    assert "certificate verify failed" in fetch(app_source(api.url, LAUNCH)).reason.lower()
    assert api.requests == []


def test_at_the_time_limit_what_was_captured_is_kept(api, android):
    api.pages["/feed"] = as_json("first")
    android.plan(requests={"open": [f"{api.url}/feed"]})
    source = app_source(api.url, LAUNCH, {"open": "news://home"}, {"tap": [1, 2]}, {"pause": "1h"})

    async def scenario():
        async with app_backend() as backend:
            fetching, loop = asyncio.create_task(backend.fetch(app_order(source))), asyncio.get_running_loop()
            while not (["tap", "1", "2"] in android.calls("input") or fetching.done()):
                await asyncio.sleep(0.05)
            loop.time = lambda: time.monotonic() + 60
            return await fetching

    assert contents(asyncio.run(scenario())) == ["first"]
    assert android.calls("am")[-1][-3:] == ["-d", "news://home", PACKAGE]
    assert android.state("http_proxy").read_text() == ":0"


def test_responses_past_the_limit_fail_the_task(api, android):
    api.pages["/feed"] = lambda seen: seen.path.ljust(600)
    android.plan(requests={"launch": [f"{api.url}/feed?1", f"{api.url}/feed?2"]})
    failure = fetch(app_source(api.url, LAUNCH), MOLE_MAX_BODY="1KB")
    assert "larger than 1 KB (MOLE_MAX_BODY)" in failure.reason and not failure.retry


def test_devices_work_side_by_side_each_for_one_task_of_any_fetcher(api, android):
    android.plan(devices={"one": "device", "off": "offline", "two": "device"})
    android.plan(requests={"launch": [f"{api.url}/feed"]})
    api.pages["/feed"] = lambda seen: as_json(seen.headers["X-Device"], delay=60)
    source = app_source(api.url, LAUNCH)

    async def scenario():
        async with app_backend() as first, app_backend() as second:
            both = asyncio.gather(first.fetch(app_order(source)), first.fetch(app_order(source)))
            while api.in_flight < 2 and not both.done():
                await asyncio.sleep(0.05)
            assert isinstance(await second.fetch(app_order(source, start_in=0.5)), Returned)
            api.closing.set()  # which ends the delay
            return await both

    assert sorted(map(contents, asyncio.run(scenario()))) == [["one"], ["two"]]


def test_with_no_device_or_no_adb_a_task_says_what_to_do(android, monkeypatch, tmp_path):
    source = app_source("http://127.0.0.1/", LAUNCH)
    android.plan(devices={})
    failure = fetch(source)
    assert isinstance(failure, Failed) and failure.retry and failure.refused
    assert "none is attached. Start an emulator" in failure.reason
    android.plan(devices={"phone": "unauthorized"})
    assert "phone is unauthorized" in fetch(source).reason
    android.plan(devices={"phone": "device"})
    monkeypatch.setenv("ANDROID_SERIAL", "tablet")
    assert "tablet is not attached, though ANDROID_SERIAL names it" in fetch(source).reason
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "apt install adb" in fetch(source).reason

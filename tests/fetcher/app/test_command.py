"""The real command."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.fetcher.app.phones import LAUNCH, TAP_LATEST, app_source, as_json, fetch, use_the_app
from tests.support.command import wait_until
from tests.support.confinement import missing
from tests.support.programs import free_port
from tests.support.recipes import apply_example, by_title

REAL_ADB = shutil.which("adb")  # before the stand-in is on the PATH


def use_it_once_it_listens(url, port, authority):
    def attempt():
        try:
            return use_the_app(url, port, authority)
        except OSError:
            return None

    return wait_until(attempt)


def test_what_the_example_captures_becomes_documents(api, android, authority, mole):
    def headlines(seen):
        names = [f"{seen.query['page']}{letter}" for letter in "ab"]
        return as_json({"items": [{"id": name, "title": name, "link": f"/story/{name}"} for name in names]})

    api.pages["/v2/headlines"] = headlines
    api.pages["/v2/posts"] = lambda seen: as_json({"posts": [{"id": seen.path, "subject": seen.query["n"]}]})
    pages = {TAP_LATEST: 1, "swipe 3": 2}  # the first two swipes only move the list
    requests = {event: [f"{api.url}/v2/headlines?page={page}"] for event, page in pages.items()}
    android.plan(requests=requests, list_ends_after=3)
    briefly = "    actions: [pause: 1s]\n    capture: /v2/posts"
    often = "name: forum-app", "name: forum-app\nevery: 1s"
    apply_example(mole, api, "app", [often, ("    capture: /v2/posts", briefly)])
    port = free_port()
    run = mole.start("run", "--port", str(free_port()), MOLE_APP_LISTEN=str(port))
    for title in "first", "second":
        use_it_once_it_listens(f"{api.url}/v2/posts?n={title}", port, authority)
        wait_until(lambda title=title: title in by_title(mole), every=0.5)
    wait_until(lambda: "2b" in by_title(mole), every=1)
    run.stop()
    documents = by_title(mole)
    assert documents.keys() == {"1a", "1b", "2a", "2b", "first", "second"}
    assert documents["2a"]["url"] == f"{api.url}/story/2a"
    swipes = [call for call in android.calls("input") if call[0] == "swipe"]
    assert swipes == [["swipe", "500", "1500", "500", "500", "300"]] * 5
    assert f"listening on 127.0.0.1:{port}" in run.log and "WARNING" not in run.log


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_what_was_captured_since_the_last_poll_is_stored_after_a_restart(api, authority, embedded, how):
    api.pages = {"/feed": as_json({"items": [{"title": "Overheard"}]}), "/other": "other"}
    embedded.apply(app_source(api.url, {"pause": "0s"}))
    run = embedded.start("run", "--port", str(free_port()), MOLE_APP_LISTEN=str(port := free_port()))
    wait_until(lambda: "so far" in run.log)
    embedded.apply(app_source(api.url, {"pause": "0s"}) | {"enabled": False})
    use_the_app(f"{api.url}/feed", port, authority)
    home = Path(embedded.environment["MOLE_HOME"])
    wait_until(lambda: any(b"Overheard" in file.read_bytes() for file in home.glob("heard.db*")))
    os.killpg(run.process.pid, how)
    run.process.wait(10)
    embedded.apply(app_source(api.url, {"pause": "0s"}) | {"enabled": True})
    embedded("run", "--once", MOLE_APP_LISTEN=str(free_port()))
    assert by_title(embedded).keys() == {"Overheard"}
    embedded("run", "--once", MOLE_APP_LISTEN=str(free_port()))
    with closing(sqlite3.connect(home / "heard.db")) as db:
        assert db.execute("SELECT * FROM responses").fetchall() == []


def test_a_trial_listens_for_its_pause_and_shows_what_it_captured(api, authority, embedded):
    api.pages["/feed"] = as_json({"items": [{"title": "Overheard"}]})
    embedded.apply(app_source(api.url, {"pause": "2s"}))
    with ThreadPoolExecutor() as person:
        person.submit(use_it_once_it_listens, f"{api.url}/feed", port := free_port(), authority)
        result = embedded("try", "app", MOLE_APP_LISTEN=str(port))
    assert "Overheard" in result.stdout and ".mitmproxy/mitmproxy-ca-cert.cer" in result.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_the_device_gets_its_setting_back_however_mole_ends(api, android, embedded, how):
    (setting := android.state("http_proxy")).write_text("office:3128")
    embedded.apply(app_source(api.url, LAUNCH, {"pause": "1m"}))
    run = embedded.start("run", "--port", str(free_port()))
    wait_until(lambda: android.calls("am"))
    assert setting.read_text() == "127.0.0.1:18600"
    os.killpg(run.process.pid, how)
    wait_until(lambda: setting.read_text() == "office:3128" and not android.state("mole-proxy").exists())
    assert run.process.wait(10) == (0 if how == signal.SIGINT else -how)


def test_other_sources_need_no_mitmproxy_and_never_run_adb(origin, android, embedded):
    origin.pages["/"] = '{"items": [{"title": "Plain"}]}'
    plain = {
        "name": "plain",
        "url": origin.url,
        "pages": {"a": {"each": "items", "fields": {"title": "title"}}},
    }
    embedded.apply(plain)
    embedded("run", "--once")
    embedded.apply(app_source(origin.url, LAUNCH))
    assert "apt install mitmproxy" in embedded("run", "--once", PATH=str(android.bin)).stderr
    assert by_title(embedded).keys() == {"Plain"} and android.calls("adb") == []


def test_every_call_to_adb_is_in_its_help(api, android):
    if not REAL_ADB:
        missing("adb")
    text = subprocess.run([REAL_ADB, "help"], capture_output=True, text=True, check=True).stdout
    fetch(app_source(api.url, {"launch": "com.example.other"}))
    forms = {
        r"devices": r"devices \[",
        r"-s \S+ reverse tcp:\d+ tcp:\d+": r"reverse \[--no-rebind\] REMOTE LOCAL\n.*\n +tcp:<port>",
        r"-s \S+ reverse --remove tcp:\d+": r"reverse --remove REMOTE",
        r"-s \S+ shell -T sh": r"shell .*\[-Tt\].* \[COMMAND\.\.\.\]",
    }
    calls = map(" ".join, android.calls("adb"))
    assert {
        next((form for form in forms if re.fullmatch(form, call)), call) for call in calls
    } == forms.keys()
    for usage in (*forms.values(), "-s SERIAL", r"\$ANDROID_SERIAL"):
        assert re.search(rf"(?m)^ {usage}", text), usage

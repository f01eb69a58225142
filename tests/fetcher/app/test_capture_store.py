"""Captured responses wait on disk."""

from contextlib import closing

import pytest
from msgspec import structs

from mole.settings import Settings
from mole.spec.model import Source
from mole_fetcher.app import capture_store
from mole_fetcher.outcomes import Response
from mole_fetcher.secrets import Secrets
from tests.fetcher.app.phones import app_order, app_source


@pytest.fixture
def store(tmp_path):
    with closing(capture_store.CaptureStore(Settings(home=tmp_path, max_body=100))) as store:
        yield store


def add(store, contents, source="s"):
    responses = [Response("http://a.test/", "", each) for each in contents]
    store.add(source, responses, Secrets(Source(source), {}))


def take(store, lease, source="s", **acknowledged):
    order = app_order(app_source("http://a.test/"), lease=lease)
    return [each.content for each in store.take(source, structs.replace(order, **acknowledged))]


def test_a_response_that_fails_every_poll_takes_no_other_with_it(store, caplog):
    add(store, contents := [b"%d" % n for n in range(40)])
    read, acknowledged = [], {}
    for lease in range(1, 20):
        taken = take(store, lease, **acknowledged)
        acknowledged["last_failed" if b"13" in taken else "last_read"] = lease
        read += [] if b"13" in taken else taken
    assert read == [each for each in contents if each != b"13"] and taken == []
    assert caplog.messages == ["dropped 1 captured response of s, which cannot be read"]


def test_the_file_is_private_and_bounded(store, tmp_path, caplog):
    add(store, [b"%100d" % n for n in range(25)])
    assert list(map(int, take(store, 1))) == [5] and "dropped 5 captured responses" in caplog.text
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("heard.db*")} == {0o600}


def test_a_value_that_comes_back_is_read_last(store):
    add(store, [b"a", b"b", b"a"])
    assert take(store, 1) == [b"b", b"a"]


def test_what_a_removed_source_has_captured_is_dropped_in_time(store, monkeypatch):
    for source in "s", "removed":
        add(store, [b"a"], source)
    monkeypatch.setattr(capture_store, "_KEPT_FOR", -1)
    assert (take(store, 1), take(store, 1, "removed")) == ([b"a"], [])

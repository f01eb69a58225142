"""What has been heard waits on disk."""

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
def spool(tmp_path):
    with closing(capture_store.Spool(Settings(home=tmp_path, max_body=100))) as spool:
        yield spool


def hear(spool, contents, source="s"):
    responses = [Response("http://a.test/", "", each) for each in contents]
    spool.add(source, responses, Secrets(Source(source), {}))


def take(spool, lease, source="s", **said):
    order = app_order(app_source("http://a.test/"), lease=lease)
    return [each.content for each in spool.take(source, structs.replace(order, **said))]


def test_a_response_that_fails_every_poll_takes_no_other_with_it(spool, caplog):
    hear(spool, contents := [b"%d" % n for n in range(40)])
    read, said = [], {}
    for lease in range(1, 20):
        taken = take(spool, lease, **said)
        said["last_failed" if b"13" in taken else "last_read"] = lease
        read += [] if b"13" in taken else taken
    assert read == [each for each in contents if each != b"13"] and taken == []
    assert caplog.messages == ["dropped 1 captured response of s, which cannot be read"]


def test_the_file_is_private_and_bounded(spool, tmp_path, caplog):
    hear(spool, [b"%100d" % n for n in range(25)])
    assert list(map(int, take(spool, 1))) == [5] and "dropped 5 captured responses" in caplog.text
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("heard.db*")} == {0o600}


def test_a_value_that_comes_back_is_read_last(spool):
    hear(spool, [b"a", b"b", b"a"])
    assert take(spool, 1) == [b"b", b"a"]


def test_what_a_removed_source_has_heard_is_dropped_in_time(spool, monkeypatch):
    for source in "s", "removed":
        hear(spool, [b"a"], source)
    monkeypatch.setattr(capture_store, "_KEPT_FOR", -1)
    assert (take(spool, 1), take(spool, 1, "removed")) == ([b"a"], [])

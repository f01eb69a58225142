"""The real command, with responses in a bucket."""

import pytest

from tests.support.command import wait_until
from tests.support.pages import story_site
from tests.support.recipes import paths, poll
from tests.support.relay import Relay

NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def test_the_bucket_serves_one_mole_and_that_mole_no_other_bucket(bucket, embedded, origin, tmp_path):
    embedded.environment |= bucket.environment
    url = bucket.environment["MOLE_ARCHIVE_URL"]
    embedded.apply({"name": "s", "url": story_site(origin, 2)})
    poll(embedded, origin)
    assert len(bucket.objects()) == 3
    for other in "", f"{url}c":
        assert f"Set MOLE_ARCHIVE_URL={url}." in embedded("run", code=2, MOLE_ARCHIVE_URL=other).stderr
    assert "belongs to another Mole" in embedded("run", code=2, MOLE_HOME=str(tmp_path / "other")).stderr
    assert "no credentials" in embedded("delete", "--source", "s", code=1, **NO_KEYS).stderr
    assert len(embedded("export", **NO_KEYS).stdout.splitlines()) == 2
    assert "Story" in embedded("search", "story", MOLE_ARCHIVE_URL="", **NO_KEYS).stdout
    assert origin.requests == []
    embedded("delete", "--source", "s")
    assert bucket.objects() == set()


@pytest.mark.parametrize(
    ("size", "fault"), [("embedded", "killed"), pytest.param("cluster", "cut off", marks=pytest.mark.cluster)]
)
def test_pages_wait_for_a_bucket_that_goes_away_in_mid_crawl(bucket, mole, origin, started_servers, fault):
    server = started_servers["s3"]
    with Relay(server.url) as relay:
        mole.environment |= bucket.environment | (
            {"AWS_ENDPOINT_URL": relay.url} if fault == "cut off" else {}
        )
        strike, mend = (relay.cut, relay.restore) if fault == "cut off" else (server.crash, server.start)
        mole.apply({"name": "s", "url": story_site(origin, 30), "rate": 10, "burst": 1})
        service = mole.start("run")
        wait_until(mole.documents)
        strike()
        try:
            wait_until(lambda: "cannot use the bucket s3://" in (mole.stage("processor")["problem"] or ""))
            assert len(mole.documents()) < 30
        finally:
            mend()
            server.wait_until_ready()
        wait_until(lambda: len(mole.documents()) == 30)
        service.stop()
        assert paths(origin.requests) == sorted({*paths(origin.requests)})
        assert server.secret_key not in service.log
        # An upload that was given up may arrive at any time. Each run deletes those that have.
        wait_until(lambda: poll(mole, origin) and len(bucket.objects()) == 31)
    assert {each["version"] for each in mole.documents()} == {1}
